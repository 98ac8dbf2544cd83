import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge

from fest_engine.data.schema import Schema
from fest_engine.models.tfidf import tfidf, tfidf_predictions

SCHEMA = Schema(label="y", target="numeric", classes=[], columns={"text": "text"})


def vectoriser():
    return TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)


def test_texts_are_as_alike_as_scikit_learn_finds_them():
    known = ["It's a well-known CAFÉ, a café!", "", "x ?", "known\u00a0café\twell known", "ΟΔΟΣ 東京 it_is 42 42"]
    texts = np.array([*known, "οδος 東京 unseen well known", "unseen"], object)
    ours, theirs = tfidf(texts, len(known)), vectoriser().fit(known).transform(texts)
    assert ours.shape == theirs.shape
    assert (ours @ ours.T).toarray() == pytest.approx((theirs @ theirs.T).toarray())


def test_merging_the_terms_of_one_row_changes_no_prediction():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"text": [" ".join(f"w{word}" for word in rng.integers(60, size=8)) for _ in range(80)]})
    target, words = rng.normal(size=60), vectoriser().fit(frame.text[:60])
    expected = Ridge().fit(words.transform(frame.text[:60]), target).predict(words.transform(frame.text[60:]))
    found = tfidf_predictions(SCHEMA, [(frame[:60], target)], frame[60:], balanced=False)
    assert found == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("unseen", ["some words", ""])
def test_texts_without_words_have_no_baseline(unseen):
    known = [(pd.DataFrame({"text": ["?", "a"]}), np.arange(2.0))]
    assert tfidf_predictions(SCHEMA, known, pd.DataFrame({"text": [unseen]}), balanced=False) is None
