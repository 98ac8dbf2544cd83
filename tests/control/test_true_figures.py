"""What is said beside a score has to be true of the model that is in use."""

import numpy as np
import pandas as pd
import pytest

import fest_engine as fest
from fest_engine.data.schema import Schema
from fest_engine.models.metrics import score
from support.control import refit
from support.reviews import make_bank

pytestmark = pytest.mark.usefixtures("quick_fits")
NUMERIC = Schema(label="y", target="numeric", columns={})


def fit(frame, model):
    make_bank(frame, "b")
    fest.propose_features("b", expressions=["x"])
    fest.score_features("b")
    return refit(model=model)


def evaluated(frame, tmp_path):
    frame.to_csv(tmp_path / "new.csv", index=False)
    return fest.evaluate("b", tmp_path / "new.csv").finished()


def two_leaves(split, count, yes_share):
    """Rows with x of 0 are all no."""
    labels = ["yes"] * round(count * yes_share)
    return pd.DataFrame({"x": [1] * count + [0] * count, "label": labels + ["no"] * (2 * count - len(labels))}).assign(
        split=split
    )


def test_a_leaf_that_validation_rows_turned_round_is_named_and_has_not_drifted(tmp_path):
    parts = [two_leaves("train", 200, 0.45), two_leaves("validation", 100, 0.9), two_leaves("test", 20, 0.5)]
    summary = fit(pd.concat(parts), "tree").summary
    assert "r2 had another outcome" in summary and "the rules flag 50%" in summary
    assert "as “no”, right on 10 of 100" in fest.render("b", "rules").decode()
    assert "0 of 2 rules have drifted" in evaluated(two_leaves("", 150, 0.9), tmp_path).summary
    assert "1 is less accurate" in evaluated(two_leaves("", 150, 0.1), tmp_path).summary


def rare(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=2000).round(5)
    return pd.DataFrame({"x": x, "label": np.where(x + rng.normal(size=2000) > 2.2, "yes", "no")})


def test_a_rare_classes_collapse_is_named_and_so_is_a_file_of_one_class(tmp_path):
    fit(rare(0), "scorecard")
    assert "falls short" not in evaluated(rare(1), tmp_path).summary
    lost = evaluated(rare(1).assign(label=rare(2).label), tmp_path)
    assert "falls short" in lost.summary and "look for new rules" in lost.next_step
    assert "the same label" in evaluated(rare(1).query("label == 'yes'"), tmp_path).summary


def test_a_comparison_shows_a_line_that_has_moved():
    fit(rare(0), "scorecard")
    refit(model="scorecard", options=fest.ModelOptions(target_recall=0.95))
    (line,) = fest.get_history("b", compare=[1, 2]).comparison.rules_added
    assert line.startswith("Start at")


def test_a_rare_no_comes_with_the_way_to_catch_it():
    frame = rare(0).replace({"label": {"yes": "no", "no": "yes"}})
    assert "To catch the rare 'no'" in " ".join(fest.create_bank("b", frame, fest.data_options()).notes)


def test_a_long_tailed_number_shows_its_signal_and_noise_shows_none():
    def verdicts(strength):
        for seed in range(20):
            x, other, noise = np.random.default_rng(seed).normal(size=(3, 200))
            target = np.exp(1.2 * (x if strength else other) + 0.6 * noise)
            predicted = np.exp(np.minimum(1.2 * x, 2))
            yield score(NUMERIC, np.ones(1), target, predicted, predicted[:, None]).verdict

    assert ({*verdicts(1)}, {*verdicts(0)}) == ({"signal"}, {"no signal"})
