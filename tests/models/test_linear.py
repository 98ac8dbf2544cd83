import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from fest_engine.models.linear import fit_linear
from support.problems import make_problem


def noisy_classes(classes, **options):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(400, 4))
    target = (values @ rng.normal(size=(4, classes)) + rng.gumbel(size=(400, classes))).argmax(1)
    problem = make_problem(values, target, kind="binary" if classes == 2 else "multiclass", **options)
    problem.weights = rng.uniform(0.5, 1.5, 400)
    return problem, target


@pytest.mark.parametrize(("classes", "pair"), [(2, False), (2, True), (4, False), (9, False)])
def test_a_logistic_fit_agrees_with_scikit_learn_from_any_start(classes, pair):
    problem, target = noisy_classes(classes, pair=pair)
    reference = LogisticRegression(C=0.5, fit_intercept=not pair, tol=1e-8).fit(problem.values, target, problem.weights)
    columns = problem.values.T
    near = fit_linear(problem, columns[:2])
    for start in (None, near, near._replace(weights=-20 * near.weights)):
        weights, intercept = fit_linear(problem, columns, 2.0, start)
        assert weights == pytest.approx(reference.coef_.T, abs=0.05)
        assert intercept == pytest.approx(reference.intercept_, abs=0.05)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_fit_stays_finite_when_a_class_is_absent(classes):
    problem, target = noisy_classes(classes)
    problem, fitted = problem.take(np.flatnonzero(target)), None
    for _ in range(30):
        fitted = fit_linear(problem, problem.values.T.astype(np.float32), start=fitted)
    assert max(np.abs(part).max() for part in fitted) < 20
