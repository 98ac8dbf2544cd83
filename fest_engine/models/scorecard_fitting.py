"""Choosing a scorecard's features and bands, one piece at a time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fest_engine.features.repeats import reads_the_same
from fest_engine.models.cuts import band_of, band_sums, cut_grid, cuts_after, graded, natural_cuts
from fest_engine.models.linear import RIDGE, Linear, chances, fit_linear
from fest_engine.models.problem import MANY_ROWS, Problem, is_probability
from fest_engine.models.scorecard import Scorecard, Term

BANDS = 5
# Of the sizes of a pair's leads, the quantiles at which bands meet.
PAIR_MARKS = (0.2, 0.55, 0.85)
STEPS_TRIED = 9
MOST_CUTS = 6
# Where one feature explains most of a number, the usual bands round too much of it away, most of all in a long tail.
# More are longer to read.
FINER_RISE_NATS = 4.0
# A step's place is picked by looking at the labels; a steady rise has nothing to pick.
STEP_NATS = 1.5
# "Over 0.5% likely" does not mean what the statement says, so a step where the judge is sure has to be clearly best.
UNSURE, SURE_STEP_CREDIT = (0.1, 0.9), 0.75
# A second piece makes a feature's points rise and fall, which is hard to believe without good evidence.
SECOND_PIECE_NATS = 3.0
STRONG_CUE_RIDGE = 0.5
# Under so heavy a ridge one feature cannot say all that it knows, so look-alikes join it and their noise cancels.
HEAVY_RIDGE = 50.0
WEAK_CUE_NATS = 0.5
SAME_COLUMN = 0.9999
# The ridge already holds back what luck gave a mined feature.
WEAK_CUE_CHARGE = 0.1
# Features are picked from many on these same rows, so some gain this much by luck, even in cross-validation. Such a
# piece is only worth reading where there is little else: where it has this share of the whole gain.
LUCKY_NATS, NOTICEABLE_SHARE = 2.0, 0.015


class Piece(NamedTuple):
    position: int
    cuts: np.ndarray
    levels: np.ndarray
    cost: float
    credit: float = 1
    """The share of its gain that counts when a scorecard's pieces are chosen."""

    def at(self, values: np.ndarray) -> np.ndarray:
        return self.levels.take(band_of(self.cuts, values))


def _columns(problem: Problem, pieces: list[Piece]) -> np.ndarray:
    """Shape (pieces, rows)."""
    columns = np.empty((len(pieces), len(problem.truth)), np.float32)
    for column, piece in zip(columns, pieces, strict=True):
        column[:] = piece.at(problem.filled[:, piece.position])
    return columns


def fit_scorecards(problem: Problem, penalties: Sequence[float]) -> list[Scorecard]:
    """For each penalty, the scorecard whose every piece gained that many nats when it was added."""
    chosen = _choose(problem, min(penalties), RIDGE, problem.costs)
    cards = []
    for penalty in penalties:
        size = next((size for size, (gain, _) in enumerate(chosen) if gain < penalty), len(chosen))
        earned = [piece for _, piece in chosen[:size]]
        cards.append(_assemble(problem, earned, _light_ridge(problem, earned)))
    return cards


def fit_weak_cue_scorecards(problem: Problem, ridges: Sequence[float]) -> list[Scorecard]:
    """One choice of many features that each say a little, with its points held back by each ridge in turn."""
    # A row of a number weighs about four times as much as a row of a class.
    scale = 4 if problem.numeric else 1
    chosen = _choose(problem, WEAK_CUE_NATS, scale * HEAVY_RIDGE, WEAK_CUE_CHARGE * problem.costs)
    return [_assemble(problem, [piece for _, piece in chosen], scale * ridge) for ridge in ridges]


def _light_ridge(problem: Problem, pieces: list[Piece]) -> float:
    """The points of strong cues must not be held back."""
    if problem.numeric or not pieces:
        return RIDGE
    weights, _ = fit_linear(problem, _columns(problem, pieces))
    return min(RIDGE, STRONG_CUE_RIDGE / max(float((weights**2).mean()), 1e-3))


def pieces_of(problem: Problem, position: int) -> list[Piece]:
    values = problem.filled[:, position]
    if not np.ptp(values):
        return []
    probability = is_probability(problem.features[position], problem.schema)
    if problem.schema.pair:
        # Bands mirror each other around a tie, so that swapping the two negates every point.
        values = np.concatenate([values, -values])
        leads = np.abs(values[values != 0])
        marks = np.quantile(leads, PAIR_MARKS, method="lower")
        marks[0] *= len(leads) > 0.8 * len(values)
        half = cuts_after(np.append(leads, 0), np.minimum(marks, np.nextafter(leads.max(), 0)), False, signed=True)
        rises, steps = [np.concatenate([np.nextafter(-half[::-1], -np.inf), half])], np.empty(0)
    else:
        rises = [natural_cuts(values, BANDS, probability)]
        if problem.numeric:
            rises.append(natural_cuts(values, MOST_CUTS + 1, probability, tails=True))
        steps = cut_grid(values, STEPS_TRIED, probability)
    ordered, pieces = np.sort(values), []
    for rise, cost in zip(rises, (0, FINER_RISE_NATS), strict=False):
        counts, sums = band_sums(ordered, rise, graded(ordered, probability, tails=bool(cost)))
        levels = sums / np.maximum(counts, 1)
        if problem.schema.pair:
            levels = (levels - levels[::-1]) / 2
        pieces.append((Piece(position, rise, levels, cost), counts / len(values)))
    for cut, under in zip(steps, ordered.searchsorted(steps, side="right") / len(values), strict=True):
        credit = SURE_STEP_CREDIT if probability and not UNSURE[0] <= cut <= UNSURE[1] else 1
        step = Piece(position, np.array([cut]), np.array([0.0, 1.0]), STEP_NATS, credit)
        pieces.append((step, np.array([under, 1 - under])))
    standardised = []
    for piece, shares in pieces:
        centred = piece.levels - (0 if problem.schema.pair else shares @ piece.levels)
        if (spread := np.sqrt(shares @ centred**2)) > 1e-12:
            standardised.append(piece._replace(levels=centred / spread))
    return standardised


def _choose(problem: Problem, least_gain: float, ridge: float, costs: np.ndarray) -> list[tuple[float, Piece]]:
    pieces = [piece for position in range(len(problem.features)) for piece in pieces_of(problem, position)]
    if not pieces:
        return []
    columns = _columns(problem, pieces)
    squares = columns**2
    positions = np.array([piece.position for piece in pieces])
    own_costs, credits = np.array([(piece.cost, piece.credit) for piece in pieces]).T
    directions = np.array([problem.limits.directions.get(feature.id, 0) for feature in problem.features])[positions]
    pinned = np.array([feature.pinned for feature in problem.features])[positions]
    yes_no = np.array([feature.yes_no for feature in problem.features])[positions]
    said = np.zeros(len(problem.features), bool)
    taken: list[int] = []
    chosen: list[tuple[float, Piece]] = []
    cuts: dict[int, set[float]] = {}
    total, fitted = 0.0, None
    for _ in range(2 * problem.limits.features):
        # Where a fit starts slightly moves where it stops. That is only worth the time saved on many rows.
        start = fitted if len(problem.truth) > MANY_ROWS else None
        fitted = fit_linear(problem, known := columns[taken], ridge, start)
        gains, slopes = _gains(problem, columns, squares, known, fitted, ridge)
        new = ~np.isin(positions, list(cuts))
        gains *= credits
        gains -= own_costs + np.where(new, costs[positions], SECOND_PIECE_NATS) + 0.5 * (problem.truth.shape[1] - 1)
        crowded = [len(cuts.get(piece.position, set()).union(piece.cuts.tolist())) > MOST_CUTS for piece in pieces]
        # A pinned feature enters even against its direction, which then leaves it without points.
        contrary = (directions * slopes < 0) & ~(
            pinned & new & ~np.isin(positions, positions[directions * slopes >= 0])
        )
        gains[crowded | (new & (len(cuts) >= problem.limits.features)) | contrary] = -np.inf
        gains[taken] = -np.inf
        gains[new & ~pinned & said[positions]] = -np.inf
        earned = gains.copy()
        gains[pinned & new] += 1e9
        best = int(gains.argmax())
        if gains[best] < least_gain:
            break
        taken.append(best)
        said |= [reads_the_same(feature, problem.features[positions[best]]) for feature in problem.features]
        if yes_no[best]:
            # Such as "is a man" beside "is a woman", which a heavy ridge would take both of.
            said[positions[yes_no & (np.abs(columns @ columns[best]) > SAME_COLUMN * columns.shape[1])]] = True
        total += earned[best]
        chosen.append((float(gains[best]), pieces[best]))
        cuts.setdefault(pieces[best].position, set()).update(pieces[best].cuts)
    while chosen and chosen[-1][0] < min(LUCKY_NATS, NOTICEABLE_SHARE * total):
        # A table's columns were not picked, and its formulas have had trials of their own.
        if problem.features[chosen[-1][1].position].kind == "formula":
            break
        chosen.pop()
    return chosen


def _gains(
    problem: Problem, columns: np.ndarray, squares: np.ndarray, known: np.ndarray, fitted: Linear, ridge: float
) -> tuple[np.ndarray, ...]:
    """What one Newton step on each column would gain, in nats, given the fit of those known; and which way it goes."""
    totals = np.dot(fitted.weights.T.astype(np.float32), known) + fitted.intercept[:, None]
    scores = totals if problem.numeric else chances(totals)[0]
    residual = (problem.truth.T - scores) * problem.weights
    if problem.numeric:
        noise = max(float((residual**2).mean()), 1e-3 * problem.variance)
        residual, curvature, ridge = residual / noise, problem.weights[None] / noise, ridge / noise
    else:
        curvature = scores * (1 - scores) * problem.weights
    known = known if problem.schema.pair else np.vstack([np.ones(columns.shape[1], np.float32), known])
    slopes = residual.astype(np.float32) @ columns.T
    gains = np.zeros(len(columns))
    scatter = (residual**2).astype(np.float32) @ squares.T
    for slope, bend, seen in zip(slopes, curvature.astype(np.float32), scatter, strict=True):
        weighted = known * bend
        shared = weighted @ columns.T
        explained = (shared * np.linalg.solve(weighted @ known.T + ridge * np.eye(len(known)), shared)).sum(0)
        expected = squares @ bend
        # A column that only picks out a few badly missed rows scatters far more than the model expects.
        surprise, gain = (seen + ridge) / (expected + ridge), slope**2 / (np.maximum(expected - explained, 0) + ridge)
        if problem.numeric:
            # A strong steady rise scatters too, by its own effect: as much as this, if its values are normal.
            surprise /= 1 + 2 * gain / len(problem.truth)
        gains += gain / (2 * np.maximum(1, surprise))
    return gains * (1 - 1 / len(slopes) if len(slopes) > 1 else 1), slopes[0]


def _assemble(problem: Problem, pieces: list[Piece], ridge: float) -> Scorecard:
    terms = []
    for position in dict.fromkeys(piece.position for piece in pieces):
        own = [piece for piece in pieces if piece.position == position]
        cuts = np.unique(np.concatenate([piece.cuts for piece in own]))
        terms.append(
            Term(
                feature=problem.features[position].id,
                cuts=cuts.tolist(),
                unknown_band=int(np.searchsorted(cuts, problem.typical[position])),
                shapes=[piece.at(np.append(cuts, np.inf)).tolist() for piece in own],
            )
        )
    card = Scorecard(terms=terms, numeric=problem.numeric, ridge=ridge).refit(problem)
    pinned = {feature.id for feature in problem.features if feature.pinned}
    terms = [term.simplified() for term in card.terms if np.any(term.points) or term.feature in pinned]
    return card.model_copy(update={"terms": terms})
