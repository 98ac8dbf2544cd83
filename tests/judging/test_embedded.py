import numpy as np
import pandas as pd
import pytest
import torch
from sentence_transformers import CrossEncoder

import fest_engine as fest
from fest_engine.embeddings import judging_precision, load_model
from fest_engine.glore import generate_glore
from fest_engine.judging.base import Item, Question
from fest_engine.judging.embedded import CAREFUL, MULTILINGUAL, QUICK, EmbeddedJudge, nli_model, pieces, reader_for
from fest_engine.judging.nli import Entailment
from fest_engine.loop import evolving
from fest_engine.models.problem import log_odds
from support.reviews import make_bank, reviews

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


@pytest.mark.skipif(judging_precision() != "int8", reason="only integers magnify a difference in the last bit")
def test_an_answer_owes_nothing_to_its_batch_or_to_the_number_of_threads():
    pairs = [(text, "The writer is sad.") for text in [*reviews(12).text, "Hi", FILLER[0]]]
    together, threads = Entailment(QUICK.name).probabilities(pairs), torch.get_num_threads()
    torch.set_num_threads(threads + 1)
    try:
        model = Entailment(QUICK.name)
        alone = [model.probabilities([pair])[0] for pair in pairs]
    finally:
        torch.set_num_threads(threads)
    assert alone == pytest.approx(together, rel=1e-4)


def test_the_model_suits_the_language_and_the_length():
    varied = [
        " ".join(f"We saw {word}{row} things at the fair that day." for word in "abcdefghijkl") for row in range(9)
    ]
    assert reader_for("en", ["A short one."]) == CAREFUL
    assert reader_for("en", varied) == QUICK
    assert reader_for("de", varied) == MULTILINGUAL


def test_an_unattended_run_finds_the_trait_behind_a_rule(tmp_path):
    fest.create_glore_bank("glore", "h1", 300)
    result = fest.evolve("glore", max_minutes=20).finished()
    assert [feature.kind for feature in result.features] == ["judged"]
    assert "telepath" in result.features[0].definition
    generate_glore("h1", 100, seed=1).frame.to_csv(tmp_path / "fresh.csv", index=False)
    assert fest.evaluate("glore", tmp_path / "fresh.csv").finished().score.value >= 0.98


@pytest.mark.parametrize("paired", [False, True])
def test_the_paper_preset_judges_every_statement_with_the_embedded_models(paired, monkeypatch):
    monkeypatch.setattr(evolving, "PUBLISHED_STATEMENTS", 8)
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
    assert job.cost.judgements > 6 * (rows["train"] + rows["validation"]) * (1 + paired)
