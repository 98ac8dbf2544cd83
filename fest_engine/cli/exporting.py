"""The command that exports a model."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import fest_engine as fest
from fest_engine.cli.app import BankName, MaxTokens, err, progress_bar

Option = typer.Option


def register(app: typer.Typer) -> None:
    app.command()(export)


def export(
    bank: BankName,
    format: Annotated[fest.ExportFormat | None, Option(help="By the ending of --out; otherwise report.")] = None,
    out: Annotated[
        Path | None, Option(help="Without it, text is printed and the rest is named after the bank.")
    ] = None,
    data: Annotated[
        Path | None, Option(help="For the matrix: a new file or folder, instead of the bank's rows.")
    ] = None,
    samples: Annotated[bool, Option(help="Quote training samples in the report.")] = True,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the file if it exists.")] = False,
    max_tokens: MaxTokens = None,
) -> None:
    """Save a report, a picture, the rules, a portable model, SQL or the feature matrix."""
    format = format or ("matrix" if data else fest.format_of(out) if out else "report")
    if format in fest.TEXT_FORMATS and not out and not data:
        sys.stdout.buffer.write(fest.render(bank, format))
        return
    with progress_bar() as wait:
        job = fest.export(
            bank, format, out, path=data, samples=samples, overwrite=overwrite, max_tokens=max_tokens, wait=wait
        )
    err.print(job.finished().summary, soft_wrap=True)
