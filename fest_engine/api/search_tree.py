"""The tree of feature sets that the agents searched, for people to read."""

from fest_engine.bank import open_bank
from fest_engine.loop.agent_search import search_tree
from fest_engine.proposing.tables.tree_search import LAYERS, standings, winner
from fest_engine.views.markdown import escaped

HEADINGS = ("Node", "Parent", "Stage", "Agent", "Added", "Deleted", "Score", "Change", "w", "Visits", "Reason")


def search_tree_markdown(bank: str) -> str:
    """The latest search as a Markdown table with a row for each step, or "" if the bank has none."""
    with open_bank(bank) as opened:
        nodes = search_tree(opened)
    if not nodes:
        return ""
    rows, best = [HEADINGS, ("---",) * len(HEADINGS)], winner(nodes)
    for node, (value, visits) in zip(nodes, standings(nodes), strict=True):
        step, is_root = node.step, node.parent is None
        stage = f"layer {node.round}" if node.round <= LAYERS else f"expansion {node.round - LAYERS}"
        rows.append(
            (
                f"{node.number} (winner)" if node is best else str(node.number),
                "" if is_root else str(node.parent),
                "root" if is_root else stage,
                step.agent,
                f"{len(step.added)} features" if is_root else escaped("; ".join(step.added)),
                escaped("; ".join(step.deleted)),
                f"{node.score:.4f}",
                f"{node.improvement:+.4f}",
                f"{value:+.4f}",
                str(visits),
                escaped(" Refused: ".join([step.reason, *step.refused])),
            )
        )
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
