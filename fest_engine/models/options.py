"""The choices of a bank's owner that shape its fits."""

from typing import Literal

from pydantic import BaseModel

from fest_engine.models.decision import Goal
from fest_engine.models.problem import Limits

Downstream = Literal["forest", "tree", "knn", "mlp"]


class Options(BaseModel):
    goal: Goal = Goal()
    features: int = Limits().features
    leaves: int = Limits().leaves
    longest_word_list: int = 10
    downstream: Downstream = "forest"
