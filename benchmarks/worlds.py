"""Two logic worlds on everyday subjects, to check that what works on GLoRE is not peculiar to it.

`WORLDS[name].generate(n, seed, phrasings)` gives the same kind of set as `generate_glore`.
The phrasings are model-written.
"""

from fest_engine.glore import Phrasings, Rule, Trait, World

SLOTS = {
    "name": [
        "Amara",
        "Bruno",
        "Chen",
        "Dalia",
        "Emeka",
        "Farah",
        "Goran",
        "Hana",
        "Ivan",
        "Jorge",
        "Keiko",
        "Leila",
        "Marta",
        "Noor",
        "Owen",
        "Priya",
    ],
    "town": [
        "Ashford",
        "Bangor",
        "Carlisle",
        "Dundee",
        "Exeter",
        "Falmouth",
        "Hereford",
        "Kendal",
        "Ludlow",
        "Norwich",
        "Stirling",
        "Whitby",
    ],
    "day": ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"],
    "count": [str(number) for number in range(3, 20)],
}

PARCELS = World(
    task="Decide whether a parcel goes to the depot's second sorting line.",
    opening=(
        "{name} is sending a parcel.",
        "This note concerns a parcel from {name}.",
        "A parcel was booked in {town}.",
    ),
    rule=Rule(("fragile", "abroad"), lambda fragile, abroad: fragile and not abroad),
    traits={
        "fragile": Trait(
            "The contents are fragile.",
            yes=Phrasings(
                standard=(
                    "The contents of the parcel are fragile.",
                    "{name} marked the goods as easily broken.",
                    "The box holds {count} thin wine glasses.",
                    "What is inside would shatter if anyone dropped it.",
                    "{name} is sending an antique porcelain vase.",
                    "A single hard knock would crack the goods.",
                    "It contains a delicate mirror bought in {town}.",
                    "The items will survive only with the gentlest handling.",
                ),
                held_out=(
                    "The shipment consists of {count} painted eggshells.",
                    "One bump on the road could leave the contents in pieces.",
                    "Inside is a china tea set that {name} inherited.",
                    "The goods are so brittle that a squeeze would snap them.",
                ),
            ),
            no=Phrasings(
                standard=(
                    "The contents of the parcel are unbreakable.",
                    "{name} marked the goods as very sturdy.",
                    "The box holds {count} thick cotton towels.",
                    "What is inside would be unharmed if anyone dropped it.",
                    "{name} is sending an old woollen overcoat.",
                    "No amount of knocking could damage the goods.",
                    "It contains a rubber doormat bought in {town}.",
                    "The items will survive even the roughest handling.",
                ),
                held_out=(
                    "The shipment consists of {count} pairs of socks.",
                    "The bumpiest road would leave the contents as good as new.",
                    "Inside is a steel crowbar that {name} borrowed.",
                    "The goods are so tough that a lorry could roll over them.",
                ),
            ),
        ),
        "abroad": Trait(
            "The parcel is going abroad.",
            yes=Phrasings(
                standard=(
                    "The parcel is being sent abroad.",
                    "This is an international shipment.",
                    "It has to clear customs before it is delivered.",
                    "The recipient lives in a different country from {name}.",
                    "It will cross two national borders on its way.",
                    "{name} filled in an export declaration for it.",
                    "Import duty will be charged when it arrives.",
                    "It leaves {town} for an address on another continent.",
                ),
                held_out=(
                    "A foreign postal service will handle the last stretch.",
                    "{name} paid the overseas rate for the postage.",
                    "Its journey ends far outside the nation where it began.",
                    "It is addressed to a cousin who emigrated {count} years ago.",
                ),
            ),
            no=Phrasings(
                standard=(
                    "The parcel is staying in the country.",
                    "This is a purely domestic shipment.",
                    "It is delivered locally with no need for customs.",
                    "The recipient lives in the same town as {name}.",
                    "It will cross no national border on its way.",
                    "{name} addressed it to a house down the road.",
                    "No import duty applies to such an inland delivery.",
                    "It goes from one side of {town} to the other.",
                ),
                held_out=(
                    "The local postal round will handle the whole journey.",
                    "{name} paid the inland rate for the postage.",
                    "Its journey ends inside the nation where it began.",
                    "It is addressed to a cousin who lives {count} streets away.",
                ),
            ),
        ),
    },
    distractors={
        "payment": {
            "card": Phrasings(
                standard=(
                    "{name} paid by credit card.",
                    "The fee was charged to a debit card.",
                    "The sender tapped a bank card at the till.",
                ),
            ),
            "cash": Phrasings(
                standard=(
                    "{name} paid in cash.",
                    "The fee was settled with {count} coins.",
                    "The sender handed over a banknote and took the change.",
                ),
            ),
        },
        "handover": {
            "counter": Phrasings(
                standard=(
                    "It was handed in at the {town} counter on {day}.",
                    "{name} queued for {count} minutes to hand it to a clerk.",
                    "A clerk accepted it at the branch.",
                ),
            ),
            "collected": Phrasings(
                standard=(
                    "A driver collected it on {day}.",
                    "It was picked up from the sender's doorstep.",
                    "{name} booked a van to fetch it.",
                ),
            ),
        },
        "tracking": {
            "text": Phrasings(
                standard=(
                    "Updates go out by text message.",
                    "{name} wants a text at each stage.",
                    "The tracking code was sent to a mobile number.",
                ),
            ),
            "email": Phrasings(
                standard=(
                    "Updates go out by email.",
                    "{name} wants an email at each stage.",
                    "The tracking code was sent to the sender's inbox.",
                ),
            ),
        },
    },
    slots=SLOTS,
)

EVENTS = World(
    task="Decide whether a local event is listed in the newsletter.",
    opening=(
        "{name} is organising an event on {day}.",
        "An event is coming to {town}.",
        "Here are the plans for {day}.",
    ),
    rule=Rule(("outdoors", "free", "food"), lambda outdoors, free, food: free and (outdoors or food)),
    traits={
        "outdoors": Trait(
            "The event is held outdoors.",
            yes=Phrasings(
                standard=(
                    "The event is held outdoors.",
                    "Everything takes place in the open air.",
                    "Guests will gather on the grass in {town} park.",
                    "There is no roof so bring an umbrella in case of rain.",
                    "{name} has chosen a meadow by the river as the venue.",
                    "Everyone will sit under the open sky.",
                    "The stage is being set up on the beach.",
                    "Visitors will be exposed to the weather throughout.",
                ),
                held_out=(
                    "It all happens among the trees of an apple orchard.",
                    "The venue is a hilltop {count} miles from any building.",
                    "Expect wind in your hair and mud on your boots.",
                    "Chairs will be laid out on the lawn behind the school.",
                ),
            ),
            no=Phrasings(
                standard=(
                    "The event is held indoors.",
                    "Everything takes place inside the building.",
                    "Guests will gather in the main room of {town} library.",
                    "The hall has a good roof so rain will not matter.",
                    "{name} has chosen a hotel ballroom as the venue.",
                    "Everyone will sit in the heated auditorium.",
                    "The stage is being set up in the basement.",
                    "Visitors will be shut away from the weather throughout.",
                ),
                held_out=(
                    "It all happens within the walls of the old theatre.",
                    "The venue is a conference room {count} floors up.",
                    "Expect soft carpets and air conditioning all around.",
                    "Chairs will be laid out in a classroom at the school.",
                ),
            ),
        ),
        "free": Trait(
            "Entry is free.",
            yes=Phrasings(
                standard=(
                    "Entry is free for everyone.",
                    "There is no charge for admission.",
                    "It costs nothing to come along.",
                    "A sponsor from {town} has paid for everybody's place.",
                    "Anyone can walk in without buying a ticket.",
                    "{name} will not take a penny from those who attend.",
                    "You will not need your wallet to get in.",
                    "The council covers the cost so that guests do not pay.",
                ),
                held_out=(
                    "All places are given away as a gift to {town}.",
                    "The usual fee of {count} pounds has been waived for all.",
                    "Attending will leave your bank balance untouched.",
                    "Seats are complimentary for all who turn up on the day.",
                ),
            ),
            no=Phrasings(
                standard=(
                    "Entry must be paid for.",
                    "There is a charge for admission.",
                    "It costs {count} pounds to come along.",
                    "Places are on sale at the box office in {town}.",
                    "Nobody can walk in without buying a ticket.",
                    "{name} will collect a fee from those who attend.",
                    "You will need your wallet to get in.",
                    "The organisers cover the cost by making each guest pay.",
                ),
                held_out=(
                    "All places are sold at full price in {town}.",
                    "The usual fee has gone up by {count} pounds for all.",
                    "Attending will make a dent in your bank balance.",
                    "Your card is debited when you reserve a seat.",
                ),
            ),
        ),
        "food": Trait(
            "Food is served.",
            yes=Phrasings(
                standard=(
                    "Food is served at the event.",
                    "A meal is provided for the guests.",
                    "{name} is cooking a stew for everyone.",
                    "A bakery from {town} will hand round sandwiches.",
                    "Come hungry because there is a large buffet.",
                    "Caterers will bring out {count} different dishes.",
                    "Plates of hot pasta will arrive during the interval.",
                    "The programme includes a three-course dinner.",
                ),
                held_out=(
                    "Every visitor gets a slice of pizza and a salad.",
                    "A chef will keep the crowd well fed from start to finish.",
                    "There will be so much curry that you can skip lunch.",
                    "Waiters will circulate with trays of pies and cakes.",
                ),
            ),
            no=Phrasings(
                standard=(
                    "No food is served at the event.",
                    "Meals are not provided for the guests.",
                    "{name} has decided against any catering.",
                    "Plain water is the only refreshment on offer.",
                    "Eat beforehand because there is no buffet.",
                    "The caterers have cancelled and will not be replaced.",
                    "There will be nothing to eat even during the interval.",
                    "The programme leaves guests to find dinner elsewhere.",
                ),
                held_out=(
                    "Visitors will not be offered so much as a biscuit.",
                    "Anyone who arrives hungry will go home just as hungry.",
                    "The nearest bite to eat is {count} miles from the venue.",
                    "The kitchen stays shut and nobody is being fed.",
                ),
            ),
        ),
    },
    distractors={
        "subject": {
            "music": Phrasings(
                standard=(
                    "A band from {town} will play.",
                    "The programme features {count} folk songs.",
                    "{name} will conduct the choir.",
                ),
            ),
            "talk": Phrasings(
                standard=(
                    "A historian will speak about {town}.",
                    "The programme features a lecture on astronomy.",
                    "{name} will interview a novelist.",
                ),
            ),
            "games": Phrasings(
                standard=(
                    "There will be a quiz of {count} rounds.",
                    "The programme features a chess contest.",
                    "{name} will call the bingo numbers.",
                ),
            ),
        },
        "travel": {
            "bus": Phrasings(
                standard=(
                    "The number {count} bus stops nearby.",
                    "Most people will come by bus.",
                    "A coach leaves from the centre of {town}.",
                ),
            ),
            "train": Phrasings(
                standard=(
                    "The railway station is {count} minutes away.",
                    "Most people will come by train.",
                    "A rail service runs from the centre of {town}.",
                ),
            ),
        },
        "publicity": {
            "posters": Phrasings(
                standard=(
                    "Posters have gone up all over {town}.",
                    "{name} has pinned up {count} notices.",
                    "It is advertised in shop windows.",
                ),
            ),
            "radio": Phrasings(
                standard=(
                    "It was announced on {town} radio.",
                    "{name} mentioned it in a broadcast.",
                    "It is advertised on the breakfast show.",
                ),
            ),
        },
    },
    slots=SLOTS,
)

WORLDS = {"parcels": PARCELS, "events": EVENTS}
