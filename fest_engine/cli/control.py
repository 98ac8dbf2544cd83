"""Commands that question a model, change it and keep its bank."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

import typer
from pydantic import BaseModel

import fest_engine as fest
from fest_engine.cli.app import AsJson, BankName, err, out, progress_bar
from fest_engine.cli.showing import show_model

Option = typer.Option
Page = Annotated[int, Option(help="For more than fit on one.")]


def register(app: typer.Typer) -> None:
    for command in (query, explain, edit, history, add, fit, delete, cancel):
        app.command()(command)


def query(
    bank: BankName,
    question: Annotated[str, typer.Argument(help='Such as "which rules involve price?"')] = "",
    outcome: Annotated[str, Option(help="A class; high or low for a number.")] = "",
    feature: Annotated[str, Option(help="An id, a column or a word.")] = "",
    errors_first: Annotated[bool, Option("--errors-first", help="The least accurate rules first.")] = False,
    mistakes: Annotated[fest.MistakeKind, Option(help="List the samples that it gets wrong instead.")] = "none",
    page: Page = 1,
    as_json: AsJson = False,
) -> None:
    """Find rules, with their support, precision and examples."""
    found = fest.query_rules(
        bank, question, outcome=outcome, feature=feature, errors_first=errors_first, mistakes=mistakes, page=page
    )
    if as_json:
        return _print_json(found)
    out.print(f"{found.summary} {found.how_to_add_up}")
    for rule in found.rules:
        out.print(f"\n{rule.id}: {rule.when} → {rule.then}", style="bold")
        measure = "accuracy" if rule.validation_interval else "mean error"
        result = "" if rule.validation_result is None else f", {measure} {rule.validation_result:.3g} on those"
        out.print(
            f"  {rule.training_rows} training and {rule.validation_rows} validation rows{result}. {rule.note or ''}"
        )
        _print_samples(rule.examples)
    _print_samples(found.mistakes)
    if more := found.more_rules or found.more_mistakes:
        out.print(f"\n{more} more: add --page {page + 1}.")
    return None


def explain(
    bank: BankName,
    sample: Annotated[str | None, typer.Argument(help="A training or validation sample, such as s12.")] = None,
    text: Annotated[str | None, Option(help="A new text.")] = None,
    cell: Annotated[list[str] | None, Option(help="COLUMN=VALUE of a new row, or to change in the sample.")] = None,
    wanted: Annotated[str | None, Option(help="The outcome to get advice for.")] = None,
    answer: Annotated[list[str] | None, Option(help="FEATURE=yes|no, in place of the judge's answer.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show why a sample gets its prediction, and what would change it."""
    found = fest.explain_sample(
        bank, sample, text=text, row=_pairs(cell) or None, wanted=wanted, answers=_pairs(answer)
    )
    if as_json:
        return _print_json(found)
    if found.warning:
        out.print(found.warning, style="yellow")
    sure = "" if found.confidence is None else f" ({found.confidence:.0%} sure)"
    out.print(found.prediction + sure + (f"; its label is {found.label}" if found.label else ""), style="bold green")
    for step in found.path:
        out.print(f"  {step.name}: {step.answer}" + (f" → {step.points}" if step.points else ""))
        for quote in filter(None, [*step.evidence, step.note]):
            out.print(f"    {quote}", style="dim")
    if found.total:
        out.print(f"  Total: {found.total}. {found.rule}")
    elif found.is_tie:
        out.print(found.rule, style="yellow")
    _print_list(f"It would be {found.then_it_would_be} with", found.would_change_it)
    if found.for_example:
        out.print(f"  For example: {', '.join(f'{name} = {cell}' for name, cell in found.for_example.items())}")
    if wanted and not found.would_change_it:
        out.print(found.next_step)
    out.print("\nSimilar training samples:", style="bold")
    return _print_samples(found.similar)


def edit(
    bank: BankName,
    action: fest.EditAction,
    feature: Annotated[str, typer.Argument(help="The feature's id, if the action is about one.")] = "",
    word: Annotated[list[str] | None, Option(help="A word or phrase to ban.")] = None,
    column: Annotated[str, Option(help="A column to ban.")] = "",
    to: Annotated[str, Option(help="The new wording, the direction (up or down), or the outcome or points.")] = "",
    sample: Annotated[list[str] | None, Option(help="ID=ANSWER or ID=LABEL, such as s12=yes.")] = None,
    rule: Annotated[str, Option(help="The rule to set, such as r2.")] = "",
    edit: Annotated[str, Option(help="The edit to undo, such as e1; by default the last.")] = "",
    version: Annotated[int, Option(help="The version to roll back to.")] = 0,
    reason: Annotated[str, Option(help="Kept in the history.")] = "",
    as_json: AsJson = False,
) -> None:
    """Change a model, and see what that does to its validation score."""
    with progress_bar() as wait:
        done = fest.edit_bank(
            bank, action, feature=feature, words=word or (), column=column, to=to, samples=_pairs(sample), rule=rule,
            edit=edit, version=version, reason=reason, wait=wait,
        ).finished()  # fmt: skip
    if as_json:
        return _print_json(done)
    out.print(done.summary)
    _print_list("Entered the model", done.features_entered)
    _print_list("Left the model", done.features_left)
    _print_list("Also", done.changes)
    if check := done.spot_check:
        out.print(check.agreement)
        _print_list(
            "Least certain", [f"{d.sample_id} ({d.judge_said}): {d.text or d.images}" for d in check.least_certain]
        )
    return _print_list("Edits in force", done.edits_in_force)


def history(
    bank: BankName,
    feature: Annotated[str, typer.Argument(help="A feature's id, for its own life.")] = "",
    compare: Annotated[tuple[int, int] | None, Option(help="Two versions.")] = None,
    search_tree: Annotated[bool, Option("--search-tree", help="The search for a table's formulas.")] = False,
    page: Page = 1,
    as_json: AsJson = False,
) -> None:
    """Show who did what and why."""
    found = fest.get_history(bank, feature=feature, compare=compare or (), search_tree=search_tree, page=page)
    if as_json:
        return _print_json(found)
    if part := found.feature or found.comparison:
        for name, value in part:
            title = name.replace("_", " ").capitalize()
            if isinstance(value, list):
                _print_list(title, value)
            elif value:
                out.print(f"{title}: {value}")
    elif found.search_tree:
        out.print(found.search_tree, soft_wrap=True)
    else:
        out.print(f"Version in use: {found.version_in_use}. Test rows scored: {found.times_test_rows_scored} time(s).")
        _print_list("Versions", found.versions)
        _print_list("Edits in force", found.edits_in_force)
    return _print_list("Events", found.events + [f"For more, add --page {page + 1}."] * found.more_events)


def add(
    bank: BankName,
    data: Annotated[Path, typer.Argument(help="A labelled file or folder, laid out like the first.")],
    as_json: AsJson = False,
) -> None:
    """Add rows and corrected labels to a bank. Run `fest fit` afterwards to learn from them."""
    with progress_bar() as wait:
        done = fest.add_data(bank, data, wait=wait).finished()
    return _print_json(done) if as_json else out.print(done.summary, *done.notes)


def fit(bank: BankName, model: Literal["auto", "tree", "scorecard"] = "auto") -> None:
    """Fit again with the features that the bank has, as after adding rows."""
    with progress_bar() as wait:
        fitted = fest.fit_tree(bank, model=model, wait=wait).finished()
    show_model(bank, fitted.summary)


def delete(
    bank: BankName,
    yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False,
    cancel_jobs: Annotated[bool, Option("--cancel-jobs", help="Stop its running jobs.")] = False,
) -> None:
    """Delete a bank for good."""
    if not yes:
        typer.confirm(f"Delete {bank}, with its samples, models and history?", abort=True, err=True)
    err.print(fest.delete_bank(bank, cancel_jobs=cancel_jobs).summary)


def cancel(job: Annotated[str, typer.Argument(help="Such as reviews:3.")]) -> None:
    """Stop a job, such as one that a killed command left behind."""
    report = fest.cancel_job(job)
    err.print(f"The job {report.job_id} is {report.status}. {report.progress}".strip())


def _pairs(entries: list[str] | None) -> dict[str, str]:
    if wrong := [entry for entry in entries or [] if "=" not in entry]:
        raise fest.InputError(f"{wrong[0][:60]!r} has no =. Write it as NAME=VALUE.")
    return dict(entry.partition("=")[::2] for entry in entries or [])


def _print_json(result: BaseModel) -> None:
    print(result.model_dump_json(ensure_ascii=True))


def _print_list(title: str, entries: list[str]) -> None:
    if entries:
        out.print(f"\n{title}:", style="bold")
    for entry in entries:
        out.print(f"  {entry}")


def _print_samples(samples: Iterable[fest.Neighbour]) -> None:
    for sample in samples:
        given = f", predicted {sample.prediction}" * (sample.prediction != sample.label)
        out.print(f"  {sample.id} ({sample.label}{given}): {' '.join(sample.text.split())}", style="dim")
