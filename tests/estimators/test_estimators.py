import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from fest_engine.estimators import FestClassifier, FestRegressor, FestTransformer, NoSignalWarning
from support.reviews import PRAISE, count_of, reviews
from support.scripted_server import ScriptedServer
from support.serving import RULE, boxes

ESTIMATORS = (FestClassifier, FestRegressor, FestTransformer)


def test_a_rare_zero_is_looked_for_like_a_rare_one(quick_fits):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 1))
    rare = X[:, 0] + rng.normal(size=1500) > 2.2
    flagged = [FestClassifier(search=False).fit(X, y.astype(int)).predict(X) for y in (rare, ~rare)]
    assert (flagged[0] == 1 - flagged[1]).all() and flagged[0][rare].mean() > 0.4


def test_a_pipeline_runs_although_no_feature_is_found(quick_fits):
    pipeline = make_pipeline(FestTransformer(search=False), LogisticRegression())
    with pytest.warns(NoSignalWarning):
        assert pipeline.fit(np.ones((60, 1)), [0, 1] * 30).score(np.ones((60, 1)), [0, 1] * 30) == 0.5


# The checks fit some 300 times, mostly on noise, so they skip the search.
@pytest.mark.filterwarnings("ignore::fest_engine.estimators.NoSignalWarning")
@parametrize_with_checks([estimator(search=False, model="tree") for estimator in ESTIMATORS])
def test_scikit_learns_own_check_passes(estimator, check, quick_fits):
    check(estimator)


def test_the_search_finds_a_formula_in_a_frame_and_leaves_no_bank(home):
    train, new = boxes(300), boxes(200, seed=1)
    classifier = FestClassifier().fit(train[["width", "height"]], train["size"])
    assert classifier.score(new[["width", "height"]], new["size"]) > 0.95
    assert "formula" in [feature.kind for feature in classifier.report_.features]
    assert not home.exists()


def test_lists_of_texts_work_in_cross_validation_and_in_a_pipeline():
    frame, given = reviews(120), {"expressions": [count_of(PRAISE)], "search": False}
    texts, labels = frame.text.tolist(), frame.label.tolist()
    assert cross_val_score(FestClassifier(**given), texts, labels, cv=3, scoring="roc_auc").tolist() == [1, 1, 1]
    pipeline = make_pipeline(FestTransformer(**given).set_output(transform="pandas"), LogisticRegression())
    assert pipeline.fit(frame.text, labels).predict(["A great room.", "A poor room."]).tolist() == ["good", "bad"]
    assert "excellent" in pipeline[-1].feature_names_in_[0]


def test_a_judged_model_survives_pickling_without_its_samples_or_its_key(monkeypatch):
    frame = reviews(60)
    with ScriptedServer(answer=lambda text, _: any(word in text.lower() for word in PRAISE)) as judge:
        for name, value in judge.environment().items():
            monkeypatch.setenv(name, value)
        fitted = FestClassifier(statements=["It praises something."], search=False).fit(
            frame[["text"]], frame.label == "good"
        )
        assert fitted.predict(["Perfect."]).tolist() == [True]
        saved = pickle.dumps(fitted)
        assert pickle.loads(saved).predict(["Awful.", "Great."]).tolist() == [False, True]
    assert not any(secret.encode() in saved for secret in [*frame.text, judge.environment()["OPENAI_API_KEY"]])


def test_a_regressor_reads_categories_and_missing_values_whatever_the_index():
    frame = boxes(300).drop(columns="size").set_axis(np.arange(300)[::-1] * 2)
    frame["floor"] = pd.Categorical(np.resize([1, 2], 300))
    price = (frame.width * frame.height + 50 * (frame.floor == 2)).rename("price")
    frame.iloc[::50, 0] = np.nan
    regressor = FestRegressor(expressions=[RULE, 'floor == "2"'], search=False).fit(frame, price)
    assert regressor.score(frame, price) > 0.9


def test_noise_gives_a_warning_and_a_model_that_still_predicts():
    rng = np.random.default_rng(0)
    with pytest.warns(NoSignalWarning):
        classifier = FestClassifier(search=False).fit(rng.random((200, 2)), rng.integers(2, size=200))
    assert classifier.predict_proba(rng.random((3, 2))).sum(1) == pytest.approx(1)


@pytest.mark.parametrize(
    ("options", "labels", "message"),
    [
        ({}, ["Spam", "spam", "ham"], "more than case"),
        ({"expressions": ["depth * 2"]}, ["a", "b"], "depth"),
        ({"statements": "It is large."}, ["a", "b"], "lists of strings"),
        ({"model": "forest"}, ["a", "b"], "forest"),
    ],
)
def test_wrong_input_is_a_value_error(options, labels, message):
    with pytest.raises(ValueError, match=message):
        FestClassifier(**options).fit(boxes(30)[["width", "height"]], np.resize(labels, 30))


def test_a_wide_table_is_fitted_without_a_search(quick_fits):
    values = np.random.default_rng(0).normal(size=(200, 230))
    assert FestClassifier(search=False).fit(values, values[:, -1] > 0).score(values, values[:, -1] > 0) > 0.9


def test_without_a_search_only_the_given_features_are_used(quick_fits):
    frame = pd.DataFrame(np.random.default_rng(0).random((120, 2)), columns=["self", "noise"])
    given = {"search": False, "model": "tree", "max_minutes": np.int64(1)}
    assert FestClassifier(**given).fit(frame, frame.self > 0.5).score(frame, frame.self > 0.5) > 0.9
    with pytest.warns(NoSignalWarning):
        fitted = FestClassifier(expressions=["noise"], **given).fit(frame, frame.self > 0.5)
    assert "self" not in [feature.definition for feature in fitted.report_.features]
