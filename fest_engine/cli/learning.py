"""Commands that find a model."""

import json
import os
import tempfile
from pathlib import Path
from typing import Annotated, Literal

import typer

import fest_engine as fest
from fest_engine.cli.app import AsJson, MaxTokens, err, out, progress_bar
from fest_engine.cli.guidelines import read_guide, show_verdicts
from fest_engine.cli.showing import show_model
from fest_engine.glore import generate_glore
from fest_engine.models.options import Downstream

Option = typer.Option
DEMO_SAMPLES = 400


def register(app: typer.Typer) -> None:
    app.command()(demo)
    app.command()(evolve)


def demo() -> None:
    """Find the hidden rule in descriptions of invented species, with no key and no hint."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        os.environ.update(FEST_HOME=home, FEST_LLM_MODEL="", FEST_JUDGE="embedded", FEST_PROPOSER="miner")
        samples = generate_glore("and", DEMO_SAMPLES)
        out.print(f"{DEMO_SAMPLES} descriptions, each labelled true or false by a hidden rule. One of them:\n")
        out.print(f"{samples.frame.text[0]}  → {samples.frame.label[0]}\n", style="italic")
        fest.create_bank("demo", samples.frame, fest.data_options(label="label", task=samples.task))
        with progress_bar() as wait:
            fest.evolve("demo", model="tree", wait=wait)
            tested = fest.evaluate("demo", wait=wait).finished()
        show_model("demo")
        out.print(tested.summary)
        truth = " AND ".join(trait.statement for trait in samples.world.traits.values())
        out.print(f"\nThe hidden rule was: {truth}\nOn your own data: fest evolve DATA --bank NAME --label COLUMN")


def evolve(
    bank: Annotated[str, Option(help="The bank to make, or to go on with.")],
    data: Annotated[Path | None, typer.Argument(help="For a new bank: a table, or a folder of class folders.")] = None,
    label: Annotated[str, Option(help="The column to predict.")] = "",
    task: Annotated[str, Option(help="What the label means, in a sentence.")] = "",
    pair: Annotated[tuple[str, str] | None, Option(help="Two columns; the label says which won.")] = None,
    ignore: Annotated[list[str] | None, Option(help="A column to leave out.")] = None,
    keep: Annotated[list[str] | None, Option(help="A column to use although it looks like an id or a leak.")] = None,
    kind: Annotated[list[str] | None, Option(help="COLUMN=text|number|category|date|image")] = None,
    target: Annotated[Literal["auto", "classes", "numeric"], Option(help="What the label is.")] = "auto",
    positive: Annotated[str, Option(help="The class of interest, against all others.")] = "",
    group: Annotated[str, Option(help="Rows sharing this column stay in one split.")] = "",
    date: Annotated[str, Option(help="Test on the latest rows by this column.")] = "",
    split: Annotated[str, Option(help="A column of train, validation or test.")] = "",
    statement: Annotated[list[str] | None, Option(help="A seed feature for the judge.")] = None,
    expression: Annotated[list[str] | None, Option(help="A seed feature that is measured.")] = None,
    guidelines: Annotated[Path | None, Option(help="A style guide, whose rules are seeds and are tested.")] = None,
    model: Literal["auto", "tree", "scorecard"] = "auto",
    preset: Literal["default", "paper"] = "default",
    downstream: Annotated[Downstream | None, Option(help="What guides the paper preset on a table.")] = None,
    max_features: Annotated[int | None, Option(help="12 unless set.")] = None,
    max_leaves: Annotated[int | None, Option(help="16 unless set; more for over 11 classes.")] = None,
    max_list_words: Annotated[int | None, Option(help="10 unless set.")] = None,
    target_recall: Annotated[float | None, Option(help="Catch this share of the positive class.")] = None,
    flag_rate: Annotated[float | None, Option(help="Flag this share of rows.")] = None,
    max_minutes: Annotated[float, Option(help="The time budget. Over 5, text is searched deeper.")] = 5,
    max_tokens: MaxTokens = None,
    seed: int = 0,
    as_json: AsJson = False,
) -> None:
    """Find features and fit a model, unattended."""
    options = fest.data_options(
        label=label, task=task, pair=pair, ignore=ignore, keep=keep, target=target, positive=positive, group=group,
        date=date, split=split, seed=seed, kinds=dict(entry.rpartition("=")[::2] for entry in kind or []),
    )  # fmt: skip
    guide = read_guide(guidelines) if guidelines else []
    if not data and (unused := options.model_dump(exclude_defaults=True, exclude={"seed"})):
        raise fest.InputError(f"Give the data too, or leave out what only a new bank takes: {', '.join(unused)}.")
    made = fest.create_bank(bank, data, options) if data else fest.describe_bank(bank)
    err.print(
        f"Predicting {made.label} ({made.target}) from {', '.join(f'{n} ({k})' for n, k in made.columns.items())}."
    )
    err.print("Rows: " + ", ".join(f"{count:,} {name}" for name, count in made.rows.items()) + ".")
    for note in made.notes:
        err.print(note, style="yellow")
    if estimate := fest.estimate_spending(bank, preset, max_tokens):
        err.print(estimate)
    limits = fest.ModelOptions(
        max_features=max_features, max_leaves=max_leaves, max_list_words=max_list_words,
        target_recall=target_recall, flag_rate=flag_rate, downstream=downstream,
    )  # fmt: skip
    with progress_bar() as wait:
        job = fest.evolve(
            bank, model=model, preset=preset, max_minutes=max_minutes, max_tokens=max_tokens, seed=seed,
            statements=statement or (), expressions=expression or (), guidelines=guide, options=limits, wait=wait,
        )  # fmt: skip
    result, cost = job.finished(), job.cost
    if as_json:
        whole = result.model_dump(exclude={"next_step"}) | fest.get_rules(bank).model_dump(exclude={"summary"})
        print(json.dumps(whole | {"bank": bank, "notes": made.notes, "cost": cost.model_dump()}))
        return
    show_model(bank, result.summary)
    show_verdicts(result.guidelines)
    spent = f", {cost.requests:,} requests, {cost.tokens:,} tokens" if cost.requests else ""
    spent += "" if cost.dollars is None else f", ${cost.dollars:.4f}"
    out.print(f"Stopped because {result.stopped_because}. {cost.judgements:,} judgements{spent}, {cost.seconds:.0f} s.")
