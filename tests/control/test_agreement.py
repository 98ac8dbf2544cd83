"""Explanations and rule listings say what `predict` says, and nothing shows a test row."""

import json
import re

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from mcp import Client

import fest_engine as fest
from fest_engine.api.predicting import label_typed
from fest_engine.data.files import table_from_rows
from fest_engine.data.values import typed_frame
from fest_engine.judging.asking import Asker
from fest_mcp.server import build_server
from support import shapes
from support.control import KINDS, SHAPES, edit, ids, predicted

NUMBER = st.one_of(st.just(""), st.floats(-5, 60).map(lambda value: round(value, 2)))
TEXT = st.lists(st.sampled_from([*shapes.WORDS, "<b>", "!", "!!", "é"]), min_size=1, max_size=30).map(" ".join)
CELLS = {
    **dict.fromkeys(["width", "height", "age"], NUMBER),
    **dict.fromkeys(["a", "b"], TEXT),
    "city": st.sampled_from([*shapes.CITIES, "", "Atlantis"]),
}


def every_rule(**query):
    pages = [fest.query_rules("b", **query)]
    while pages[-1].more_rules:
        pages.append(fest.query_rules("b", **query, page=len(pages) + 1))
    return {rule.id: rule for page in pages for rule in page.rules}


def same(one, other):
    return one == other or float(one) == pytest.approx(float(other), rel=1e-3, abs=1e-5)


def points_in(text, classes):
    if len(classes) <= 2:
        return np.array([int(text.split()[0])])
    found = dict(re.findall(r"(\w+) ([-+]\d+)", text))
    return np.array([int(found.get(name, 0)) for name in classes])


@pytest.mark.parametrize(("shape", "model"), KINDS)
def test_any_row_is_explained_and_listed_as_it_is_predicted(bank, shape, model):
    report = bank(shape, model)
    schema = fest.get_model("b").final.data
    outcome = "+7" if model == "scorecard" else schema.classes[-1] if schema.classes else "3.5"
    edit("set_rule", rule="r1", to=f"top {outcome}" if (shape, model) == ("multiclass", "scorecard") else outcome)
    predictor, rules = fest.get_model("b").final, every_rule(errors_first=True)

    @settings(max_examples=6, suppress_health_check=list(HealthCheck))
    @given(st.fixed_dictionaries({name: CELLS[name] for name in schema.columns}))
    def check(row):
        expected = label_typed(predictor, typed_frame(table_from_rows([row]), predictor.needed), Asker(None)).iloc[0]
        explained = fest.explain_sample("b", row=row)
        assert same(explained.prediction, str(expected["prediction"]))
        fired = [rules[rule] for rule in explained.rule_ids]
        if model == "tree":
            assert fired[0].then == "a tie" or same(fired[0].then, explained.prediction)
            assert expected["rule"] == f"{fired[0].id}: {fired[0].when}"
        else:
            total = predictor.model.start + sum(points_in(rule.then, schema.classes) for rule in fired)
            assert (total == points_in(explained.total, schema.classes)).all()
            decided = predictor.decide(predictor.model.scores(total[None]))[0]
            assert (schema.pair and not total[0]) or same(schema.spell(decided), explained.prediction)

    assert report.features
    check()


@pytest.mark.parametrize(("shape", "model"), [("text", "tree"), ("multiclass", "tree"), ("pair", "scorecard")])
def test_examples_and_similar_samples_are_training_rows_with_their_real_predictions(bank, shape, model, tmp_path):
    bank(shape, model)
    truth = predicted(SHAPES[shape].frame, tmp_path)["prediction"]
    rules = every_rule().values()
    rule = next(rule for rule in rules if rule.examples)
    explained = fest.explain_sample("b", rule.examples[0].id)
    assert rule.id in explained.rule_ids
    shown = [*explained.similar, *(example for rule in rules for example in rule.examples)]
    assert {sample.id for sample in shown} <= set(ids("train"))
    assert all(same(sample.prediction, truth[int(sample.id[1:]) - 1]) for sample in shown)


@pytest.mark.anyio
@pytest.mark.parametrize(("shape", "model"), [("text", "tree"), ("pair", "scorecard")])
async def test_no_tool_or_resource_shows_a_test_row(bank, shape, model):
    bank(shape, model)
    frame, sealed = SHAPES[shape].frame, ids("test")
    marks = {cell.split()[0] for sample in sealed for cell in frame.iloc[int(sample[1:]) - 1, :2]}
    relabelled = frame.iloc[[int(sealed[0][1:]) - 1]].assign(
        label=lambda row: frame.label[frame.label != row.label.iloc[0]].iloc[0]
    )
    calls = [
        ("describe_bank", {}),
        ("get_examples", {"pairs": 20, "page": 2}),
        ("query_rules", {}),
        ("query_rules", {"question": "where is it wrong?"}),
        ("query_rules", {"mistakes": "all"}),
        *(("explain_sample", {"sample_id": sample}) for sample in [*sealed[:3], *ids("validation")[:3]]),
        ("explain_sample", {"sample_id": sealed[0], "row": {frame.columns[0]: "changed"}}),
        ("edit_bank", {"action": "label", "samples": {sealed[0]: frame.label[0]}}),
        ("edit_bank", {"action": "ban", "feature": "f3"}),
        ("add_data", {"rows": relabelled.to_dict("records")}),
        ("evaluate", {}),
        ("get_history", {}),
        ("get_history", {"feature": "f1"}),
        ("get_history", {"compare": [1, 2]}),
    ]
    async with Client(build_server()) as client:
        results = [await client.call_tool(tool, {"bank": "b", **arguments}) for tool, arguments in calls]
        texts = [part.text for result in results for part in result.content if part.type == "text"]
        for uri in ("", "/b", "/b/rules", "/b/history"):
            texts.append((await client.read_resource(f"fest://banks{uri}")).contents[0].text)
    everything = " ".join(texts) + json.dumps([result.model_dump(mode="json") for result in results])
    assert sum(result.is_error for result in results) == 5
    assert len(set(re.findall(r"mark\dn\d+x", everything))) > 40
    assert not marks & set(re.findall(r"mark\dn\d+x", everything))
    assert max(map(len, texts)) <= 20_000


@pytest.mark.parametrize(("shape", "model"), [kind for kind in KINDS if kind[0] != "pair"])
def test_following_the_advice_on_a_row_gives_what_it_promised(bank, shape, model):
    bank(shape, model)
    schema, followed = fest.get_model("b").final.data, []

    @settings(max_examples=12, suppress_health_check=list(HealthCheck))
    @given(st.fixed_dictionaries({name: CELLS[name] for name in schema.columns}), st.data())
    def check(row, data):
        wanted = data.draw(st.sampled_from(schema.classes or ["higher", "lower"]))
        advised = fest.explain_sample("b", row=row, wanted=wanted)
        if advised.for_example:
            after = fest.explain_sample("b", row=row | advised.for_example).prediction
            assert after == advised.then_it_would_be != advised.prediction
            assert after == wanted or (float(after) > float(advised.prediction)) == (wanted == "higher")
            assert advised.would_change_it and all(advised.for_example.values())
            followed.append(row)
        else:
            assert advised.is_wanted or not schema.classes

    check()
    assert followed
