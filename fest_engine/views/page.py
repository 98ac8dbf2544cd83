"""The HTML report, and the part of it that the MCP App shows. Neither has a script or makes a request."""

import math
from dataclasses import dataclass
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from fest_engine.bank import Bank
from fest_engine.bank.history import SEALED_ROWS
from fest_engine.judging.asking import Asker
from fest_engine.models.metrics import METRIC_NAMES, Score
from fest_engine.models.ranges import number
from fest_engine.views.findings import Checks, rounds
from fest_engine.views.outline import Outline, counted, percent
from fest_engine.views.samples import rule_samples

SAMPLES_IN_REPORT = 160
# Hosts refuse results over about 150,000 characters, so the App gets fewer samples until its view fits.
SAMPLES_IN_VIEW = (64, 24, 0)
LONGEST_VIEW = 100_000
MOST_STEPS_ON_AXIS = 5


@dataclass
class Scale:
    """From values to places on a chart."""

    low: float
    high: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low) if self.high > self.low else 0.5
        return round(self.start + share * (self.end - self.start), 1)

    @property
    def ticks(self) -> list[float]:
        if not (least := (self.high - self.low) / MOST_STEPS_ON_AXIS) > 0:
            return [self.low]
        power = 10.0 ** math.floor(math.log10(least))
        step = next(unit * power for unit in (1, 2, 5, 10) if unit * power >= least)
        return [step * n for n in range(math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9) + 1)]


def _tick(value: float) -> str:
    return f"{number(value / 1e6)}M" if abs(value) >= 1e6 else number(value)


_templates = Environment(
    loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_templates.globals.update(Scale=Scale, METRIC_NAMES=METRIC_NAMES)
_templates.filters.update(percent=percent, counted=counted, tick=_tick)


def view_html(bank: Bank, outline: Outline, asker: Asker, *, samples: bool) -> str:
    """A fragment with its own style: the scores, and the rules with their samples."""
    for most in SAMPLES_IN_VIEW if samples else [0]:
        html = _templates.get_template("view.html").render(_view(bank, outline, asker, most))
        if len(html) <= LONGEST_VIEW:
            break
    return html


def report_html(bank: Bank, outline: Outline, asker: Asker, *, samples: bool) -> str:
    return _templates.get_template("report.html").render(
        _view(bank, outline, asker, SAMPLES_IN_REPORT * samples),
        checks=Checks(bank, outline, asker),
        rounds=rounds(bank),
        edits=[edit for number, edit in bank.edits.made().items() if number in outline.version.edits],
        rows=bank.samples.counts(),
        suspects=bank.get("suspects", []),
    )


def _view(bank: Bank, outline: Outline, asker: Asker, most_samples: int) -> dict[str, Any]:
    tests = [event.detail for event in bank.history.events(action="tested")]
    own = [test for test in tests if (test["version"], test["on"]) == (outline.version.number, SEALED_ROWS)]
    on_files = [event.detail for event in bank.history.events(action="evaluated")]
    latest = next((found for found in reversed(on_files) if found["version"] == outline.version.number), None)
    return {
        "on_file": latest and (latest["on"], Score(**latest["score"])),
        "bank": bank.name,
        "outline": outline,
        "tested": Score(**own[-1]["score"]) if own else None,
        "tfidf": own[-1].get("tfidf") if own else None,
        "times_tested": len(tests),
        "samples": rule_samples(bank, outline, asker, most_samples) if most_samples else {},
    }
