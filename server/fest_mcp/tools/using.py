"""Tools that use a fitted model."""

from typing import Annotated, Any

from mcp.server.mcpserver import Context
from mcp.types import CallToolResult
from pydantic import Field

import fest_engine as fest
from fest_mcp.paths import allowed
from fest_mcp.pictures import illustrated
from fest_mcp.tools.common import WAIT_SECONDS, Tokens, Tools, Value, waiting


def register(tools: Tools) -> None:
    @tools.add(read_only=True)
    def explain_sample(
        bank: str,
        sample_id: str = "",
        text: str = "",
        row: Annotated[dict[str, Any], Field(description="Column to value. For a pair, both columns")] = {},
        wanted: Annotated[Value, Field(description="A class, a pair's column, higher, lower, or 'at least 3'")] = "",
        answers: Annotated[dict[str, Any], Field(description="Feature id to yes or no, in place of the judge")] = {},
    ) -> Annotated[CallToolResult, fest.Explanation]:
        """Predict one sample and show why: the path or points, the evidence, similar samples, and the smallest change
        that gives the wanted outcome. Give a sample_id (such as s12), a new text, a new row, or a sample_id with a
        row of changed cells. To improve a text, rewrite it and call again; for a pair, give both in row."""
        found = fest.explain_sample(
            bank, sample_id or None, text=text or None, row=row or None, wanted=wanted or None, answers=answers
        )
        return illustrated(found, [(sample_id or "The new image", path) for path in found.images])

    @tools.add(idempotent=False)
    def evaluate(
        context: Context,
        bank: str,
        path: Annotated[str, Field(description="A new labelled file instead: also shows which rules drifted")] = "",
        page: Annotated[int, Field(description="More rules of that file; scores nothing again")] = 1,
        max_tokens: Tokens = 0,
    ) -> fest.JobReport[fest.Evaluation]:
        """The final score on the sealed test rows, with its interval, baselines, each class and each feature's
        effect. Every use is logged: call it once, when the model is finished."""
        file = allowed(path) if path else None
        return fest.evaluate(bank, file, page=page, max_tokens=max_tokens or None, wait=waiting(context))

    @tools.add(destructive=True)
    def predict(
        context: Context,
        bank: str,
        path: str,
        out: str,
        overwrite: bool = False,
        max_tokens: Tokens = 0,
        guidelines: Annotated[list[str], Field(description='With bank "": only check rows against these rules')] = [],
    ) -> fest.JobReport[fest.Predicted | fest.GuidelineCheck]:
        """Label a file or folder. Writes its rows to `out` (.csv, .xlsx, .jsonl, .parquet) with prediction, confidence
        and the rule that fired."""
        if bool(bank) == bool(guidelines):
            raise fest.InputError('Give either a bank, to use its model, or guidelines and the bank "".')
        report, cap = fest.JobReport[fest.Predicted | fest.GuidelineCheck], max_tokens or None
        if guidelines:
            checked = fest.check_guidelines(
                allowed(path), guidelines, allowed(out), overwrite=overwrite, max_tokens=cap, max_seconds=WAIT_SECONDS
            )
            return report(status="done", job_id="", result=checked, cost=checked.cost)
        job = fest.predict(
            bank, allowed(path), allowed(out), overwrite=overwrite, max_tokens=cap, wait=waiting(context)
        )
        return report(**dict(job))
