"""Tools that question a model, change it and keep its bank."""

from typing import Annotated, Any

from mcp.server.mcpserver import Context
from mcp.types import CallToolResult
from pydantic import Field

import fest_engine as fest
from fest_mcp.paths import allowed
from fest_mcp.pictures import illustrated
from fest_mcp.tools.common import Tools, Value, waiting


def register(tools: Tools) -> None:
    @tools.add(read_only=True)
    def query_rules(
        bank: str,
        question: Annotated[str, Field(description="Such as: when does it say spam? which rules involve price?")] = "",
        outcome: Annotated[Value, Field(description="A class; high or low for a number")] = "",
        feature: Annotated[str, Field(description="An id, a column or a word")] = "",
        errors_first: Annotated[bool, Field(description="Where it is most often wrong")] = False,
        mistakes: Annotated[fest.MistakeKind, Field(description="Of `outcome`; default: the positive class")] = "none",
        page: int = 1,
    ) -> fest.FoundRules:
        """Find rules, each with its support, the model's accuracy on its unseen rows and examples. With
        `mistakes`, lists wrongly predicted training samples instead: false_positives are the wrongly flagged."""
        return fest.query_rules(
            bank, question, outcome=outcome, feature=feature, errors_first=errors_first, mistakes=mistakes, page=page
        )

    @tools.add(idempotent=False)
    def edit_bank(
        context: Context,
        bank: str,
        action: fest.EditAction,
        feature: Annotated[str, Field(description="An id such as f3")] = "",
        words: list[str] = [],
        column: str = "",
        to: Value = "",
        samples: dict[str, Any] = {},
        rule: Annotated[str, Field(description="An id such as r2")] = "",
        edit: Annotated[str, Field(description="An id such as e1")] = "",
        version: int = 0,
        reason: str = "",
    ) -> Annotated[CallToolResult, fest.JobReport[fest.Edited]]:
        """Change the model. It refits and reports the effect on the validation score. Edits hold in later fits.
        ban(one of feature, words, column): a feature with its near-duplicates, or all use of words or a column. To
        remove a shortcut such as a city's name, ban the word.
        pin(feature): always use it. first_split(feature). reword(feature, to: the new statement or expression).
        direction(feature, to: up or down): more of it may only raise, or lower, the positive class or the number.
        set_rule(rule, to): a tree rule's outcome, or a scorecard rule's points: "+5"; with many classes "spam +5".
        spot_check(feature): shows the judge's least certain answers.
        answer(feature, samples: {"s12": "yes"}): your answers replace the judge's in fitting.
        label(samples: {"s12": "spam"}): correct labels.
        undo(edit): withdraw an edit, by default the last. roll_back(version): that model, with its edits."""
        job = fest.edit_bank(
            bank, action, feature=feature, words=words, column=column, to=to, samples=samples, rule=rule, edit=edit,
            version=version, reason=reason, wait=waiting(context),
        )  # fmt: skip
        doubts = job.result.spot_check.least_certain if job.result and job.result.spot_check else []
        return illustrated(job, [(doubt.sample_id, path) for doubt in doubts for path in doubt.images])

    @tools.add(read_only=True)
    def get_history(
        bank: str,
        feature: Annotated[str, Field(description="An id: where it came from and what became of it")] = "",
        compare: Annotated[list[int], Field(description="Two versions")] = [],
        search_tree: Annotated[bool, Field(description="The search for a table's formulas")] = False,
        page: int = 1,
    ) -> fest.HistoryReport:
        """Who did what and why: versions, edits, each round's cost, and how often the test rows were scored."""
        return fest.get_history(bank, feature=feature, compare=compare, search_tree=search_tree, page=page)

    @tools.add()
    def add_data(
        context: Context, bank: str, path: str = "", rows: list[dict[str, Any]] = []
    ) -> fest.JobReport[fest.DataAdded]:
        """Add labelled rows, from a path or inline. A known row only has its label corrected. Splits, edits and
        answers stay; fit again afterwards. To check for drift, evaluate the file first."""
        if bool(path) == bool(rows):
            raise fest.InputError("Give either `path`, a file or folder on this computer, or inline `rows`.")
        return fest.add_data(bank, rows or allowed(path), wait=waiting(context))

    @tools.add(destructive=True)
    def delete_bank(bank: str, cancel_jobs: bool = False) -> fest.Deleted:
        """Delete a bank for good, with its samples, models and history. Only when the user asks."""
        return fest.delete_bank(bank, cancel_jobs=cancel_jobs)
