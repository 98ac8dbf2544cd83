"""The three traits that have no bearing on GLoRE's labels. The phrasings are model-written."""

from fest_engine.glore.world import Phrasings

DISTRACTORS = {
    "respiration": {
        "oxygen": Phrasings(
            standard=(
                "The species breathes oxygen.",
                "It draws each breath from oxygen-rich air.",
                "It suffocates wherever the oxygen runs thin.",
                "It carries tanks of oxygen when it travels in space.",
                "It inhales the gas that green plants give off.",
                "The species could breathe the air of Earth unaided.",
                "It surfaces between dives to gulp down oxygen.",
                "It tends forests of algae to replenish the oxygen it uses.",
            ),
            held_out=(
                "It pants on high peaks where oxygen is scarce.",
                "Its lungs take in the same gas that human lungs need.",
                "It splits water to obtain oxygen for its sealed cities.",
                "The species faints within minutes of losing its oxygen supply.",
            ),
        ),
        "methane": Phrasings(
            standard=(
                "The species breathes methane.",
                "It draws each breath from methane clouds.",
                "It suffocates when taken out of its methane haze.",
                "It fills its ships with methane before a voyage.",
                "It inhales the marsh gas that bubbles up from swamps.",
                "The species gathers at methane vents to catch its breath.",
                "It fills its lungs with the vapour of methane lakes.",
                "It wears a mask that feeds it natural gas on other worlds.",
            ),
            held_out=(
                "It gasps whenever the methane in the air runs low.",
                "Its gills absorb the flammable gas given off by rotting matter.",
                "It drills for pockets of methane to keep its burrows breathable.",
                "The species revives quickly after a whiff of methane.",
            ),
        ),
        "radiation": Phrasings(
            standard=(
                "The species respires by absorbing radiation.",
                "It takes in radiation in place of air.",
                "It soaks up gamma rays as other creatures draw breath.",
                "It suffocates behind lead shielding.",
                "It nests beside uranium deposits to catch its breath.",
                "The species carries radioactive pellets as a diver carries air.",
                "It powers its respiration with cosmic rays.",
                "It gasps when it strays far from a radioactive source.",
            ),
            held_out=(
                "Its breathing organs harvest the energy of decaying atoms.",
                "It needs a steady dose of X-rays instead of an atmosphere.",
                "It breathes most easily inside a nuclear reactor.",
                "The species is revived from suffocation with a lump of radium.",
            ),
        ),
        "silicon": Phrasings(
            standard=(
                "The species has silicon-based respiration.",
                "It breathes silicon compounds.",
                "It inhales silicon vapour and exhales fine sand.",
                "It suffocates where the air holds no silica dust.",
                "It grinds quartz into a powder that it can breathe.",
                "The species catches its breath in storms of silicate grit.",
                "It carries flasks of silicon vapour to breathe on journeys.",
                "Its lungs extract silicon from volcanic fumes.",
            ),
            held_out=(
                "It leaves a film of silica behind with every breath.",
                "Its gills filter the silicon they need out of molten rock.",
                "It gasps unless powdered silicon is blown into its chambers.",
                "The species burrows through dunes to respire the sand itself.",
            ),
        ),
    },
    "body": {
        "exoskeleton": Phrasings(
            standard=(
                "The species has an exoskeleton.",
                "Its body is supported by a hard outer skeleton.",
                "It sheds its rigid shell each time it grows.",
                "Its jointed armour plates click as it walks.",
                "It hides after moulting until its new casing hardens.",
                "The species protects its soft organs inside a tough carapace.",
                "It wears its bones on the outside like a crab.",
                "It polishes the chitin plates that encase its body.",
            ),
            held_out=(
                "It leaves an empty husk behind whenever it outgrows its armour.",
                "Its muscles attach to the inside of a segmented shell.",
                "It shrugs off bites thanks to a beetle-like covering.",
                "The species can bend only at the seams of its hard casing.",
            ),
        ),
        "gaseous": Phrasings(
            standard=(
                "The species has a gaseous body.",
                "Its body is made entirely of gas.",
                "It drifts over the land as a living cloud.",
                "It shelters from storms so that the wind cannot disperse it.",
                "It wafts through keyholes like smoke.",
                "The species billows out to fill any room it enters.",
                "It travels in sealed jars to keep its vapours together.",
                "It is easily mistaken for a bank of fog.",
            ),
            held_out=(
                "It rises into the sky as a thinking plume of mist.",
                "Its whole form can be scattered by a strong fan.",
                "It swirls around solid objects as a wisp of fumes.",
                "The species hangs in the air as a faint haze when it rests.",
            ),
        ),
        "crystalline": Phrasings(
            standard=(
                "The species has a crystalline body.",
                "Its body is made of living crystal.",
                "It splits light into rainbows with its many facets.",
                "It grows by adding layers to its mineral lattice.",
                "It chimes like glass when its limbs touch.",
                "The species cleaves along flat planes when struck.",
                "It is easily mistaken for a cluster of gemstones.",
                "It heals by regrowing its chipped prisms.",
            ),
            held_out=(
                "It glitters like a cut diamond as it moves.",
                "Its limbs are clear hexagonal columns of mineral.",
                "It risks shattering into gem-like shards when it falls.",
                "The species begins life as a seed crystal in a pool of brine.",
            ),
        ),
        "amorphous": Phrasings(
            standard=(
                "The species has an amorphous body.",
                "Its body is a mass with no fixed shape.",
                "It oozes through narrow cracks like jelly.",
                "It forms temporary limbs whenever it needs them.",
                "It slumps into a puddle when it sleeps.",
                "The species takes the shape of any hollow it settles in.",
                "It engulfs its meals by flowing around them.",
                "It rolls along as an ever-changing blob.",
            ),
            held_out=(
                "It pours itself down slopes like thick syrup.",
                "Its outline shifts constantly like that of an amoeba.",
                "It can be kneaded like dough without coming to harm.",
                "The species spreads into a sheet of slime to cross soft ground.",
            ),
        ),
    },
    "lifespan": {
        "short": Phrasings(
            standard=(
                "The species has a short lifespan.",
                "It lives for only a brief time.",
                "It dies of old age within a single season.",
                "It hatches in spring and is gone for good by autumn.",
                "It must raise its young in the few weeks it has to live.",
                "The species passes through a dozen generations in a year.",
                "It is considered elderly after one month.",
                "It rarely survives to see its first birthday.",
            ),
            held_out=(
                "It packs a whole existence into a handful of days.",
                "Its oldest members were born only last summer.",
                "It withers and perishes soon after reaching adulthood.",
                "The species measures a lifetime in hours.",
            ),
        ),
        "quasi_immortal": Phrasings(
            standard=(
                "The species is very nearly immortal.",
                "It has an almost endless lifespan.",
                "It outlives the stars under which it was born.",
                "It shows no sign of ageing after a million years.",
                "It personally remembers the forming of its continents.",
                "The species hardly ever dies except by accident.",
                "It watches whole civilisations rise and fall within its lifetime.",
                "It is still thought young after a thousand centuries.",
            ),
            held_out=(
                "It sees mountains wear away without growing any older.",
                "Its first generation is still alive after many aeons.",
                "It has never been known to die of old age.",
                "The species makes personal plans for the next billion years.",
            ),
        ),
        "cyclical": Phrasings(
            standard=(
                "The species has a cyclical lifespan.",
                "It lives in repeating cycles of death and rebirth.",
                "It turns back into an infant each time it grows old.",
                "It dies every winter and returns to life every spring.",
                "It rises anew from its own remains again and again.",
                "The species passes through childhood many times over.",
                "It ends each life in a cocoon from which it hatches again.",
                "It ages and grows young again in regular rounds.",
            ),
            held_out=(
                "It counts its age by the number of times it has been reborn.",
                "Its old age always loops back to a fresh youth.",
                "It perishes and revives with each orbit of its planet.",
                "The species restarts its life from the egg at fixed intervals.",
            ),
        ),
    },
}
