"""Commands that use a fitted model."""

from pathlib import Path
from typing import Annotated

import typer
from joblib import parallel_config

import fest_engine as fest
from fest_engine.cli.app import AsJson, BankName, MaxTokens, err, out, progress_bar
from fest_engine.cli.showing import show_model


def register(app: typer.Typer) -> None:
    for command in (rules, predict, evaluate, banks):
        app.command()(command)


def rules(bank: BankName, as_json: AsJson = False) -> None:
    """Show a bank's model."""
    if as_json:
        print(fest.get_rules(bank).model_dump_json(ensure_ascii=True))
    else:
        show_model(bank)


def predict(
    bank: Annotated[str, typer.Argument(metavar="NAME", help="The bank, or an exported model's .json file.")],
    data: Annotated[Path, typer.Argument(help="A table file or a folder. It needs no label.")],
    out: Annotated[Path, typer.Option(help="The file to write: .csv, .tsv, .xlsx, .json, .jsonl or .parquet.")],
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")] = False,
    workers: Annotated[int, typer.Option(min=1, help="Processes that share the labelling.")] = 1,
    max_tokens: MaxTokens = None,
) -> None:
    """Label new data."""
    if bank.lower().endswith(".json"):
        rows = fest.load_model(bank, max_tokens=max_tokens).predict_file(data, out, overwrite=overwrite)
        err.print(f"Wrote {rows:,} rows to {out}.")
        return
    with progress_bar() as wait, parallel_config(n_jobs=workers):
        done = fest.predict(bank, data, out, overwrite=overwrite, max_tokens=max_tokens, wait=wait).finished()
    err.print(f"Wrote {done.rows:,} rows to {done.out}.")
    if done.rows_with_unknowns:
        err.print(f"{done.rows_with_unknowns:,} of them lack a value that the model needed: see the column `unknown`.")
    for note in done.notes:
        err.print(note, style="yellow")


def evaluate(
    bank: BankName,
    data: Annotated[Path | None, typer.Argument(help="A new labelled file, instead of the sealed test rows.")] = None,
    page: Annotated[int, typer.Option(help="For more of the rules, after evaluating a file.")] = 1,
    max_tokens: MaxTokens = None,
    as_json: AsJson = False,
) -> None:
    """Score the model on rows that it has never seen."""
    with progress_bar() as wait:
        found = fest.evaluate(bank, data, page=page, max_tokens=max_tokens, wait=wait).finished()
    if as_json:
        print(found.model_dump_json(ensure_ascii=True))
        return
    out.print(found.summary)
    for note in found.notes:
        err.print(note, style="yellow")
    for kind in found.classes:
        out.print(f"  {kind.label}: precision {kind.precision:.2f}, recall {kind.recall:.2f}, {kind.rows} rows")
    for rule in found.rules:
        if rule.drifted:
            out.print(f"  {rule.id} has drifted: {rule.drifted}. {rule.when} → {rule.then}", style="yellow")
    if found.more_rules and found.rules[-1].drifted:
        out.print(f"  For more rules, add --page {page + 1}.")
    for effect in found.features:
        out.print(f"  {effect.strength:+.2f} with {effect.correlation_with} (p {effect.p_value:g}): {effect.name}")


def banks() -> None:
    """List the banks."""
    for name, state in fest.list_banks().banks.items():
        out.print(f"{name}: {state}")
