"""A model as one JSON file, which predicts without its bank."""

import json
import logging
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ValidationError, model_validator

from fest_engine.api.banks import Source, read_source
from fest_engine.api.outputs import check_free
from fest_engine.api.predicting import ROWS_PER_CHUNK, label_typed
from fest_engine.data.files import read_chunks
from fest_engine.data.missing_images import MissingImages
from fest_engine.data.schema import Schema
from fest_engine.data.values import typed_frame
from fest_engine.data.writing import beside, table_writer
from fest_engine.errors import ConfigurationError, InputError
from fest_engine.features.expressions import parse
from fest_engine.features.sheet import Sheet
from fest_engine.judging.asking import Asker
from fest_engine.judging.base import Judge
from fest_engine.judging.choice import JudgeChoice, check_same_judge, make_judge
from fest_engine.models.metrics import Score
from fest_engine.models.predictor import Predictor
from fest_engine.models.version import Version
from fest_engine.models.wording import Wording
from fest_engine.roots import real_path
from fest_engine.settings import load_settings

logger = logging.getLogger(__name__)

FILE_FORMAT = 5


class ModelFile(BaseModel):
    fest_model: int = 1
    """The file's format."""
    version: int
    validation: Score
    predictor: Predictor

    @model_validator(mode="after")
    def _parts_fit_together(self) -> Self:
        predictor = self.predictor
        try:
            for feature in predictor.features.values():
                if feature.kind != "judged":
                    parse(feature.definition, predictor.data.readable)
                elif not predictor.judge:
                    raise ValueError(f"{feature.id} has no judge")
            wording = Wording(predictor)
            for rule in wording.rules:
                wording.when(rule), wording.outcome(rule)
            predictor.needed, predictor.model.apply(lambda _, rows: np.full(len(rows), np.nan), 1)
        except (LookupError, InputError) as error:
            raise ValueError(f"its parts do not fit together: {error}") from None
        return self


def _lowest_format(predictor: Predictor) -> int:
    """So that older programs read what they can, and refuse what they would get wrong."""
    card = predictor.model if predictor.model.kind == "scorecard" else None
    needed = {
        1: True,
        2: not predictor.ties_by_length,
        3: card and card.stops_at_zero,
        4: predictor.judge and predictor.judge.shared_layers,
        5: card and card.stops_at_one,
    }
    return max(number for number, is_needed in needed.items() if is_needed)


def model_json(version: Version) -> str:
    """The rules and what they read. Nothing says which columns were left out or which rows were seen."""
    needed = version.final.needed
    habits = {name: habit for name, habit in needed.habits.items() if name in needed.columns}
    unsaid = {"ignored", "group", "id_column", "earlier_id", "has_copies", "sides_recur", "date"}
    schema = Schema.model_validate(needed.model_dump(exclude=unsaid) | {"habits": habits})
    predictor = version.final.model_copy(update={"data": schema})
    needs = _lowest_format(predictor)
    file = ModelFile(fest_model=needs, version=version.number, validation=version.validation, predictor=predictor)
    return file.model_dump_json(indent=1) + "\n"


class PortableModel:
    """Made by `load_model`."""

    def __init__(self, file: ModelFile, max_tokens: int | None, origin: Path | None = None) -> None:
        self.version, self.validation, self.predictor = file.version, file.validation, file.predictor
        self._max_tokens, self._origin = max_tokens, origin

    def predict(self, data: Source) -> pd.DataFrame:
        """`prediction`, `confidence`, `rule` and `unknown` for a file, a folder, a list of rows or a data frame."""
        labelled = label_typed(self.predictor, self.sheet(data).frame, self._asker)
        return labelled.set_axis(data.index) if isinstance(data, pd.DataFrame) else labelled

    def sheet(self, data: Source) -> Sheet:
        """The rows, ready to give the value of any of the model's features."""
        schema = self.predictor.needed
        frame = typed_frame(read_source(data), schema)
        MissingImages(schema, frame).refuse_all_missing()
        return Sheet(schema, frame, self._asker, of_bank=False)

    def predict_file(self, path: str | Path, out: str | Path, *, overwrite: bool = False) -> int:
        """Write what `fest_engine.predict` would, and give the number of rows."""
        source, target, rows = real_path(path), real_path(out), 0
        check_free(target, overwrite, source, spared=self._origin)
        schema = self.predictor.needed
        missing, unknown = MissingImages(schema), 0
        with table_writer(target) as write:
            for raw in read_chunks(source, ROWS_PER_CHUNK["slow" if self.predictor.judge else "quick"]):
                missing.look_at(frame := typed_frame(raw, schema))
                write(beside(raw, labelled := label_typed(self.predictor, frame, self._asker), schema))
                rows, unknown = rows + len(raw), unknown + int(labelled["unknown"].ne("").sum())
            missing.refuse_all_missing()
        if unknown:
            logger.warning("%d row(s) lack a value that the model needed: see the column `unknown`.", unknown)
        return rows

    @property
    def _asker(self) -> Asker:
        """A new one each time, which asks again what an earlier one got no answer to."""
        return Asker(lambda: self._judge)

    @cached_property
    def _judge(self) -> Judge:
        from fest_engine.endpoint import Endpoint

        # The file names a model. Whether and where data is sent is up to the settings alone.
        settings, choice = load_settings(), self.predictor.judge or JudgeChoice()
        cap = self._max_tokens or settings.max_tokens
        try:
            judge = make_judge(choice, self.predictor.data.language, lambda: Endpoint(settings, cap))
        except KeyError:
            raise ConfigurationError(f"This FEST has no judge {choice.model[:100]!r}. Upgrade FEST.") from None
        check_same_judge(choice, judge, settings)
        return judge


def load_model(path: str | Path, *, max_tokens: int | None = None) -> PortableModel:
    """Read a file that `export` wrote in the format `model`. It is data: nothing in it is run as code."""
    file, remedy = real_path(path), "Write one with `fest export NAME --format model`."
    try:
        content = json.loads(file.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {file} ({error.strerror}). {remedy}") from None
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, dict) or not isinstance(content.get("fest_model"), int):
        raise InputError(f"{file} is not a FEST model. {remedy}")
    if content["fest_model"] > FILE_FORMAT:
        raise ConfigurationError(f"{file} was written by a newer FEST. Upgrade FEST.")
    try:
        return PortableModel(ModelFile.model_validate(content), max_tokens, file)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"])) or "predictor"
        raise InputError(f"The model in {file} is damaged ({where}: {problem['msg'][:300]}). {remedy}") from None
