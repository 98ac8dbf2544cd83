"""Tools for long work."""

from typing import Any

from mcp.server.mcpserver import Context

import fest_engine as fest
from fest_mcp.tools.common import Tools, waiting


def register(tools: Tools) -> None:
    @tools.add(read_only=True)
    def get_job(context: Context, job_id: str) -> fest.JobReport[dict[str, Any]]:
        """Wait up to 45 seconds for a job, then report its progress or its result. Jobs survive a restart."""
        return fest.get_job(job_id, waiting(context))

    @tools.add()
    def cancel_job(job_id: str) -> fest.JobReport[dict[str, Any]]:
        """Stop a job. The answers it has collected and its best model so far are kept."""
        return fest.cancel_job(job_id)
