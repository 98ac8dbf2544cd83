"""The two traits that decide GLoRE's labels. The phrasings are model-written."""

from fest_engine.glore.world import Phrasings, Trait

# A trait's two values get sentences of like length and no inner stops, so that neither reveals the label.
TRAITS = {
    "h1": Trait(
        "The species is telepathic.",
        yes=Phrasings(
            standard=(
                "The species is telepathic from the day it is born.",
                "It communicates with others of its kind by telepathy.",
                "It sends its thoughts straight into the minds of its kin.",
                "It holds long conversations through thought alone.",
                "The species hears what its companions are silently thinking.",
                "It warns distant relatives of danger by a direct mental link.",
                "It teaches its young by placing ideas directly in their minds.",
                "Its hunters agree on a plan by reading one another's minds.",
            ),
            held_out=(
                "It knows a stranger's unspoken thoughts as soon as they form.",
                "Its councils debate from brain to brain with no outward signal.",
                "It can make a faraway friend see whatever it is imagining.",
                "The species shares memories simply by willing them into another head.",
            ),
        ),
        no=Phrasings(
            standard=(
                "The species has no telepathic ability of any kind.",
                "It communicates by ordinary speech instead of telepathy.",
                "It can share its thoughts only by speaking them aloud.",
                "It relies entirely on gestures to hold a conversation.",
                "The species has to ask to learn what its companions are thinking.",
                "It must send a messenger to warn distant relatives of danger.",
                "It can teach its young only through sounds and demonstration.",
                "Its hunters lose all contact once out of sight and earshot.",
            ),
            held_out=(
                "It can only guess at a stranger's unspoken thoughts.",
                "Its councils have no way to debate except by flashing coloured lights.",
                "It cannot tell a faraway friend anything without writing a letter.",
                "The species exchanges information solely through scent marks.",
            ),
        ),
    ),
    "h2": Trait(
        "The species is warm-blooded.",
        yes=Phrasings(
            standard=(
                "The species is warm-blooded throughout its life.",
                "It is a warm-blooded creature that regulates its own temperature.",
                "It generates its own body heat from the food it eats.",
                "Its body stays at the same temperature in any weather.",
                "It remains warm and active through freezing nights.",
                "It burns stored energy to keep its insides warm in winter.",
                "The species keeps a steady inner warmth without any sunshine.",
                "Its metabolism heats it well above the surrounding air.",
            ),
            held_out=(
                "It melts the snow it sleeps on with the heat it produces.",
                "Its core is just as warm on a glacier as in a desert.",
                "It stokes an internal furnace whenever the air turns chilly.",
                "The species incubates its eggs with warmth made inside its own body.",
            ),
        ),
        no=Phrasings(
            standard=(
                "The species is cold-blooded throughout its life.",
                "It is a cold-blooded creature that cannot regulate its temperature.",
                "It must bask in the sun to raise its body heat.",
                "Its body temperature rises and falls with the weather.",
                "It grows cold and sluggish as soon as night falls.",
                "It depends on hot springs to warm its insides in winter.",
                "The species draws all of its warmth from its surroundings.",
                "Its metabolism leaves it no warmer than the surrounding air.",
            ),
            held_out=(
                "It cools to the temperature of the ground it sleeps on.",
                "Its core is icy on a glacier and scorching in a desert.",
                "It cannot move at dawn until daylight has heated it through.",
                "The species has to lie on heated rocks because it makes no warmth itself.",
            ),
        ),
    ),
}
