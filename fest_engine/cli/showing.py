"""A model, drawn in the terminal."""

from rich import box
from rich.table import Table
from rich.text import Text
from rich.tree import Tree as Outline

import fest_engine as fest
from fest_engine.api.reports import rule_reports
from fest_engine.cli.app import out
from fest_engine.models.rule import Condition
from fest_engine.models.tree import Node
from fest_engine.models.version import Version
from fest_engine.models.wording import Wording


def show_model(bank: str, summary: str = "") -> None:
    """A fit's own `summary` says more than the stored model's does."""
    version, report = fest.get_model(bank), fest.get_rules(bank)
    model = version.final.model
    out.print(_outline(version, model.root) if model.kind == "tree" else _card(version))
    for remark in filter(None, (report.how_to_add_up, report.if_unknown)):
        out.print(remark)
    if defined := [
        feature for feature in report.features if feature.kind != "judged" and feature.name != feature.definition
    ]:
        out.print()
        for feature in defined:
            out.print(f"{feature.id} = {feature.definition}", style="dim")
    out.print(f"\n{summary or report.summary}")


def _outline(version: Version, root: Node) -> Outline:
    wording, leaves = Wording(version.final), iter(rule_reports(version))

    def branch(node: Node, answer: str) -> Outline:
        label = Text(answer, style="cyan")
        if not node.children:
            rule = next(leaves)
            sure = "" if rule.confidence is None else f"{min(rule.confidence, 0.99):.0%} sure, "
            label.append(rule.then, style="bold green")
            return Outline(label.append(f"  ({sure}{rule.training_rows} training rows)", style="dim"))
        label.append(version.final.features[node.feature].name, style="bold default")
        outline = Outline(label.append(f"  {node.feature}", style="dim"))
        sides = Condition(node.feature, at_most=node.cut), Condition(node.feature, above=node.cut)
        outline.children = [
            branch(child, f"{wording.answer(side)} → ") for child, side in zip(node.children, sides, strict=True)
        ]
        return outline

    return branch(root, "")


def _card(version: Version) -> Table:
    wording, table = Wording(version.final), Table("", "Feature", "When", "Points", box=box.HORIZONTALS)
    for feature in version.final.features.values():
        bands = [rule for rule in wording.rules if rule.conditions[0].feature == feature.id and any(rule.value)]
        answers = "\n".join(wording.answer(rule.conditions[0]) for rule in bands)
        points = "\n".join(wording.outcome(rule).removesuffix(" points").removesuffix(" point") for rule in bands)
        table.add_row(*map(Text, (feature.id, feature.name, answers, points)), end_section=True)
    return table
