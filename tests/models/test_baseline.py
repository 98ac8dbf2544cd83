import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge

from fest_engine.data.schema import Schema
from fest_engine.data.sentences import WORD, words
from fest_engine.models.baseline import tfidf_predictions

SCHEMA = Schema(label="label", target="numeric", columns={"text": "text"})


def guesses(texts, target):
    frame = pd.DataFrame({"text": texts})
    return tfidf_predictions(SCHEMA, [(frame[: len(target)], target)], frame[len(target) :], balanced=False)


@pytest.mark.parametrize("seed", range(3))
def test_it_is_scikit_learns_tfidf_fitted_on_the_known_rows_alone(seed):
    rng = np.random.default_rng(seed)
    texts = [" ".join(f"w{word}" for word in rng.integers(40, size=rng.integers(12))) for _ in range(90)]
    target, theirs = rng.normal(size=60), TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    expected = Ridge().fit(theirs.fit_transform(texts[:60]), target).predict(theirs.transform(texts[60:]))
    assert guesses(texts, target) == pytest.approx(expected, abs=1e-3)


def test_it_reads_chinese():
    rng = np.random.default_rng(0)
    target = rng.integers(2, size=120)
    texts = ["".join(rng.permutation([*"这家店的服务和价格", "坏好"[good]])) for good in target]
    assert np.array_equal(guesses(texts, target[:90]) > 0.5, target[90:])


def test_texts_without_words_have_no_baseline():
    assert guesses(["?!", "", "..."], np.array([0.0, 1.0])) is None


def test_plain_text_has_the_same_words_as_any_other():
    rng = np.random.default_rng(0)
    for text in ("".join(rng.choice([*"aZ9_'' -.\n"], 12)) for _ in range(2000)):
        assert words(text) == WORD.findall(text.lower())
