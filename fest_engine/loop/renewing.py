"""What was learned or turned down before the rows, the edits or the judge changed is looked at again."""

from collections.abc import Callable

from fest_engine.bank import Bank
from fest_engine.features.expressions import parse
from fest_engine.features.feature import RELEARNED, Feature
from fest_engine.loop.run import Run

CHANGES = ("added data", "edited", "undone", "rolled back")
UPSETTING = ("ban", "label")
LATEST_CHANGES = 100


def beaten_under_other_terms(bank: Bank) -> set[str]:
    """The features that may have lost only to a banned one, on fewer rows or on wrong labels."""
    latest = bank.history.latest(CHANGES, LATEST_CHANGES)
    if not (changes := [one for one in latest if one.action != "edited" or one.detail["edit"]["kind"] in UPSETTING]):
        return set()
    settled = bank.history.features_since(changes[0].id)
    return _free_to_return(bank, lambda feature: feature.id not in settled)


def beaten_under_another_judge(run: Run) -> set[str]:
    """The statements that may have lost only for its answers."""
    raced = reversed(run.bank.history.latest(("kept", "dropped", "merged"), -1))
    judges = {event.feature: event.detail["judge"] for event in raced if "judge" in event.detail}
    stale = {feature for feature, judge in judges.items() if judge != run.judge.identity}
    return _free_to_return(run.bank, lambda feature: feature.id in stale) if stale else set()


def _free_to_return(bank: Bank, wanted: Callable[[Feature], bool]) -> set[str]:
    replaced = {old for edit in bank.edits.in_force() for old in edit.replacements}
    merges = bank.history.events(action="merged")
    replaced |= {merge.feature for merge in merges if merge.feature and merge.detail.get("into") in replaced}
    bans, out = bank.edits.bans(), filter(wanted, bank.features.having("dropped", "merged"))
    return {feature.id for feature in out if feature.id not in replaced and not bans.broken_by(feature, bank.schema)}


def callers_own(bank: Bank, beaten: set[str]) -> list[Feature]:
    """Those of them that the search turned down. No proposer would think of them again."""
    proposed = bank.history.events(action="proposed") if beaten else []
    own = [event.feature for event in proposed if event.actor == "caller" and event.feature in beaten]
    return [bank.features.get(one) for one in own if bank.history.events(feature=one, last=1)[0].actor == "fest"]


def try_again(bank: Bank, beaten: set[str], proposed: list[Feature]) -> None:
    with bank.db.writing():
        for feature in {feature.id: feature for feature in proposed}.values():
            if feature.id in beaten:
                bank.features.move(feature, "candidate", "fest", "the rows, the edits or the judge have changed")
            elif _may_have_lacked_time(bank, feature):
                bank.features.move(feature, "candidate", "fest", "proposed again")


def _may_have_lacked_time(bank: Bank, feature: Feature) -> bool:
    """Whether it is a statement that an earlier job dropped."""
    if (feature.kind, feature.status) != ("judged", "dropped"):
        return False
    (dropped,) = bank.history.events(feature=feature.id, last=1)
    return any(ended.id > dropped.id for ended in bank.history.events(action="job", last=1))


def relearn(run: Run) -> None:
    """Take added rows into group statistics. Earlier versions keep their own copies."""
    bank, rows = run.bank, run.bank.samples.last_number()
    if not bank.history.events(action="added data", last=1):
        return
    in_use = current.final.features if (current := bank.current()) else {}
    # A rule that was set has its cuts on the values of its own time.
    held = {feature for override in bank.edits.overrides() for feature in override.features} & in_use.keys()
    for feature in bank.features.having("active", "candidate"):
        if feature.id in held:
            bank.features.set_state(feature.id, in_use[feature.id].state)
        elif feature.kind != "judged" and feature.state and feature.state.get(RELEARNED) != rows:
            state = parse(feature.definition, bank.schema.readable).fit(run.rows.train.rows[0])
            bank.features.set_state(feature.id, state | {RELEARNED: rows})
