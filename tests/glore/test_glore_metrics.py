import numpy as np
import pytest

from fest_engine.errors import InputError
from fest_engine.glore import generate_glore, score_glore

SAMPLES = generate_glore("and", n=120)
H1, H2 = SAMPLES.traits.to_numpy().T
LABELS = SAMPLES.frame["label"].tolist()
TELEPATHIC, WARM = "The species is telepathic.", "The species is warm-blooded."


def score(features, predictions=LABELS):
    return score_glore(list(features), np.column_stack(list(features.values())), predictions, SAMPLES)


def test_the_true_traits_score_perfectly_in_any_order():
    scores = score({WARM: H2, TELEPATHIC: H1})
    assert scores.accuracy == 1
    assert scores.best_cosine == pytest.approx(1, abs=0.01)
    for recovery in (scores.by_embedding, scores.by_agreement):
        assert (recovery.iou, recovery.logical_consistency) == (1, 1)
        assert recovery.matches == {"h1": TELEPATHIC, "h2": WARM}


def test_only_agreement_sees_through_an_opposite_statement():
    scores = score({TELEPATHIC: H1, "The species is cold-blooded.": ~H2})
    assert scores.by_agreement.logical_consistency == 1
    assert scores.by_embedding.iou == 1
    assert scores.by_embedding.logical_consistency < 0.5


def test_a_missing_trait_lowers_iou_and_zeroes_consistency():
    scores = score({TELEPATHIC: H1, "The text mentions a galaxy.": np.ones(120, dtype=bool)})
    for recovery in (scores.by_embedding, scores.by_agreement):
        assert (recovery.iou, recovery.logical_consistency) == (1 / 3, 0)
    assert scores.by_agreement.matches == {"h1": TELEPATHIC}


def test_one_feature_never_matches_two_traits():
    assert score({"The species is telepathic and warm-blooded.": H1 & H2}).by_embedding.iou == 0.5


def test_consistency_follows_the_predictions_rather_than_the_labels():
    scores = score({TELEPATHIC: H1, WARM: H2}, ["true"] * 120)
    assert scores.accuracy == scores.by_agreement.logical_consistency == 0.5


def test_a_model_without_features_recovers_nothing():
    scores = score_glore([], np.empty((120, 0)), ["false"] * 120, SAMPLES)
    assert (scores.accuracy, scores.best_cosine, scores.by_embedding.iou, scores.by_agreement.iou) == (0.5, 0, 0, 0)


@pytest.mark.parametrize(
    ("values", "predictions", "cause"),
    [(H1[:5], LABELS, "shape"), (H1 * 0.7, LABELS, "neither yes nor no"), (H1, ["yes"] * 120, "predictions")],
)
def test_misshapen_input_is_refused(values, predictions, cause):
    with pytest.raises(InputError, match=cause):
        score({TELEPATHIC: values}, predictions)
