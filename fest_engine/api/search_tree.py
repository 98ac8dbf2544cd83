"""The tree of feature sets that the agents searched, for people to read."""

from fest_engine.bank import open_bank


def search_tree_markdown(bank: str) -> str:
    """The latest search as a Markdown table with a row for each step, or "" if the bank has none."""
    with open_bank(bank) as opened:
        steps = [event.detail for event in opened.history.events(action="searched")]
    rows = [step for step in steps if step["job"] == steps[-1]["job"]]
    header = ["| Node | Parent | Agent | Score |", "|---|---|---|---|"]
    return "\n".join(header + ["| {node} | {parent} | {agent} | {score} |".format(**row) for row in rows]) if rows else ""
