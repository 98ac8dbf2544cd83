import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.metrics import accuracy_score, f1_score, r2_score

from fest_engine.models.comparison import ScoreChange
from fest_engine.models.cuts import plain_cut
from fest_engine.models.decision import Goal, choose_decision
from fest_engine.models.levels import Levels
from fest_engine.models.metrics import measure, resampled, score
from fest_engine.models.predictor import Predictor
from fest_engine.models.ranking import rank
from fest_engine.models.scorecard import Term
from fest_engine.models.scorecard_fitting import fit_scorecards
from fest_engine.models.selection import choose_model
from fest_engine.models.tree_fitting import fit_pair_trees, fit_trees
from fest_engine.models.wording import Wording
from support.problems import make_problem, scores_of


def xor_among_100(seed):
    rng = np.random.default_rng(seed)
    truth = rng.random((400, 100)) < 0.5
    graded = expit(np.where(truth, 3, -3) + rng.normal(size=truth.shape) * 0.7)
    return make_problem(graded, truth[:, 17] ^ truth[:, 71], judged=True)


@pytest.mark.parametrize("seed", range(3))
def test_a_tree_finds_xor_among_100_candidates_and_credits_both_halves(seed):
    problem = xor_among_100(seed)
    (tree,) = fit_trees(problem, [5])
    assert sorted(tree.features) == ["f17", "f71"]
    assert ((scores_of(tree, problem) > 0.5) == problem.truth).all()
    gains = tree.gains(problem)
    assert min(gains.values()) > 0.3 * sum(gains.values())


@pytest.mark.parametrize(("repeated", "cut"), [(1, 0.0071), (200, 0.007083)])
def test_a_trees_cut_on_a_chance_is_short_unless_many_rows_hang_on_its_digits(repeated, cut):
    chances = np.concatenate([np.repeat([0.007082, 0.007084], repeated), np.linspace(0.001, 0.013, 300)])
    (tree,) = fit_trees(make_problem(chances[:, None], chances > 0.007083, judged=True), [5])
    assert tree.root.cut == cut


def test_a_race_keeps_both_halves_of_xor():
    problem = xor_among_100(0).take(np.arange(64))
    best = rank(problem, 100, np.full((64, 1), 0.5), 2)
    assert {(entry.position, entry.partner) for entry in best} == {(17, 71), (71, 17)}


def test_a_race_for_a_number_sees_no_pairs_in_noise():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(200, 80))
    problem = make_problem(expit(values), values[:, 0] + rng.normal(size=200), kind="numeric", judged=True)
    ranked = rank(problem, 20, np.tile(problem.mean, (200, 1)), 10)
    assert ranked[0].position == 0
    assert not [entry for entry in ranked if entry.gain > 2.4 and entry.partner is not None]


def test_running_sums_cover_each_value_that_the_rows_have():
    levels = Levels(np.array([[3.0, 1], [9, 0], [-1, 1], [3, 1]]))
    features, values, sums = levels.running_sums(np.array([0, 2, 3]), np.array([1.0, 10, 100]))
    assert list(zip(features, values, sums, strict=True)) == [(0, -1, 10), (0, 3, 111), (1, 1, 111)]


def test_neighbouring_bands_with_the_same_points_are_one_rule():
    term = Term(feature="f", cuts=[1, 2, 3], unknown_band=2, shapes=[[0, 1, 3, 5]], points=[[0], [2], [2], [4]])
    assert term.simplified() == Term(
        feature="f", cuts=[1, 3], unknown_band=1, shapes=[[0, 2, 5]], points=[[0], [2], [4]]
    )


@settings(max_examples=15)
@given(
    st.integers(0, 10**6), st.sampled_from(["binary", "multiclass", "numeric"]), st.integers(1, 5), st.integers(2, 9)
)
def test_models_keep_to_their_limits_and_every_row_meets_its_rule(seed, kind, features, leaves):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(150, 8)).round(1)
    total = values @ rng.normal(size=8)
    target = {"binary": total > 0, "multiclass": np.digitize(total, [-1, 1]), "numeric": total}[kind]
    values[rng.random(values.shape) < 0.05] = np.nan
    problem = make_problem(values, target, kind=kind, features=features, leaves=leaves)
    (tree,), (card,) = fit_trees(problem, [1]), fit_scorecards(problem, [1])
    assert len(tree.rules()) <= leaves
    for model in (tree, card):
        assert len(model.features) <= features
        rules = model.rules()
        for row, fired in enumerate(model.apply(problem.fetch, 150).fired):
            for feature, above, at_most in (need for place in fired for need in rules[place].conditions):
                value = values[row, problem.position[feature]]
                assert np.isnan(value) or above < value <= at_most


@settings(max_examples=15)
@given(st.integers(0, 10**6))
def test_swapping_a_pair_swaps_the_probability(seed):
    rng = np.random.default_rng(seed)
    differences = rng.poisson(2, (120, 5)) - rng.poisson(2, (120, 5))
    target = differences @ [1, -0.6, 0.3, 0, 0] + rng.normal(size=120) > 0
    problem, swapped = (make_problem(sign * differences, target, pair=True) for sign in (1, -1))
    for model in (*fit_pair_trees(problem, [1]), *fit_scorecards(problem, [1])):
        assert model.features
        assert scores_of(model, problem) + scores_of(model, swapped) == pytest.approx(1)


def test_a_scorecard_adds_up_many_weak_cues_with_calibrated_confidence():
    rng = np.random.default_rng(1)
    values = rng.normal(size=(5000, 14))
    problem = make_problem(values, rng.random(5000) < expit(values[:, :8].sum(1) * 0.6))
    train, unseen = problem.take(np.arange(800)), problem.take(np.arange(800, 5000))
    card, tree = (scores_of(choose_model(train, kind, 0).model, unseen) for kind in ("scorecard", "tree"))
    right = (card > 0.5) == unseen.truth
    assert right.mean() > ((tree > 0.5) == unseen.truth).mean() + 0.04
    assert np.maximum(card, 1 - card).mean() == pytest.approx(right.mean(), abs=0.04)


def test_on_few_rows_a_scorecard_averages_noisy_look_alikes():
    rng = np.random.default_rng(4)
    trait = rng.normal(size=(4200, 1))
    values = np.hstack([trait + 1.5 * rng.normal(size=(4200, 10)), rng.normal(size=(4200, 30))])
    problem = make_problem(values, rng.random(4200) < expit(2 * trait[:, 0]))
    train, unseen = problem.take(np.arange(200)), problem.take(np.arange(200, 4200))
    chosen, (sparse,) = choose_model(train, "scorecard", 0).model, fit_scorecards(train, [2])
    assert sum(problem.position[feature] < 10 for feature in chosen.features) >= 7
    right = [((scores_of(card, unseen) > 0.5) == unseen.truth).mean() for card in (chosen, sparse)]
    assert right[0] > right[1] + 0.01


def test_beside_strong_cues_a_scorecard_takes_little_of_what_luck_picked():
    taken = 0
    for seed in range(5):
        rng = np.random.default_rng(seed)
        strong, noise = rng.normal(size=(700, 3)), rng.normal(size=(700, 150))
        target = rng.random(700) < expit(strong.sum(1))
        luckiest = np.argsort(-np.abs((target - expit(strong.sum(1))) @ noise))[:9]
        card = choose_model(make_problem(np.hstack([strong, noise[:, luckiest]]), target), "scorecard", 0).model
        assert set(card.features) >= {"f0", "f1", "f2"}
        taken += len(card.features) - 3
    assert taken <= 12  # Of 45. Cross-validation alone takes most of them.


@pytest.mark.parametrize("seed", range(3))
def test_a_statement_that_explains_most_of_a_number_gets_one_fine_steady_rise(seed):
    rng = np.random.default_rng(seed)
    odds = rng.laplace(size=2000) * 2
    problem = make_problem(expit(odds)[:, None], odds + 1.5 * rng.normal(size=2000), kind="numeric", judged=True)
    (term,) = choose_model(problem, "scorecard", 0).model.terms
    assert len(term.points) == 7 and (np.diff(np.ravel(term.points)) > 0).all()


@pytest.mark.parametrize("kind", ["tree", "scorecard"])
def test_many_rows_need_no_folds_to_tell_a_cue_from_noise(kind):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(9000, 12))
    chosen = choose_model(make_problem(values, rng.random(9000) < expit(0.3 * values[:, 4])), kind, 0)
    assert (chosen.model.features, chosen.stability) == (["f4"], {})


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.sampled_from(["accuracy", "f1", "macro_f1", "r2"]), st.integers(8, 40))
def test_metrics_agree_with_scikit_learn_on_the_rows_and_on_a_resample(seed, metric, count):
    target, predicted = np.random.default_rng(seed).integers(2 if metric == "f1" else 6, size=(2, count)).astype(float)
    target, predicted = (side + 1e9 * (metric == "r2") for side in (target, predicted))
    reference = {
        "accuracy": accuracy_score,
        "f1": lambda truth, said: f1_score(truth, said, zero_division=0),
        "macro_f1": lambda truth, said: f1_score(truth, said, labels=np.unique(truth), average="macro"),
        "r2": r2_score,
    }[metric]
    rows = np.random.default_rng(0).integers(count, size=count)
    assert measure(metric, target, predicted) == pytest.approx(reference(target, predicted))
    assert resampled(metric, target, predicted)[0] == pytest.approx(reference(target[rows], predicted[rows]), abs=1e-5)


def test_many_rows_are_resampled_in_parts_that_differ():
    target, noise = np.random.default_rng(0).normal(size=(2, 30_000))
    scores = resampled("r2", target, target + 0.5 * noise)
    assert len(set(scores)) == 400
    assert scores.mean() == pytest.approx(0.75, abs=0.01)


def test_the_interval_of_r2_allows_for_a_long_tail():
    def drawn(seed, count):
        cause, noise = np.random.default_rng(seed).normal(size=(2, count))
        return np.exp(1.2 * cause + 0.8 * noise), np.exp(1.2 * cause.clip(-1.5, 1.5) + 0.32)

    def lowest(target, predicted):
        schema = make_problem(target[:, None], target, kind="numeric").schema
        return score(schema, target[:1], target, predicted, predicted[:, None]).low

    truth = measure("r2", *drawn(0, 2_000_000))
    # Resampling alone overstates it in over half of these.
    assert sum(lowest(*drawn(seed, 200)) > truth for seed in range(1, 61)) < 22
    cause, noise = np.random.default_rng(0).normal(size=(2, 200))
    assert lowest(cause + noise, cause) > measure("r2", cause + noise, cause) - 0.12


def test_a_goal_sets_the_recall_or_the_flag_rate():
    rng = np.random.default_rng(2)
    chances = rng.beta(1, 9, (4000, 1))
    problem = make_problem(chances, rng.random(4000) < chances[:, 0])
    caught = choose_decision(problem, chances, Goal(recall=0.9)).decide(chances)
    assert caught[problem.truth[:, 0] == 1].mean() == pytest.approx(0.9, abs=0.01)
    assert choose_decision(problem, chances, Goal(flag_rate=0.05)).decide(chances).mean() == pytest.approx(
        0.05, abs=0.01
    )


@pytest.mark.parametrize(("rows", "verdict"), [(300, "no signal"), (20, "too few rows to tell")])
def test_guessing_is_not_called_a_signal(rows, verdict):
    rng = np.random.default_rng(3)
    target, chances = rng.integers(2, size=rows), rng.random((rows, 1))
    found = score(make_problem(chances, target).schema, np.array([0.5]), target, chances[:, 0] > 0.5, chances)
    assert found.verdict == verdict
    assert found.low < found.baseline


@given(st.floats(-1e12, 1e12), st.floats(-1e12, 1e12))
def test_a_cut_separates_its_neighbours(first, second):
    low, high = sorted((first, second))
    assert low == high or low <= plain_cut(low, high, False) < high


def test_a_few_hits_on_a_rare_class_are_not_called_certain():
    target = np.arange(45) < 6
    found = score(make_problem(target[:, None], target).schema, np.array([0.1]), target, target, target[:, None] * 1.0)
    assert (found.metric, found.value) == ("f1", 1)
    assert found.low == pytest.approx(0.76, abs=0.01)


def test_a_signal_that_the_score_itself_does_not_show_says_so():
    target = np.arange(100) < 40
    chances = np.where(target, 0.49, 0.2)[:, None]
    found = score(make_problem(chances, target).schema, np.array([0.4]), target, chances[:, 0] > 0.5, chances)
    assert (found.value, found.verdict) == (found.baseline, "signal")
    assert "could be chance" in str(found)


def test_a_few_changed_rows_are_not_called_a_real_cost():
    figures = {"metric": "accuracy", "before": 0.7, "after": 0.6, "low": -0.2, "high": -0.02, "baseline": 0.5}
    few = str(ScoreChange(**figures, rows=50, predictions_changed=5))
    assert "too few to tell" in few and "interval" not in few
    assert "a real cost" in str(ScoreChange(**figures, rows=60, predictions_changed=6))


@pytest.mark.parametrize(("errors", "chosen"), [(0.06, "f1"), (0.25, "f0")])
def test_a_step_where_the_judge_is_sure_has_to_be_clearly_best(errors, chosen):
    rng = np.random.default_rng(0)
    target = np.arange(1000) % 2 == 1
    faint = np.where(target ^ (np.arange(1000) < 40), rng.uniform(-6, 9, 1000), rng.uniform(-9, -6, 1000))
    plain = np.where(target ^ (np.arange(1000) >= 1000 * (1 - errors)), 3, -3)
    (card,) = fit_scorecards(make_problem(expit(np.column_stack([faint, plain])), target, judged=True, features=1), [4])
    assert card.features == [chosen]


@pytest.mark.parametrize(
    ("second", "changes", "count"),
    [
        ("The writer feels sad.", {}, 1),
        ("The writer is sad. | rather than: The writer is glad.", {}, 1),
        ("The writer is tired.", {}, 2),
        ("The writer feels sad.", {"columns": ["b"]}, 2),
    ],
)
def test_a_scorecard_does_not_say_one_thing_twice(second, changes, count):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(400, 2))
    problem = make_problem(expit(3 * values), values.sum(1) > 0, judged=True)
    problem.features[0] = problem.features[0].model_copy(update={"definition": "The writer is sad."})
    problem.features[1] = problem.features[1].model_copy(update={"definition": second, **changes})
    assert len(fit_scorecards(problem, [4])[0].features) == count
    problem.features[:] = [feature.model_copy(update={"pinned": True}) for feature in problem.features]
    assert len(fit_scorecards(problem, [4])[0].features) == 2


@pytest.mark.parametrize(("other", "used"), [('"i", "me", "mine"', 1), ('"i", "we", "us"', 2), ('"i"', 2)])
def test_a_scorecard_holds_one_of_two_lists_of_mostly_the_same_words(other, used):
    rng = np.random.default_rng(0)
    values = rng.poisson(2, (600, 2))
    problem = make_problem(values, values.sum(1) + rng.normal(size=600) > 4)
    problem.features[0].definition = 'count(text, "i", "me", "my", "myself")'
    problem.features[1].definition = f"share(text, {other})"
    assert len(choose_model(problem, "scorecard", 0).model.features) == used


@pytest.mark.parametrize("judged", [True, False])
def test_a_scorecard_says_what_a_faint_chance_means_where_it_gives_points_for_one(judged):
    rng = np.random.default_rng(0)
    odds = rng.normal(-5, 2, (400, 1))
    problem = make_problem(expit(odds), odds[:, 0] + rng.normal(size=400) > -5, judged=judged)
    card = choose_model(problem, "scorecard", 0).model
    decision = choose_decision(problem, scores_of(card, problem), Goal())
    features = {"f0": problem.features[0]}
    predictor = Predictor(data=problem.schema, features=features, model=card, decision=decision, shares=[0.5])
    assert ("low ratings tell samples apart" in Wording(predictor).how_to_add_up()) == judged
