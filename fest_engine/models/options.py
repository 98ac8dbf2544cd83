"""The choices of a bank's owner that shape its fits."""

from typing import Literal, Self

from pydantic import BaseModel

from fest_engine.models.decision import Goal
from fest_engine.models.problem import Limits

Downstream = Literal["forest", "tree", "knn", "mlp"]
MOST_USUAL_LEAVES = 64


class ModelOptions(BaseModel):
    """Choices that stay with the bank once made. None leaves one as it is."""

    max_features: int | None = None
    max_leaves: int | None = None
    max_list_words: int | None = None
    target_recall: float | None = None
    flag_rate: float | None = None
    downstream: Downstream | None = None
    """The model whose scores guide the paper preset's agents on a table."""


class OptionsInForce(BaseModel):
    goal: Goal = Goal()
    features: int = Limits().features
    leaves: int = Limits().leaves
    longest_word_list: int = 10
    downstream: Downstream = "forest"

    @classmethod
    def for_classes(cls, count: int) -> Self:
        """A tree needs a leaf for each class, and some to spare."""
        return cls(leaves=max(Limits().leaves, min(3 * count // 2, MOST_USUAL_LEAVES)))

    def changed_by(self, given: ModelOptions) -> Self:
        aims = (given.target_recall, given.flag_rate) != (None, None)
        changes = {
            "goal": aims and Goal(recall=given.target_recall or None, flag_rate=given.flag_rate or None),
            "features": given.max_features,
            "leaves": given.max_leaves,
            "longest_word_list": given.max_list_words,
            "downstream": given.downstream,
        }
        return self.model_copy(update={name: value for name, value in changes.items() if value})
