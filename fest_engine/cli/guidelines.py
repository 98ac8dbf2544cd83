"""Style guides on the command line."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

import fest_engine as fest
from fest_engine.cli.app import AsJson, MaxTokens, out
from fest_engine.data.files import read_post
from fest_engine.data.folders import POST_SUFFIXES
from fest_engine.guidelines.verdicts import GuidelineVerdict

STYLES = {"supported": "green", "contradicted": "red"}


def register(app: typer.Typer) -> None:
    app.command()(check)


def check(
    data: Annotated[Path, typer.Argument(help="A folder of posts or images, or a table. It needs no label.")],
    guidelines: Annotated[Path, typer.Option(help="The style guide, as text or Markdown.")],
    write: Annotated[Path | None, typer.Option("--out", help="Write the rows, with what each one breaks.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")] = False,
    max_tokens: MaxTokens = None,
    as_json: AsJson = False,
) -> None:
    """Check posts against a style guide alone. This learns nothing and claims no accuracy."""
    found = fest.check_guidelines(data, read_guide(guidelines), write, overwrite=overwrite, max_tokens=max_tokens)
    if as_json:
        print(found.model_dump_json(ensure_ascii=True))
        return
    for one in found.guidelines:
        examples = f", such as {', '.join(one.broken_by)}" if one.broken_by else ""
        out.print(f"{one.guideline}\n  {one.follow} follow, {one.unknown} unknown, {one.break_it} break it{examples}")
        out.print(f"  checked as {one.checked_as}", style="dim")
    for guideline in found.cannot_check:
        out.print(f"Cannot check: {guideline}")
    out.print(f"\n{found.summary}")


def read_guide(path: Path) -> list[str]:
    if not path.is_file() or path.suffix.lower() not in POST_SUFFIXES:
        raise fest.InputError(f"There is no style guide at {path}. Give the path of a .txt or .md file.")
    return [read_post(path)]


def show_verdicts(verdicts: Sequence[GuidelineVerdict]) -> None:
    for one in verdicts:
        out.print(f"{one.verdict.capitalize()}: {one.guideline}", style=STYLES.get(one.verdict))
        out.print(f"  {one.checked_as}{'; ' * bool(one.checked_as)}{one.why}", style="dim")
