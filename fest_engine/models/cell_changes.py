"""The smallest change of a table's row that gives another outcome.

Features that read one column cannot move apart: a row is in one region only, and an empty income is not a high one.
So cells are changed, to values that training rows have, and the model is asked about the changed row.
"""

import numpy as np
import pandas as pd

from fest_engine.features.sheet import Sheet
from fest_engine.models.counterfactual import Change, is_reached
from fest_engine.models.predictor import Predictions, Predictor
from fest_engine.models.scorecard import Scorecard

VALUES_TRIED = 48
ROWS_KEPT = 4
MOST_CELLS = 8


def reads_cells(predictor: Predictor) -> bool:
    return bool(predictor.features) and all(feature.kind == "formula" for feature in predictor.features.values())


def fewest_cells(
    predictor: Predictor, sheet: Sheet, found: Predictions, wanted: float | None, seen: pd.DataFrame
) -> Change | None:
    """For the sheet's one row. Each step changes one more cell of the most promising rows so far."""
    schema, now = predictor.needed, found.predicted[0]
    row = sheet.frame[list(schema.columns)].reset_index(drop=True)
    choices = {name: _choices(seen[name], row[name], kind) for name, kind in schema.columns.items()}
    # Row 0 of each column is the sample's own cell, so a changed row is one position for each column.
    cells = {name: pd.concat([row[name], values], ignore_index=True) for name, (values, _) in choices.items()}
    efforts = [np.append(0, effort) for _, effort in choices.values()]
    kept = np.zeros((1, len(cells)), int)
    for _ in range(min(MOST_CELLS, len(cells))):
        if not len(tried := _one_more_change(kept, [*map(len, efforts)])):
            break
        frame = pd.DataFrame({name: cells[name].array[at] for name, at in zip(cells, tried.T, strict=True)})
        changed = Sheet(schema, frame, sheet.asker, of_bank=False)
        results = predictor.predict(changed)
        effort = np.sum([its[at] for its, at in zip(efforts, tried.T, strict=True)], axis=0)
        if (reached := is_reached(predictor, results.scores, now, wanted)).any():
            best = int(np.where(reached, effort, np.inf).argmin())
            rules, names = predictor.model.rules(), [name for name, at in zip(cells, tried[best], strict=True) if at]
            met = [need for place in results.fired[best] for need in rules[place].conditions]
            before, after = (_values(predictor, rows).iloc[at] for rows, at in ((sheet, 0), (changed, best)))
            # A value that was unknown is named even if it counted as one in this range.
            new = [need for need in met if not need.above < before[need.feature] <= need.at_most]
            new = [need for need in new if np.isfinite(after[need.feature])]
            return Change(new, results.predicted[best], {name: frame[name].iloc[best] for name in names})
        promise = _promise(predictor, changed, results, now, wanted)
        kept = tried[_best_of_each_kind(tried, np.lexsort((effort, -promise)))]
    return None


def _choices(seen: pd.Series, own: pd.Series, kind: str) -> tuple[pd.Series, np.ndarray]:
    """Other values of a column, and how far each is from the sample's as a share of the rows."""
    known = seen[seen.notna() & (seen != "")] if kind == "category" else seen.dropna()
    others = known[known != own.iloc[0]]
    if kind == "category":
        values = others.value_counts().index[:VALUES_TRIED].to_series()
        return values, np.full(len(values), 0.5)
    values = others.drop_duplicates().sort_values()
    values = values.iloc[np.linspace(0, len(values) - 1, min(len(values), VALUES_TRIED)).round().astype(int)]
    ordered = known.sort_values()
    start = ordered.searchsorted(own.iloc[0]) if own.notna().all() else len(ordered) / 2
    return values, np.abs(ordered.searchsorted(values) - start) / max(1, len(ordered))


def _one_more_change(kept: np.ndarray, sizes: list[int]) -> np.ndarray:
    blocks = []
    for positions in kept:
        for column in np.flatnonzero(positions == 0):
            block = np.tile(positions, (sizes[column] - 1, 1))
            block[:, column] = np.arange(1, sizes[column])
            blocks.append(block)
    return np.vstack(blocks)


def _values(predictor: Predictor, sheet: Sheet) -> pd.DataFrame:
    return pd.DataFrame(sheet.matrix(list(predictor.features.values())), columns=list(predictor.features))


def _promise(predictor: Predictor, sheet: Sheet, results: Predictions, now: float, wanted: float | None) -> np.ndarray:
    """Higher nearer to the outcome. A tree's score says nothing of that, so unmet conditions are counted."""
    if not isinstance(predictor.model, Scorecard):
        values, unmet = _values(predictor, sheet), [np.full(len(sheet), np.inf)]
        for rule in predictor.model.rules():
            if is_reached(predictor, np.array([rule.value]), now, wanted)[0]:
                met = [
                    values[name].between(above, at_most, "right").to_numpy() for name, above, at_most in rule.conditions
                ]
                unmet.append(len(met) - np.sum(met, axis=0))
        return -np.min(unmet, axis=0)
    scores = results.scores
    if scores.shape[1] > 1:
        return -scores[:, int(now)] if wanted is None else scores[:, int(wanted)]
    rising = wanted is None or wanted > now if predictor.model.numeric else not now
    return scores[:, 0] if rising else -scores[:, 0]


def _best_of_each_kind(tried: np.ndarray, order: np.ndarray) -> np.ndarray:
    """The first few in this order that change different sets of columns."""
    firsts = np.unique(tried[order] > 0, axis=0, return_index=True)[1]
    return order[np.sort(firsts)[:ROWS_KEPT]]
