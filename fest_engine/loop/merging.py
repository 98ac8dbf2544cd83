"""The deduplicate step."""

from typing import NamedTuple

from fest_engine.features.feature import Feature, FeatureStatus
from fest_engine.features.sameness import same_meanings
from fest_engine.features.statements import RELATION, wordings
from fest_engine.loop.run import Run


class Merge(NamedTuple):
    feature: Feature
    into: Feature


def deduplicate(run: Run) -> list[Merge]:
    """Merge each candidate statement into an earlier one that means the same, or into a banned one."""
    statements = [
        feature
        for status in ("banned", "active", "candidate")
        for feature in run.bank.features.having(status)
        if feature.kind == "judged"
        and not RELATION.fullmatch(feature.definition)
        and not wordings(feature.definition)[1:]
    ]
    # A rewording is meant to say the same: the race decides which wording the judge understands better.
    new = [feature for feature in statements if feature.status == "candidate" and not feature.pinned]
    same = same_meanings(
        [feature.definition for feature in new],
        [feature.definition for feature in statements],
        run.bank.schema.language,
    )
    merges: dict[str, Merge] = {}
    for one, other in same:
        feature, into = new[one], statements[other]
        earlier = other < statements.index(feature) and into.id not in merges and feature.id not in merges
        if earlier and (into.status == "banned" or (not feature.parent and feature.columns == into.columns)):
            merges[feature.id] = Merge(feature, into)
    with run.bank.db.writing():
        for feature, into in merges.values():
            status: FeatureStatus = "banned" if into.status == "banned" else "merged"
            run.bank.features.move(feature, status, "fest", f"means the same as {into.id}", into=into.id)
    return list(merges.values())
