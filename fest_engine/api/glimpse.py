"""Training rows with the model's predictions, at no cost in judging."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from pydantic import BaseModel

from fest_engine.api.examples import stored_answers
from fest_engine.bank import Bank
from fest_engine.bank.samples import sample_number
from fest_engine.data.missing_images import is_gone
from fest_engine.data.sentences import words
from fest_engine.features.sheet import Sheet
from fest_engine.features.statements import items
from fest_engine.features.stored_sheet import StoredSheet
from fest_engine.models.predictor import Predictor
from fest_engine.shortening import shorten

ROWS = 300
CHARACTERS_COMPARED = 600


class Neighbour(BaseModel):
    id: str
    label: str
    prediction: str
    text: str


class Glimpse:
    def __init__(self, bank: Bank, predictor: Predictor, also: Sequence[str] = (), most: int = ROWS) -> None:
        """`also` names training samples to include."""
        numbers, target = bank.samples.draw_balanced(most)
        more = [name for name in dict.fromkeys(also) if sample_number(name) not in numbers]
        numbers = np.append(numbers, np.array([sample_number(name) for name in more], int))
        target = np.append(target, bank.samples.shown(more).target)
        self._bank, self._predictor, self.target = bank, predictor, target
        self.sheet = StoredSheet(bank, numbers, stored_answers(bank, predictor))
        self.found = predictor.predict(self.sheet)
        # Where an answer is not stored or an image is gone, the real prediction might be another.
        unasked = [rows for name, rows in self.found.unknown.items() if predictor.features[name].kind == "judged"]
        unasked += [np.array([*map(is_gone, self.sheet.frame[name])]) for name in predictor.needed.named("image")]
        self.usable = ~np.any([np.zeros(len(numbers), bool), *unasked], axis=0)
        self.errors = np.abs(target - self.found.predicted)
        if bank.schema.classes:
            self.errors = self.errors > 0

    def show(self, row: int, longest: int) -> Neighbour:
        schema, frame = self.sheet.schema, self._bank.samples.shown([self.sheet.ids[row]]).frame
        if schema.pair and schema.named("text"):
            text = "\n".join(f"{side}: {shorten(frame[side].iloc[0], longest // 2)}" for side in schema.pair)
        else:
            (item,) = items(schema.model_copy(update={"pair": None}), frame, list(self._predictor.needed.columns))
            text = shorten("\n".join(filter(None, [item.text, *item.images])), longest)
        label, prediction = (schema.spell(values[row])[:100] for values in (self.target, self.found.predicted))
        return Neighbour(id=frame.index[0], label=label, prediction=prediction, text=text)

    def nearest(self, sheet: Sheet) -> np.ndarray:
        """Rows by their likeness to the sheet's one row: in the model's features, and for text in its words too."""
        features = list(self._predictor.features.values())
        values = pd.DataFrame(np.vstack([sheet.known(features), self.sheet.matrix(features)]))
        judged = np.array([feature.kind == "judged" for feature in features], bool)
        places = np.where(judged, values, values.rank(pct=True))
        distance = np.nan_to_num(np.abs(places[1:] - places[0]), nan=0.5).sum(1) / max(1, len(features))
        if texts := sheet.schema.named("text"):
            own, *others = (
                {word for text in row for word in words(text[:CHARACTERS_COMPARED])}
                for frame in (sheet.frame, self.sheet.frame)
                for row in frame[texts].to_numpy()
            )
            distance -= np.array([len(own & other) / max(1, len(own | other)) for other in others])
        order = np.argsort(distance, kind="stable")
        return order[(self.usable & (self.sheet.ids != sheet.ids[0]))[order]]
