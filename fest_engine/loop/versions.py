"""From a model fitted on training rows to a version with honest figures."""

from dataclasses import replace

import numpy as np

from fest_engine.bank import Bank
from fest_engine.bank.samples import sample_id
from fest_engine.data.strays import pulled_in
from fest_engine.judging.choice import JudgeChoice
from fest_engine.loop.obeying import ties_may_go_by_length
from fest_engine.loop.rows import WorkingRows
from fest_engine.models.decision import choose_decision, confidence_factor
from fest_engine.models.drift import mean_result, rule_dependence
from fest_engine.models.overrides import keep_directions, overridden
from fest_engine.models.predictor import Predictions, Predictor
from fest_engine.models.problem import LEAST_VARIANCE, Problem, outcomes, row_losses
from fest_engine.models.scorecard import Scorecard
from fest_engine.models.selection import Model
from fest_engine.models.version import Flagging, RuleRecord, Version

EXAMPLES_PER_RULE = 5


def held_out_predictor(bank: Bank, problem: Problem, model: Model, judge: JudgeChoice | None) -> Predictor:
    """For a model that was chosen around the bank's edits."""
    return overridden(plain_predictor(bank, problem, model, judge), bank.edits.overrides())


def plain_predictor(bank: Bank, problem: Problem, model: Model, judge: JudgeChoice | None) -> Predictor:
    model = keep_directions(problem, model)
    scores = model.apply(problem.fetch, len(problem.truth)).scores
    return Predictor(
        data=problem.schema,
        features={feature: problem.features[problem.position[feature]] for feature in model.features},
        model=model,
        decision=choose_decision(problem, scores, bank.options().goal),
        shares=problem.mean.tolist(),
        judge=judge,
        ties_by_length=ties_may_go_by_length(bank),
    )


def validation_losses(rows: WorkingRows, predictor: Predictor) -> np.ndarray:
    """For each validation row: the log loss, or the squared error as a share of the variance."""
    numeric = rows.schema.target == "numeric"
    truth = outcomes(rows.validation_target, rows.schema)
    losses = row_losses(truth, predictor.predict(rows.validation).scores, numeric)
    return losses / max(truth.var(), LEAST_VARIANCE) if numeric else losses


def build_version(
    bank: Bank, rows: WorkingRows, held_out: Predictor, problem: Problem, batch: np.ndarray | None = None
) -> Version:
    """`problem` holds the first training rows; or the published algorithm's `batch`, which is never refitted."""
    predictions = held_out.predict(rows.validation)
    gains = held_out.model.gains(problem)
    samples = rows.train.numbers if batch is None else np.tile(rows.train.numbers[batch], 2)
    return Version(
        final=_refitted(bank, rows, held_out, problem, predictions) if batch is None else held_out,
        held_out=held_out,
        validation=held_out.score(rows.validation_target, predictions, rows.validation.cases),
        flagging=_flagging(rows, predictions),
        validation_losses=validation_losses(rows, held_out).round(4).tolist(),
        rules=_records(rows, held_out, problem, predictions, samples),
        importances={feature: round(gain / (sum(gains.values()) or 1), 4) for feature, gain in gains.items()},
        training_rows=len(problem.truth),
        last_sample=bank.samples.last_number(),
        options=bank.options(),
    )


def _flagging(rows: WorkingRows, checked: Predictions) -> Flagging | None:
    if rows.schema.target != "binary" or rows.schema.pair:
        return None
    positive, flagged = rows.validation_target == 1, checked.predicted == 1
    recall, precision = ((positive & flagged).sum() / max(1, among.sum()) for among in (positive, flagged))
    false_alarms = (flagged & ~positive).sum() / max(1, (~positive).sum())
    return Flagging(recall=recall, precision=precision, flag_rate=flagged.mean(), false_alarms=false_alarms)


def _refitted(bank: Bank, rows: WorkingRows, held_out: Predictor, train: Problem, checked: Predictions) -> Predictor:
    features, truth = list(held_out.features.values()), outcomes(rows.validation_target, rows.schema)
    all_truth = np.vstack([train.truth, truth])
    both = replace(
        train,
        features=features,
        values=np.vstack([train.values[:, [train.position[f.id] for f in features]], rows.validation.known(features)]),
        truth=pulled_in(all_truth) if train.numeric else all_truth,
        cases=None,
        weights=np.concatenate([train.weights, np.ones(len(truth))]),
    )
    model = held_out.model.refit(both)
    if isinstance(model, Scorecard) and isinstance(held_out.model, Scorecard):
        # The refit has already taken in part of what the validation rows show.
        factor = confidence_factor(held_out.model, checked.scores, truth)
        model.point *= factor ** (len(train.truth) / len(both.truth))
    return held_out_predictor(bank, both, model, held_out.judge)


def _records(
    rows: WorkingRows, held_out: Predictor, problem: Problem, checked: Predictions, samples: np.ndarray
) -> list[RuleRecord]:
    model, target = held_out.model, rows.validation_target
    fired = model.apply(problem.fetch, len(problem.truth)).fired
    results = np.abs(target - checked.predicted) if problem.numeric else target == checked.predicted
    # Each feature of a scorecard has a column of `fired` for its rules. A tree has one for all.
    sizes = [len(term.points) for term in model.terms] if isinstance(model, Scorecard) else [len(model.rules())]
    records = []
    for rule, column in enumerate(np.repeat(np.arange(len(sizes)), sizes)):
        trained, met = np.flatnonzero(fired[:, column] == rule), checked.fired[:, column] == rule
        records.append(
            RuleRecord(
                training_rows=len(trained),
                validation_rows=int(met.sum()),
                validation_result=mean_result(results[met]),
                rows_per_observation=round(rule_dependence(met, results, rows.validation.cases), 2),
                examples=[sample_id(samples[row]) for row in trained[:EXAMPLES_PER_RULE]],
            )
        )
    return records
