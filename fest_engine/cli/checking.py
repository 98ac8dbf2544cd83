"""The command that checks the set-up."""

import typer

from fest_engine.api.doctor import check_setup
from fest_engine.cli.app import out


def register(app: typer.Typer) -> None:
    app.command()(doctor)


def doctor() -> None:
    """Check the home folder, the embedded models and the LLM endpoint."""
    checks = check_setup()
    for check in checks:
        out.print(f"{'ok  ' if check.ok else 'FAIL'} {check.name}: {check.detail}", style=None if check.ok else "red")
    raise typer.Exit(not all(check.ok for check in checks))
