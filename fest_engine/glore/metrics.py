"""How well a model and its features recover a logic world's labels, traits and rule."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fest_engine.embeddings import embed
from fest_engine.errors import InputError
from fest_engine.glore.world import FALSE, TRUE, GloreSet

MATCHING_COSINE = 0.7
MATCHING_AGREEMENT = 0.9


@dataclass(frozen=True)
class Recovery:
    """The outcome of one way of matching features to the rule's traits.

    `matches` gives each matched trait's feature; `similarity` each trait's best cosine or agreement, matched or not.
    """

    iou: float
    logical_consistency: float
    matches: dict[str, str]
    similarity: dict[str, float]


@dataclass(frozen=True)
class GloreScores:
    accuracy: float
    by_embedding: Recovery
    by_agreement: Recovery

    @property
    def best_cosine(self) -> float:
        """The cosine of each trait's closest feature, averaged over the rule's traits."""
        return float(np.mean(list(self.by_embedding.similarity.values())))


def score_glore(
    definitions: Sequence[str], values: ArrayLike, predictions: Sequence[str], samples: GloreSet
) -> GloreScores:
    """Score a model's features and predictions against the truth behind `samples`.

    Parameters
    ----------
    definitions : the statements of the features that the model uses
    values : their yes/no answers, of shape (samples, features)
    predictions : "true" or "false" for each sample
    """
    answers, labels = np.asarray(values), np.asarray(predictions)
    _check(answers, labels, (len(samples.frame), len(definitions)))
    answers, predicted = answers.astype(bool), labels == TRUE
    names = list(samples.world.rule.traits)
    agreement = _balanced_agreement(samples.traits[names].to_numpy(), answers)
    vectors = embed([*(samples.world.traits[name].statement for name in names), *definitions])
    cosine = vectors[: len(names)] @ vectors[len(names) :].T

    def recovery(similarity: np.ndarray, threshold: float, inverted: np.ndarray) -> Recovery:
        pairs = _match(similarity, threshold)
        consistency = 0.0
        if len(pairs) == len(names):
            columns = [answers[:, feature] ^ inverted[trait, feature] for trait, feature in pairs]
            consistency = float(np.mean(np.vectorize(samples.world.rule.holds)(*columns) == predicted))
        return Recovery(
            iou=len(pairs) / (len(names) + len(definitions) - len(pairs)),
            logical_consistency=consistency,
            matches={names[trait]: definitions[feature] for trait, feature in pairs},
            similarity=dict(zip(names, similarity.max(axis=1, initial=0).tolist(), strict=True)),
        )

    return GloreScores(
        accuracy=float(np.mean(labels == samples.frame["label"].to_numpy())),
        by_embedding=recovery(cosine, MATCHING_COSINE, np.zeros_like(cosine, dtype=bool)),
        by_agreement=recovery(np.maximum(agreement, 1 - agreement), MATCHING_AGREEMENT, agreement < 0.5),
    )


def _check(answers: np.ndarray, labels: np.ndarray, shape: tuple[int, int]) -> None:
    if answers.shape != shape:
        raise InputError(f"The values have shape {answers.shape}. Give a row a sample and a column a feature: {shape}.")
    if not np.isin(answers, (0, 1)).all():
        raise InputError("Some values are neither yes nor no. Cut graded answers and fill in missing ones first.")
    if labels.shape != shape[:1] or not set(labels.tolist()) <= {TRUE, FALSE}:
        raise InputError(f"The predictions do not fit. Give {TRUE!r} or {FALSE!r} for each of the {shape[0]} samples.")


def _balanced_agreement(truth: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """Shape (traits, features). A trait's two values weigh the same, so a constant feature scores one half."""
    agreement = np.empty((truth.shape[1], answers.shape[1]))
    for index, trait in enumerate(truth.T):
        agreement[index] = np.mean([(answers[trait == value] == value).mean(axis=0) for value in set(trait)], axis=0)
    return agreement


def _match(similarity: np.ndarray, threshold: float) -> list[tuple[int, int]]:
    """(trait, feature) pairs in the traits' order; no feature stands for two traits."""
    from scipy.optimize import linear_sum_assignment

    eligible = similarity > threshold
    pairs = zip(*linear_sum_assignment(np.where(eligible, similarity, 0), maximize=True), strict=True)
    return [(int(trait), int(feature)) for trait, feature in pairs if eligible[trait, feature]]
