"""GLoRE and other logic worlds: generated tasks whose true features and rule are known."""

from fest_engine.glore.benchmark import RULES, generate_glore
from fest_engine.glore.metrics import GloreScores, Recovery, score_glore
from fest_engine.glore.world import GloreSet, Phrasings, Rule, Trait, World

__all__ = [
    "RULES",
    "GloreScores",
    "GloreSet",
    "Phrasings",
    "Recovery",
    "Rule",
    "Trait",
    "World",
    "generate_glore",
    "score_glore",
]
