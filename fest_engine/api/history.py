"""Who did what and why: the bank's story, the life of one feature, and two versions compared."""

from collections.abc import Sequence

from pydantic import BaseModel

from fest_engine.api.editing import edits_in_force
from fest_engine.api.examples import stored_answers
from fest_engine.api.reports import FeatureReport, rule_reports
from fest_engine.api.search_tree import search_tree_markdown
from fest_engine.bank import Bank, open_bank
from fest_engine.bank.history import Event
from fest_engine.bank.jobs import Cost
from fest_engine.editing.drafting import named
from fest_engine.errors import InputError
from fest_engine.loop.rows import WorkingRows
from fest_engine.models.comparison import score_change
from fest_engine.models.metrics import METRIC_NAMES, Score
from fest_engine.models.version import Version
from fest_engine.models.wording import Wording
from fest_engine.shortening import shorten

EVENTS_PER_PAGE = 20
MOST_LISTED = 12
LONGEST_SEARCH_TREE = 12_000
# What happens to single features runs to thousands of events, and is told in each one's own life.
BANK_EVENTS = (
    "created", "added data", "options", "fitted", "round", "edited", "undone", "rolled back", "job", "tested",
    "evaluated", "predicted", "exported",
)  # fmt: skip


class Life(FeatureReport):
    status: str
    pinned: bool
    in_model: bool
    proposed_by: str
    """caller (you or the user), miner (the built-in proposer), llm (the endpoint) or fest."""
    reason: str
    from_samples: list[str]
    parent: str | None
    children: list[str]
    merged_into_it: list[str]
    importance_by_version: dict[int, float]


class Comparison(BaseModel):
    versions: list[str]
    features_added: list[str]
    features_removed: list[str]
    rules_added: list[str]
    rules_removed: list[str]
    edits_added: list[str]
    edits_removed: list[str]
    note: str


class HistoryReport(BaseModel):
    version_in_use: int | None
    versions: list[str]
    edits_in_force: list[str]
    times_test_rows_scored: int
    total_cost: Cost
    events: list[str]
    """The latest first."""
    more_events: bool
    feature: Life | None = None
    comparison: Comparison | None = None
    search_tree: str | None = None
    next_step: str


def get_history(
    bank: str, *, feature: str = "", compare: Sequence[int] = (), search_tree: bool = False, page: int = 1
) -> HistoryReport:
    """`compare` is two versions, or one to compare with the version in use."""
    if not 1 <= page < 10**9 or len(compare) > 2 or bool(feature) + bool(compare) + search_tree > 1:
        raise InputError("Ask for one of a feature, one or two versions to compare, and the search tree; pages from 1.")
    with open_bank(bank) as opened:
        life = _life(opened, feature) if feature else None
        if life:
            events = opened.history.events(feature=life.id)[::-1]
        else:
            events = [] if compare or search_tree else opened.history.latest(BANK_EVENTS, page * EVENTS_PER_PAGE + 1)
        tree = search_tree_markdown(bank) or "This bank has had no search over formulas." if search_tree else None
        return HistoryReport(
            version_in_use=opened.get("version"),
            versions=[_version(event) for event in opened.history.events(action="fitted", last=MOST_LISTED)][::-1],
            edits_in_force=edits_in_force(opened),
            times_test_rows_scored=len(opened.history.events(action="tested")),
            total_cost=_total_cost(opened),
            events=[_told(event) for event in events[(page - 1) * EVENTS_PER_PAGE : page * EVENTS_PER_PAGE]],
            more_events=len(events) > page * EVENTS_PER_PAGE,
            feature=life,
            comparison=_comparison(opened, *[*compare, opened.fitted().number][:2]) if compare else None,
            search_tree=tree and shorten(tree, LONGEST_SEARCH_TREE),
            next_step="Name a feature for its life, or versions to compare. edit_bank undoes an edit or rolls back.",
        )


def _total_cost(bank: Bank) -> Cost:
    costs = [event.detail["cost"] for event in bank.history.events(action="job")]
    known = {name: [cost[name] for cost in costs if cost[name] is not None] for name in Cost.model_fields}
    return Cost(**{name: round(sum(amounts), 4) for name, amounts in known.items() if amounts})


def _score(detail: dict) -> str:
    score = Score(**detail)
    return f"{METRIC_NAMES[score.metric]} {score.value:.3f} ({score.low:.3f} to {score.high:.3f})"


def _version(event: Event) -> str:
    detail = event.detail
    baseline = detail["validation"]["baseline"]
    return f"{detail['version']}: {detail['model']}, validation {_score(detail['validation'])}, baseline {baseline:.3f}"


def _spent(cost: dict) -> str:
    return ", ".join(f"{amount:,.6g} {name}" for name, amount in cost.items() if amount) or "nothing"


def _told(event: Event) -> str:
    detail = event.detail
    match event.action:
        case "created":
            told = f"created the bank from {detail['source']}, with {sum(detail['rows'].values()):,} rows"
        case "fitted":
            told = f"fitted version {_version(event)}" + "; it was not taken into use" * (not detail["in_use"])
        case "round":
            moves = "".join(f", {how} {_some(detail[how])}" for how in ("added", "removed") if detail[how])
            told = (
                f"ended round {detail['round']} with version {detail['version']}{moves}; cost {_spent(detail['cost'])}"
            )
        case "job":
            told = f"{detail['step']} job {detail['status']}; cost {_spent(detail['cost'])}. {detail['error'] or ''}"
        case "tested" | "evaluated":
            told = f"scored version {detail['version']} on {detail['on']}: {_score(detail['score'])}"
        case "edited" | "undone" | "rolled back" | "added data":
            told = detail["summary"] + (f" Reason: {detail['reason']}" if detail.get("reason") else "")
        case _ if event.feature:
            told = f"{event.action} {event.feature}" + (f": {detail['reason']}" if detail.get("reason") else "")
        case _:
            told = f"{event.action}: " + ", ".join(f"{name} {value}" for name, value in detail.items())
    return f"{event.time} {event.actor}: {shorten(told.strip(), 450)}"


def _some(identifiers: list[str]) -> str:
    return " ".join(identifiers[:8]) + f" and {len(identifiers) - 8} more" * (len(identifiers) > 8)


def _life(bank: Bank, identifier: str) -> Life:
    feature, version = bank.features.get(identifier), bank.current()
    (proposed,) = bank.history.events(action="proposed", feature=feature.id, last=1)
    merged = {e.feature for e in bank.history.events(action="merged") if e.feature and e.detail["into"] == feature.id}
    fits = [event.detail for event in bank.history.events(action="fitted", last=30)]
    return Life(
        **dict(FeatureReport.of(feature)),
        status=feature.status,
        pinned=feature.pinned,
        in_model=bool(version and feature.id in version.final.features),
        proposed_by=proposed.actor,
        reason=proposed.detail["reason"][:500],
        from_samples=proposed.detail["samples"][:20],
        parent=named(bank.features.get(feature.parent)) if feature.parent else None,
        children=[named(child) for child in bank.features.children(feature.id)[:6]],
        merged_into_it=[named(bank.features.get(other)) for other in sorted(merged)[:6]],
        importance_by_version={
            f["version"]: f["importances"][feature.id] for f in fits if feature.id in f["importances"]
        },
    )


def _comparison(bank: Bank, first: int, second: int) -> Comparison:
    old, new = versions = bank.version(first), bank.version(second)
    edits = bank.edits.made()
    parts = {
        "features": [[named(feature) for feature in version.final.features.values()] for version in versions],
        "rules": [*map(_rule_lines, versions)],
        "edits": [[f"{edits[number].id}: {edits[number].summary}" for number in version.edits] for version in versions],
    }
    differences = {}
    for name, (before, after) in parts.items():
        for how, these, others in (("added", after, before), ("removed", before, after)):
            found = [shorten(entry, 300 if name == "rules" else 130) for entry in these if entry not in others]
            differences[f"{name}_{how}"] = found[:10] + [f"and {len(found) - 10} more"] * (len(found) > 10)
    return Comparison(
        versions=[f"{v.number}: {v.final.model.kind}, validation {v.validation}" for v in versions],
        **differences,
        note=_difference(bank, old, new),
    )


def _rule_lines(version: Version) -> list[str]:
    """A scorecard's start and its line can move while all its points stay."""
    adding_up = [Wording(version.final).how_to_add_up()] * (version.final.model.kind == "scorecard")
    return adding_up + [f"{rule.when}: {rule.then}" for rule in rule_reports(version)]


def _difference(bank: Bank, old: Version, new: Version) -> str:
    if old.last_sample != new.last_sample:
        return "Rows were added in between, so the two scores are not on the same rows."
    judged = {version.held_out.judge.identity: version.held_out for version in (old, new) if version.held_out.judge}
    # Only stored answers are read here, and they cover neither later rows nor another judge.
    if len(judged) > 1 or (judged and new.last_sample != bank.samples.last_number()):
        return "The judge or the rows have changed since, so there is no interval for the difference."
    rows = WorkingRows(bank, stored_answers(bank, next(iter(judged.values()), None)))
    return str(score_change(old.held_out, new.held_out, rows.validation, rows.validation_target))
