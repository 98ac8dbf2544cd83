"""From probabilities to a predicted class."""

import numpy as np
from pydantic import BaseModel, Field
from scipy.optimize import minimize_scalar

from fest_engine.data.targets import RARE_SHARE
from fest_engine.models.problem import Problem, row_losses
from fest_engine.models.scorecard import Scorecard, to_scores

FAR_OFF = 1.5


class Goal(BaseModel):
    """Where the owner wants the line drawn between two classes. At most one is set."""

    recall: float | None = Field(default=None, gt=0, le=1)
    flag_rate: float | None = Field(default=None, gt=0, lt=1)

    def excess(self, flagged: float) -> float:
        """Lower for a share of flagged rows that serves it better: times off the flag rate, or else that share."""
        flagged = max(flagged, 1e-4)
        return max(flagged / self.flag_rate, self.flag_rate / flagged) if self.flag_rate else flagged


class Decision(BaseModel):
    threshold: float = 0.5
    class_weights: list[float] = []

    def decide(self, scores: np.ndarray) -> np.ndarray:
        """Positions in the schema's classes."""
        if scores.shape[1] == 1:
            return (scores[:, 0] > self.threshold).astype(int)
        return (scores * (self.class_weights or 1)).argmax(1)


def has_rare_class(shares: np.ndarray) -> bool:
    """`shares` is a problem's mean outcome."""
    return bool(shares[0] < RARE_SHARE if len(shares) == 1 else shares.min() < RARE_SHARE / len(shares))


def choose_decision(problem: Problem, scores: np.ndarray, goal: Goal) -> Decision:
    """The most likely class, unless a class is rare (then the best F1) or the owner has set a goal."""
    if problem.numeric or problem.schema.pair:
        return Decision()
    if scores.shape[1] > 1:
        rare = has_rare_class(problem.mean)
        return Decision(class_weights=(np.maximum(problem.mean, 1e-3) ** -0.5).tolist() if rare else [])
    levels, level = np.unique(-scores[:, 0], return_inverse=True)
    flagged = np.bincount(level, problem.weights).cumsum()
    caught = np.bincount(level, problem.weights * problem.truth[:, 0]).cumsum()
    if goal.recall:
        last = np.searchsorted(caught, goal.recall * caught[-1] - 1e-9)
    elif goal.flag_rate:
        last = np.abs(flagged - goal.flag_rate * flagged[-1]).argmin()
    elif has_rare_class(problem.mean) and len(levels) > 1:
        last = (caught / (flagged + caught[-1])).argmax()
    else:
        return Decision()
    return Decision(threshold=float(-(levels[last] + np.append(levels, 0)[last + 1]) / 2))


def confidence_factor(card: Scorecard, scores: np.ndarray, truth: np.ndarray) -> float:
    """How far to shrink a point's worth, judged on held-out rows: features picked on the training rows flatter it."""
    if card.numeric or not card.terms:
        return 1.0
    scores = np.clip(scores, 1e-12, 1 - 1e-12)
    totals = np.log(scores) - (np.log1p(-scores) if scores.shape[1] == 1 else 0)

    def loss(factor: float) -> float:
        return float(row_losses(truth, to_scores(factor * totals, False), False).sum() + 4 * (factor - 1) ** 2)

    return round(float(minimize_scalar(loss, bounds=(0.1, 1.3), method="bounded").x), 2)
