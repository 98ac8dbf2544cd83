"""Tools that use a fitted model."""

from typing import Annotated, Any

from mcp.server.mcpserver import Context
from mcp.types import CallToolResult
from pydantic import Field

import fest_engine as fest
from fest_mcp.paths import allowed
from fest_mcp.pictures import illustrated
from fest_mcp.tools.common import Tokens, Tools, waiting


def register(tools: Tools) -> None:
    @tools.add(read_only=True)
    def explain_sample(
        bank: str, sample_id: str = "", text: str = "", row: dict[str, Any] = {}
    ) -> Annotated[CallToolResult, fest.Explanation]:
        """Predict one sample and show why: the path or points, the quoted evidence, and what would change the
        outcome. Give one of sample_id (such as s12), a new text, or a new row of column values."""
        found = fest.explain_sample(bank, sample_id or None, text=text or None, row=row or None)
        return illustrated(found, [(sample_id or "The new image", path) for path in found.images])

    @tools.add(idempotent=False)
    def evaluate(
        context: Context,
        bank: str,
        path: Annotated[str, Field(description="A new labelled file, instead of the test rows")] = "",
        max_tokens: Tokens = 0,
    ) -> fest.JobReport[fest.Evaluation]:
        """The final score on the sealed test rows, with its interval, baselines, each class and each feature's
        effect. Every use is logged: call it once, when the model is finished."""
        file = allowed(path) if path else None
        return fest.evaluate(bank, file, max_tokens=max_tokens or None, wait=waiting(context))

    @tools.add(destructive=True)
    def predict(
        context: Context, bank: str, path: str, out: str, overwrite: bool = False, max_tokens: Tokens = 0
    ) -> fest.JobReport[fest.Predicted]:
        """Label a file or folder. Writes its rows to `out` (.csv, .jsonl, .parquet) with prediction, confidence and
        the rule that fired."""
        return fest.predict(
            bank, allowed(path), allowed(out), overwrite=overwrite, max_tokens=max_tokens or None, wait=waiting(context)
        )
