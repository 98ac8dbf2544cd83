"""What the commands share: the application, its consoles and the progress bar."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import BarColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bar

import fest_engine as fest

app = typer.Typer(
    help="Turn labelled examples into a few plain-language features and a small decision tree.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
# Feature names and labels are the user's text, so nothing in them is read as markup.
out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)

BankName = Annotated[str, typer.Argument(metavar="NAME", help="The bank.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
MaxTokens = Annotated[int | None, typer.Option(help="Cap on LLM endpoint tokens for this run.")]


@contextmanager
def progress_bar() -> Iterator[fest.Wait]:
    """Shows a job's progress on stderr. Ctrl-C cancels the job."""
    job, shown = "", ""
    columns = (BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
    with Bar(*columns, console=err, transient=True, disable=not err.is_terminal) as bar:
        task = bar.add_task("Starting", total=1)

        def show(job_id: str, progress: fest.Progress) -> None:
            nonlocal job, shown
            job, stage = job_id, progress.message.rsplit(": ", 1)[0]
            bar.update(task, completed=progress.fraction, description=progress.message)
            if not err.is_terminal and stage != shown:
                err.print(shown := stage)

        try:
            yield fest.Wait(on_progress=show)
        except KeyboardInterrupt:
            if job:
                fest.cancel_job(job)
            raise fest.FestError("Stopped. The work so far is kept: repeat the command to go on.") from None
