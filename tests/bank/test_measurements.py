"""Values that a bank has kept must be those that measuring again would give."""

import numpy as np
import pytest

import fest_engine as fest
from fest_engine.bank import measurements, open_bank
from fest_engine.bank.samples import SampleStore
from fest_engine.features.sheet import Sheet
from fest_engine.judging.asking import Asker
from fest_engine.loop.rows import WorkingRows
from support import shapes
from support.control import SHAPES, edit, refit
from support.serving import query


def assert_as_if_measured_now():
    with open_bank("b") as bank:
        rows, features = WorkingRows(bank, Asker(None)), bank.features.having("active")
        for kept in (rows.train, rows.validation):
            afresh = Sheet(bank.schema, kept.frame, Asker(None), of_bank=True)
            for side in range(len(afresh.views)):
                np.testing.assert_array_equal(kept.matrix(features, side=side), afresh.matrix(features, side=side))


@pytest.mark.parametrize("shape", ["text", "pair", "numeric"])
def test_kept_values_stay_right_as_rows_are_added(shape):
    whole = SHAPES[shape]
    shapes.fit("b", whole._replace(frame=whole.frame[:340]), "scorecard")
    fest.add_data("b", whole.frame[340:]).finished()
    assert_as_if_measured_now()
    refit(model="scorecard")
    assert query("b", "SELECT max(length(samples)) / 4 FROM measurements") == [(340,)]
    assert_as_if_measured_now()


def test_an_edit_that_refits_reads_no_row(monkeypatch):
    shapes.fit("b", SHAPES["text"], "scorecard")
    monkeypatch.delattr(SampleStore, "numbered")
    assert edit("ban", feature=fest.get_rules("b").features[0].id).features_left


def test_values_that_other_software_measured_are_not_used(monkeypatch):
    shapes.fit("b", SHAPES["text"], "scorecard")
    query("b", "UPDATE measurements SET measured = zeroblob(length(measured))")
    monkeypatch.setattr(measurements, "software", lambda: "newer")
    assert_as_if_measured_now()
