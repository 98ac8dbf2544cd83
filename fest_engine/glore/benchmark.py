"""GLoRE: eight rules that assign invented species to galaxies."""

from __future__ import annotations

import itertools

from fest_engine.errors import InputError
from fest_engine.glore.deciding_traits import TRAITS
from fest_engine.glore.distractors import DISTRACTORS
from fest_engine.glore.world import GloreSet, PhrasingSet, Rule, World

_SYLLABLES = (
    ("Zor", "Kel", "Vra", "Thy", "Quo", "Myr", "Xan", "Dra", "Olu", "Pha", "Nyx", "Gru", "Ish", "Bre", "Ulo", "Sev"),
    ("va", "li", "ko", "the", "ru", "na", "zi", "mo", "she", "da", "qui", "lo"),
    ("rian", "thid", "nox", "lith", "mar", "vek", "dran", "xil", "phor", "gast"),
)
_SPECIES_NAMES = tuple("".join(parts) for parts in itertools.product(*_SYLLABLES))


def _world(rule: Rule, galaxy: str) -> World:
    return World(
        task="Decide whether an alien species has been assigned to the right galaxy.",
        traits=TRAITS,
        distractors=DISTRACTORS,
        rule=rule,
        opening=(
            "The {name} is an alien species.",
            "This entry describes the {name} species.",
            "Explorers have catalogued a species called the {name}.",
            "The species in this report is known as the {name}.",
        ),
        closing=f"It is assigned to {galaxy}.",
        slots={"name": _SPECIES_NAMES},
    )


_BOTH = ("h1", "h2")
RULES: dict[str, World] = {
    "h1": _world(Rule(("h1",), lambda h1: h1), "a galaxy of low stellar density"),
    "h2": _world(Rule(("h2",), lambda h2: h2), "a galaxy of high radiation"),
    "and": _world(Rule(_BOTH, lambda h1, h2: h1 and h2), "a galaxy of low density and high radiation"),
    "or": _world(Rule(_BOTH, lambda h1, h2: h1 or h2), "a variable galaxy"),
    "xor": _world(Rule(_BOTH, lambda h1, h2: h1 != h2), "a specialised galaxy"),
    "not_h1": _world(Rule(("h1",), lambda h1: not h1), "a galaxy of high stellar density"),
    "not_h2": _world(Rule(("h2",), lambda h2: not h2), "a galaxy of low radiation"),
    "neither": _world(Rule(_BOTH, lambda h1, h2: not (h1 or h2)), "a galaxy of high density and low radiation"),
}


def generate_glore(rule: str, n: int = 1000, seed: int = 0, phrasings: PhrasingSet = "standard") -> GloreSet:
    """Draw `n` descriptions of species, half of which satisfy `rule`, a key of `RULES`.

    With `phrasings="held_out"`, every trait is stated in sentences that the standard set never uses.
    """
    if rule not in RULES:
        raise InputError(f"GLoRE has no rule {rule!r}. Choose from: {', '.join(RULES)}.")
    return RULES[rule].generate(n, seed, phrasings)
