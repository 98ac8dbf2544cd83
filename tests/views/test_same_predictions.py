"""The portable model and the SQL predict what `predict` does."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fest_engine as fest
from fest_engine.api.banks import read_source
from fest_engine.api.portable import model_json
from fest_engine.api.predicting import label_typed
from fest_engine.bank import bank_path, open_bank
from fest_engine.data.values import typed_frame
from fest_engine.features.sheet import Sheet
from fest_engine.judging.asking import Asker
from fest_engine.models.decision import Decision
from fest_engine.models.scorecard import Scorecard, Term
from fest_engine.models.tree import Node, Tree
from fest_engine.views.outline import Outline
from fest_engine.views.sql import model_sql
from support.shapes import shapes, stays, table, texts

SHAPES = list(shapes())


def new_rows(shape):
    """Unseen rows, with gaps, a new category, padding and ties."""
    if shape not in ("text", "pair"):
        rows = table(80, seed=5)[0]
        rows.loc[:5, "city"] = ["Oslo", " zürich ", "O'HARE", "", "'); --", "new  york"]
        rows.loc[6] = None
        return rows.assign(note="kept")
    first, second = texts(60, 6)[0], texts(60, 7)[0]
    odd = [
        ("", "word!"),
        ("same", "same"),
        ("abc", "abd"),
        ("é!", "z!"),
        ("  pad!  ", "<b>"),
        ("x", None),
        (None, None),
    ]
    return pd.DataFrame(
        [*zip(first, second, strict=True), *odd], columns=["a", "b"] if shape == "pair" else ["title", "body"]
    ).assign(note="kept")


def run_sql(sql, name, rows):
    with closing(sqlite3.connect(":memory:")) as db:
        rows.to_sql(name, db, index=False)
        return pd.read_sql(sql, db)


def assert_same(selected, predicted):
    if predicted.prediction.dtype.kind == "f":
        assert selected.prediction.tolist() == pytest.approx(predicted.prediction.tolist(), abs=1e-9)
    else:
        assert selected.prediction.tolist() == predicted.prediction.tolist()
    if "confidence" in selected:
        assert selected.confidence.tolist() == pytest.approx(predicted.confidence.tolist(), abs=1.1e-4)
    if "fest_rule" in selected:
        assert selected.fest_rule.tolist() == predicted.rule.str.partition(":")[0].tolist()


@pytest.mark.parametrize("model", ["tree", "scorecard"])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_fitted_model_predicts_alike_from_its_bank_its_file_and_its_sql(bank, shape, model, tmp_path):
    name, rows = bank(f"{shape}-{model}"), new_rows(shape)
    rows.to_csv("new.csv", index=False)
    fest.predict(name, "new.csv", "from-bank.jsonl")
    fest.export(name, "model", "model.json")
    sql = fest.render(name, "sql").decode()
    bank_path(name).unlink()

    assert fest.load_model("model.json").predict_file("new.csv", "from-file.jsonl") == len(rows)
    assert (tmp_path / "from-file.jsonl").read_text("utf-8") == (tmp_path / "from-bank.jsonl").read_text("utf-8")
    predicted = pd.read_json("from-bank.jsonl", lines=True, precise_float=True)
    assert predicted.prediction.nunique() > 1
    assert_same(run_sql(sql, name, rows), predicted)


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ((True, False), (True, False)),
        ((True, False), ("Yes", "no")),
        (("Y", "N"), (1, 0)),
        (("205", "412"), (205.0, 412.0)),
        (("205.0", "412.0"), (205, 412)),
        (("01067", "20095"), (1067, 20095.0)),
    ],
)
def test_a_category_that_another_program_wrote_differently_predicts_alike(first, later, tmp_path):
    rows = pd.DataFrame({"kind": [*first] * 40, "size": np.arange(80) % 7, "label": ["hit", "miss"] * 40})
    fest.create_bank("codes", rows, fest.data_options(label="label", kinds={"kind": "category"}, keep=["kind"]))
    fest.propose_features("codes", expressions=["size"])
    fest.score_features("codes")
    fest.fit_tree("codes", model="tree")
    fest.export("codes", "model", tmp_path / "model.json")
    new = pd.DataFrame({"kind": later, "size": 1})
    predicted = fest.load_model(tmp_path / "model.json").predict(new)
    assert predicted.prediction.tolist() == ["hit", "miss"]
    assert_same(run_sql(fest.render("codes", "sql").decode(), "codes", new), predicted)


@st.composite
def predictors(draw, fitted, features, cuts):
    """Any tree or scorecard over these features. Cuts fall on values that occur, where < and <= differ."""
    schema = fitted.data
    outputs = len(schema.classes) if schema.target == "multiclass" else 1
    ids, per_side = st.sampled_from(list(features)), False
    if draw(st.booleans()):
        share = st.sampled_from([0.1, 0.25, 0.5, 0.75]) | st.floats(0.01, 0.99).map(lambda value: round(value, 10))
        leaves = st.builds(Node, value=st.lists(share, min_size=outputs, max_size=outputs))

        @st.composite
        def splits(draw, below):
            feature, children = draw(ids), [draw(below), draw(below)]
            cut, unknown_high = draw(st.sampled_from(cuts[feature])), draw(st.booleans())
            return Node(value=children[0].value, feature=feature, cut=cut, unknown_high=unknown_high, children=children)

        model = Tree(root=draw(st.recursive(leaves, splits, max_leaves=16)))
        per_side = bool(schema.pair) and draw(st.booleans())
    else:
        points, terms = st.lists(st.integers(-4, 4), min_size=outputs, max_size=outputs), []
        for feature in draw(st.lists(ids, unique=True)):
            ends = sorted(draw(st.sets(st.sampled_from(cuts[feature]), max_size=3)))
            bands, unknown = [draw(points) for _ in range(len(ends) + 1)], draw(st.integers(0, len(ends)))
            terms.append(Term(feature=feature, cuts=ends, unknown_band=unknown, shapes=[], points=bands))
        point = draw(st.sampled_from([0.03, 0.2, 1.7]))
        model = Scorecard(terms=terms, numeric=schema.target == "numeric", start=draw(points), point=point)
    weights = draw(st.sampled_from([[], [1.0, 1.0, 1.0], [1.4, 1.5, 4.5]])) if outputs > 1 else []
    threshold = 0.5 if schema.pair else draw(st.sampled_from([0.5, 0.25, 0.0, 1.0]) | st.floats(0.01, 0.99))
    used = {feature: features[feature] for feature in model.features}
    decision = Decision(threshold=threshold, class_weights=weights)
    return fitted.model_copy(update={"model": model, "features": used, "decision": decision, "per_side": per_side})


@pytest.mark.parametrize("shape", [shape for shape in SHAPES if shape != "rare"])
def test_any_model_predicts_alike_in_python_from_its_file_and_in_sql(bank, shape, tmp_path):
    with open_bank(bank(f"{shape}-tree")) as opened:
        version, features = opened.fitted(), {feature.id: feature for feature in opened.features.having()}
    rows, schema = new_rows(shape), version.final.data
    raw = read_source(rows)
    values = Sheet(schema, typed_frame(raw, schema), Asker(None), of_bank=False).matrix(list(features.values()))
    cuts = {
        name: np.unique(column[np.isfinite(column)]).tolist() for name, column in zip(features, values.T, strict=True)
    }

    @settings(max_examples=25)
    @given(predictors(version.final, features, cuts))
    def check(predictor):
        records = version.rules[:1] * len(predictor.model.rules())
        changed = version.model_copy(update={"final": predictor, "held_out": predictor, "rules": records})
        predicted = label_typed(predictor, typed_frame(raw, predictor.needed), Asker(None))
        (tmp_path / "model.json").write_text(model_json(changed), "utf-8")
        pd.testing.assert_frame_equal(fest.load_model("model.json").predict(rows), predicted)
        assert_same(run_sql(model_sql(Outline(changed), "new"), "new", rows), predicted)

    check()


def test_a_judged_model_predicts_from_its_file(judged_bank, tmp_path):
    rows = stays(10).set_axis(list("abcdefghij"))
    fest.export(judged_bank, "model", tmp_path / "model.json")
    predicted = fest.load_model(tmp_path / "model.json").predict(rows)
    assert predicted.prediction.to_dict() == rows.label.to_dict()


def test_a_model_file_cannot_turn_an_endpoint_on(judged_bank, endpoint, tmp_path, monkeypatch):
    fest.export(judged_bank, "model", tmp_path / "model.json")
    monkeypatch.delenv("FEST_LLM_MODEL")
    asked = len(endpoint.requests)
    with pytest.raises(fest.ConfigurationError, match="FEST_LLM_MODEL"):
        fest.load_model(tmp_path / "model.json").predict(stays(2))
    assert len(endpoint.requests) == asked


def test_sql_is_refused_for_a_judged_feature_by_name(judged_bank):
    with pytest.raises(fest.InputError, match=r"mentions a garden.*needs a judge"):
        fest.render(judged_bank, "sql")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("{", "[", "not a FEST model"),
        ('"fest_model": 1', '"fest_model": 99', "newer FEST"),
        ('"kind": "tree"', '"kind": "forest"', "damaged"),
        ('"feature": "f', '"feature": "g', "damaged"),
        ('"definition": "', '"definition": "open(1) + ', "no function open"),
    ],
)
def test_a_faulty_model_file_is_refused_with_the_reason(bank, tmp_path, old, new, message):
    (tmp_path / "model.json").write_text(fest.render(bank("binary-tree"), "model").decode().replace(old, new), "utf-8")
    with pytest.raises(fest.FestError, match=message):
        fest.load_model("model.json")
