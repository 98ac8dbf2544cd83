"""The miner's word lists, with the real embedder. The texts are model-written."""

import random
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import fest_engine as fest
from fest_engine.data.leaks import TAG
from fest_engine.data.schema import Schema
from fest_engine.features.admission import admit
from fest_engine.features.expressions import Rows, parse
from fest_engine.proposing.base import Brief
from fest_engine.proposing.text.corpus import Corpus, is_content
from fest_engine.proposing.text.meanings import Meanings
from fest_engine.proposing.text.statements import mine_statements
from fest_engine.proposing.text.stems import stems
from fest_engine.proposing.text.word_lists import mine_word_lists
from support.reviews import FILLER, make_bank

SCHEMA = Schema(label="label", target="binary", classes=["no", "yes"], columns={"text": "text"})
FEAR = ["worry", "worried", "worrying", "panic", "panicking", "frightful", "scared"]
# They go with the label too, but have only their ending in common.
UNRELATED = ["invoiced", "kneaded", "orbited"]


def corpus(tried=()):
    rng, target = random.Random(0), np.arange(300) % 2
    texts = [
        " ".join(rng.choices(FILLER, k=8) + rng.choices(FEAR + UNRELATED if yes else FILLER, k=1)) for yes in target
    ]
    brief = Brief(SCHEMA, [pd.DataFrame({"text": texts})], target, target[:, None] - 0.5, [], tried=list(tried))
    return Corpus(brief, "text")


def fear_lists(mined):
    return [proposal for proposal in mine_word_lists(mined) if "of fear words" in proposal.name]


def test_a_stem_stands_for_a_family_and_for_no_stranger():
    uses = Counter(luxury=9, luxurious=5, luxuries=1, hotel=50, hotels=1, rest=5, rested=4, restaurant=9, room=3)
    assert stems(uses, set()) == dict.fromkeys(["luxury", "luxuries", "luxurious"], "luxur*")
    assert stems(uses, {"luxurious"}) == {}


def test_words_that_only_look_related_share_no_stem():
    uses = Counter(show=9, shower=8, ready=9, reading=6, sold=7, soldiers=5, book=9, booked=6)
    assert stems(uses, set()) == dict.fromkeys(["book", "booked"], "book*")


def test_a_list_has_one_theme_and_counts_what_the_miner_counted():
    mined = corpus()
    (fear,) = fear_lists(mined)
    entries = parse(fear.definition, SCHEMA.readable).tree.texts
    assert {"worr*", "frightful", "scared"} <= set(entries)
    assert not any(sum(word in found.definition for word in UNRELATED) > 1 for found in mine_word_lists(mined))
    values = parse('count(text, "worr*")', SCHEMA.readable).evaluate(Rows(mined.brief.views[0]), {})
    assert values.tolist() == mined.counts[:, mined.terms.tolist().index("worr*")].toarray().ravel().tolist()


def test_an_active_list_is_not_offered_again_as_a_share():
    (fear,) = fear_lists(corpus())
    other = fear.model_copy(update={"definition": "share(" + fear.definition.partition("(")[2]})
    assert not fear_lists(corpus([admit(other, SCHEMA, None, 10)[0].model_copy(update={"status": "active"})]))


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("shrugged", ["posture"]),
        ("galaxies", ["outer-space"]),
        ("hoping", ["wanting"]),
        ("hopping", ["movement"]),
        ("news", ["media"]),
        ("squirrel", ["animal"]),
        ("correctly", []),
    ],
)
def test_a_word_has_the_theme_that_lists_a_form_of_it_or_else_one_that_is_near(word, expected):
    assert [name for name, (belongs,) in Meanings([word], "en").by_theme().items() if belongs] == expected


@pytest.mark.parametrize(("everywhere", "offered"), [(" of", False), ("", True)])
def test_a_small_word_is_offered_alone_only_if_being_there_at_all_decides(everywhere, offered):
    rng, target = random.Random(0), np.arange(300) % 2
    texts = [" ".join(rng.choices(FILLER, k=8)) + everywhere + " zebra of" * int(yes) for yes in target]
    brief = Brief(SCHEMA, [pd.DataFrame({"text": texts})], target, target[:, None] - 0.5, [])
    alone = [found.name for found in mine_word_lists(Corpus(brief, "text")) if found.name.startswith("uses of")]
    assert 'uses of "zebra"' in alone
    assert any('of"' in name for name in alone) == offered


def test_no_freely_written_sentence_becomes_a_statement():
    rng, target = random.Random(0), np.arange(300) % 2
    texts = [
        " ".join(["They", *rng.sample(FILLER, 3), *(["worry", "panic"] if yes else rng.sample(FILLER, 2))]) + "."
        for yes in target
    ]
    brief = Brief(SCHEMA, [pd.DataFrame({"text": texts})], target, target[:, None] - 0.5, [], limit=60)
    found = {proposal.definition for proposal in mine_statements(Corpus(brief, "text"), ["text"])}
    assert found and not found & set(texts)


def test_a_word_with_vowel_marks_is_a_word_like_any_other():
    assert is_content("वापसी") and not is_content("वापसी2")
    assert TAG.findall("मुझे वापसी चाहिए") == ["मुझे", "वापसी", "चाहिए"]


def test_a_telling_japanese_character_is_given_with_the_rest_of_its_word():
    rng, target = random.Random(0), np.arange(200) % 2
    common = ["注文", "商品", "配送", "今日", "確認", "連絡"]
    texts = [rng.choice(common) + ("キャンセル" if yes else rng.choice(common)) + rng.choice(common) for yes in target]
    mined = Corpus(Brief(SCHEMA, [pd.DataFrame({"text": texts})], target, target[:, None] - 0.5, []), "text")
    assert {mined.completed(term) for term in ("キ", "ン セ", "ル")} == {"キャンセル"}
    assert (mined.completed("注"), mined.completed("worr*")) == ("注文", "worr*")


def test_a_word_is_found_inside_unspaced_thai():
    rng = random.Random(0)
    common = ["สินค้า", "วันนี้", "ร้าน", "จัดส่ง", "ขอบคุณ", "ครับ", "สั่งซื้อ", "บริการ"]

    def row(cancels):
        parts = [*rng.choices(common, k=5), "ยกเลิก" if cancels else rng.choice(common)]
        return "".join(rng.sample(parts, len(parts))), "leaves" if cancels else "stays"

    rows = [row(turn % 2) for turn in range(200)]
    target = np.arange(200) % 2
    schema = SCHEMA.model_copy(update={"language": "th"})
    frame = pd.DataFrame(rows, columns=["text", "label"])
    mined = Corpus(Brief(schema, [frame[["text"]]], target, target[:, None] - 0.5, []), "text")
    assert mined.completed(mined.terms[mined.term_strengths[0].argmax()]) == "ยกเลิก"
    make_bank(frame)
    fest.propose_features("bank", expressions=['has(text, "ยกเลิก")'])
    fest.score_features("bank")
    assert fest.fit_tree("bank").finished().validation.value == 1
