"""Where a model draws the line between its classes, in words."""

import numpy as np

from fest_engine.models.decision import FAR_OFF
from fest_engine.models.ranges import number, rounded
from fest_engine.models.scorecard import Scorecard
from fest_engine.models.version import Version
from fest_engine.models.wording import Wording

COARSE = " Rows that the rules rate alike are flagged together; more rules can come nearer."


def close_calls(version: Version) -> dict[int, str]:
    """By place, the leaves whose class changed when the validation rows were added; with the class that was scored."""
    if isinstance(version.final.model, Scorecard) or not version.final.data.classes:
        return {}
    final, scored = ([*map(one.outcome, one.rules)] for one in map(Wording, (version.final, version.held_out)))
    return {place: outcome for place, outcome in enumerate(scored) if outcome != final[place]}


def line_remark(version: Version) -> str:
    if not (changed := close_calls(version)):
        return _on_the_line(version)
    rules = ", ".join(f"r{place + 1}" for place in changed)
    remark = f" On training rows alone, {rules} had another outcome, and the validation figures are for that."
    if version.flagging:
        flags = version.final.decide(np.array([rule.value for rule in version.final.model.rules()]))
        share = np.average(flags, weights=[record.validation_rows for record in version.rules])
        remark += f" As they stand, the rules flag {_percent(share)} of those rows."
    return _on_the_line(version) + remark


def _on_the_line(version: Version) -> str:
    """Why a model can name a class that it is less than half sure of, and what its owner's goal has led to."""
    predictor, goal = version.final, version.options.goal
    if predictor.data.target != "binary" or predictor.data.pair or not predictor.features:
        return ""
    wording, threshold = Wording(predictor), predictor.decision.threshold
    if isinstance(predictor.model, Scorecard):
        unsure = threshold < 0.5
    else:
        unsure = any((wording.confidence(rule) or 0) < 0.5 for rule in wording.rules)
    says = f" The model says “{predictor.data.classes[1]}” where that is over {_percent(threshold)} likely"
    if share := goal.recall or goal.flag_rate:
        aim = f"{says}, aiming at a {'recall' if goal.recall else 'flag rate'} of {_percent(share)}."
        missed = goal.flag_rate and version.flagging and goal.excess(version.flagging.flag_rate) > FAR_OFF
        return aim + _reached(version) + COARSE * bool(missed)
    if version.flagging and version.flagging.flag_rate in (0, 1) and version.validation.verdict == "signal":
        always = predictor.data.classes[int(version.flagging.flag_rate)]
        return (
            f" It tells likelier cases from less likely ones, but “{always}” is the best guess for all of them. "
            "To flag some, give fit_tree a target_recall or a flag_rate."
        )
    return f"{says}; target_recall moves this line.{_reached(version)}" if unsure else ""


def _reached(version: Version) -> str:
    if not (found := version.flagging):
        return ""
    if found.flag_rate == 1:
        return " That flags every validation row, which is of no use: aim lower, or add features."
    flagged, recall, precision = map(_percent, (found.flag_rate, found.recall, found.precision))
    alarms = "" if found.false_alarms is None else f", false alarms {_percent(found.false_alarms)} of the other class"
    return f" Of the validation rows, that flags {flagged}: recall {recall}, precision {precision}{alarms}."


def _percent(share: float) -> str:
    """Near 100%, the digits that matter are those of the remainder."""
    return f"{number(100 - float(rounded(100 - 100 * share, 2))) if share > 0.99 else rounded(100 * share, 2)}%"
