import json
from collections import Counter
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
import torch
from sentence_transformers import CrossEncoder

import fest_engine as fest
from fest_engine.bank import open_bank
from fest_engine.embeddings import judging_precision, load_model
from fest_engine.glore import generate_glore
from fest_engine.judging.base import Item, Question
from fest_engine.judging.deberta import Deberta
from fest_engine.judging.embedded import CAREFUL, MULTILINGUAL, QUICK, EmbeddedJudge, nli_model, pieces, reader_for
from fest_engine.judging.nli import Entailment
from fest_engine.loop import evolving
from fest_engine.models.problem import log_odds
from fest_engine.proposing.text import summarising
from support.reviews import PRAISE, make_bank, reviews

FILLER = [f"Room {number} has a desk by the window and a view of the yard." for number in range(60)]


def answer(text, statement):
    question = Question(Item(text), statement)
    (batch,) = EmbeddedJudge(CAREFUL, "en").answer([question], lambda: False)
    return batch[question]


def test_a_fact_at_the_end_of_a_long_text_is_found_and_quoted():
    fact = "Cats and dogs are welcome to stay."
    found = answer(" ".join([*FILLER, fact]), "Pets are allowed.")
    assert found.probability > 0.8
    assert found.evidence == fact
    assert answer(" ".join(FILLER), "Pets are allowed.").probability < 0.2


def test_a_text_without_sentence_breaks_is_read_to_its_end():
    text = "word " * 3000 + "end"
    assert pieces(Item(text))[-1].endswith("end")
    assert max(map(len, pieces(Item(text)))) <= 700


def test_line_breaks_do_not_change_how_a_short_text_is_read():
    mail, statement = "Hi,\nI cannot log in to my account.\n\nThanks,\nAnn", "The writer cannot log in."
    assert answer(mail, statement).probability == pytest.approx(answer(" ".join(mail.split()), statement).probability)


def test_wrapped_lines_are_read_as_their_sentences_and_a_list_by_its_lines():
    wrapped = ["Dear team,\n\nMy parcel was\nleft in the rain.", "It is the second time that\nI have had to write."]
    listed = [
        "Order 1182",
        "city: Oslo",
        "plan: the one with next-day delivery",
        "- a paper lamp with a shade",
        "- a rug",
    ]
    assert pieces(Item(" ".join(wrapped) + "\n" + "\n".join(listed))) == wrapped + listed


def test_the_rearranged_and_rounded_network_agrees_with_the_stock_one():
    pairs = [("It is raining.", "The weather is wet."), (" ".join(FILLER[:18]), "There is a garden."), ("Hi", "It is.")]
    pairs += [(text, statement) for text in reviews(6).text for statement in ("The writer is sad.", "It is clean.")]
    encoder = load_model(CAREFUL.name, CrossEncoder, model_kwargs={"dtype": "float32"})
    stock = encoder.predict(pairs, batch_size=1, apply_softmax=True)[:, 0]
    differences = log_odds(np.array(nli_model(CAREFUL).probabilities(pairs))) - log_odds(stock)
    assert np.abs(differences).mean() < 0.25
    assert np.abs(differences).max() < 1


def test_a_text_that_is_read_once_for_all_statements_gets_nearly_the_same_answers(monkeypatch):
    texts = [*reviews(3).text, "The roof leaked, so we slept badly.", "No dogs, please.", ""]
    statements = ["The writer is sad.", "It is clean.", "Pets are allowed.", "Something is broken.", "It is raining."]
    pairs, model = [(text, statement) for text in texts for statement in statements], nli_model(CAREFUL)
    computed, logits = Counter(), Deberta.logits

    def counting(network, lower, upper, layers):
        computed[layers] += len(lower.sources())
        return logits(network, lower, upper, layers)

    monkeypatch.setattr(Deberta, "logits", counting)
    shared, together = (log_odds(model._compute(pairs, layers)) for layers in (CAREFUL.shared_layers, 0))
    assert np.corrcoef(shared, together)[0, 1] > 0.97
    assert computed[CAREFUL.shared_layers] < 0.8 * computed[0]


@pytest.mark.parametrize("older", [False, True])
def test_a_bank_and_its_exported_model_keep_the_reading_that_it_was_made_with(older, tmp_path, monkeypatch):
    make_bank(reviews(40))
    if older:
        with open_bank("bank") as bank, bank.db.writing():
            bank.db.execute("DELETE FROM settings WHERE name = 'shared_layers'")
    shared = set()

    def probabilities(pairs, layers):
        shared.add(layers)
        return [0.9 if any(word in text.lower() for word in PRAISE) else 0.1 for text, _ in pairs]

    monkeypatch.setattr("fest_engine.judging.embedded.nli_model", lambda _: Mock(probabilities=probabilities))
    fest.propose_features("bank", ["It is praised."])
    fest.score_features("bank")
    fest.fit_tree("bank", model="tree")
    assert fest.evaluate("bank").cost.judgements
    fest.export("bank", "model", out=(file := tmp_path / "model.json"))
    predicted = fest.load_model(file).predict(pd.DataFrame({"text": ["Great.", "Awful."]}))
    assert list(predicted.prediction) == ["good", "bad"]
    assert shared == {0 if older else CAREFUL.shared_layers}
    assert json.loads(file.read_text())["fest_model"] == (1 if older else 4)


def test_a_text_too_long_for_the_model_is_cut_to_leave_room_for_any_statement():
    (found,) = nli_model(QUICK).probabilities([("犬 " * 700, "Hi")], shared_layers=6)
    assert 0 <= found <= 1


@pytest.mark.skipif(judging_precision() != "int8", reason="only integers magnify a difference in the last bit")
def test_an_answer_owes_nothing_to_its_batch_or_to_the_number_of_threads():
    statements = ("The writer is sad.", "Someone has left a very long way from home.")
    pairs = [(text, statement) for text in [*reviews(4).text, "Hi", FILLER[0]] for statement in statements]
    together = [nli_model(QUICK).probabilities(pairs, layers) for layers in (0, 6)]
    threads = torch.get_num_threads()
    torch.set_num_threads(threads + 1)
    try:
        model = Entailment(QUICK.name)
        alone = [[model.probabilities([pair], layers)[0] for pair in pairs] for layers in (0, 6)]
    finally:
        torch.set_num_threads(threads)
    assert np.array(alone) == pytest.approx(np.array(together), rel=1e-4)


def test_the_model_suits_the_language_and_the_length():
    varied = [
        " ".join(f"We saw {word}{row} things at the fair that day." for word in "abcdefghijkl") for row in range(9)
    ]
    assert reader_for("en", ["A short one."]) == CAREFUL
    assert reader_for("en", varied) == QUICK
    assert reader_for("en", reviews(30).text.str.title().tolist()) == CAREFUL
    assert reader_for("en", generate_glore("h1", 60).frame.text.tolist()) == CAREFUL._replace(shared_layers=0)
    assert reader_for("de", varied) == MULTILINGUAL


def test_an_unattended_run_finds_the_trait_behind_a_rule(tmp_path, monkeypatch):
    # Checking every wording against every sentence would take a tenth of all the tests' time.
    monkeypatch.setattr(summarising, "CANDIDATES_PER_SIDE", 4)
    monkeypatch.setattr(summarising, "OTHERS_CHECKED", 6)
    fest.create_glore_bank("glore", "h1", 300)
    result = fest.evolve("glore", max_minutes=20).finished()
    assert [feature.kind for feature in result.features] == ["judged"]
    assert "telepath" in result.features[0].definition
    generate_glore("h1", 100, seed=1).frame.to_csv(tmp_path / "fresh.csv", index=False)
    assert fest.evaluate("glore", tmp_path / "fresh.csv").finished().score.value >= 0.98


@pytest.mark.parametrize("paired", [False, True])
def test_the_paper_preset_judges_every_statement_with_the_embedded_models(paired, monkeypatch):
    monkeypatch.setattr(evolving, "PUBLISHED_STATEMENTS", 5)
    frame = reviews(40)
    if paired:
        good, bad = (reviews(24, seed, share_good=seed).text for seed in (1, 0))
        frame = pd.DataFrame(
            {"a": [*good[:12], *bad[12:]], "b": [*bad[:12], *good[12:]], "label": [*"a" * 12, *"b" * 12]}
        )
    rows = make_bank(frame).rows
    job = fest.evolve("bank", preset="paper", max_minutes=20)
    assert job.finished().validation.value >= 0.8
    assert {feature.kind for feature in job.result.features} == {"judged"}
    with open_bank("bank") as bank:
        statements = len(bank.features.having("active", "dropped"))
    assert statements >= 4
    assert job.cost.judgements >= statements * (0.8 * rows["train"] + rows["validation"]) * (1 + paired)
