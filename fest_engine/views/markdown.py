"""A model's rules as Markdown."""

import re
from collections.abc import Iterable

from fest_engine.views.outline import Outline, one_line, percent

MARKUP = re.compile(r"[\\`*_\[\]<>|#~&$@]|:(?=//)|(?<=www)\.")


def escaped(text: str) -> str:
    return MARKUP.sub(r"\\\g<0>", one_line(text))


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(map(escaped, row))} |" for row in [header, ["---"] * len(header), *rows])


def rules_markdown(outline: Outline) -> str:
    version = outline.version
    rules = ([outcome.id, outcome.when, outcome.then, outcome.support, outcome.checked] for outcome in outline.outcomes)
    features = (
        [feature.id, feature.name, feature.kind, feature.definition, percent(version.importances.get(feature.id, 0))]
        for feature in outline.predictor.features.values()
    )
    parts = [
        f"# {escaped(outline.title)}",
        f"A {outline.kind}, version {version.number}. Validation {version.validation}.",
        *(f"**{caution.heading}** {escaped(caution.detail)}" for caution in outline.cautions),
        "## Rules",
        escaped(outline.how_to_read),
        _table(["Rule", "When", "Then", "Support", "Checked"], rules),
        "## Features",
        _table(["Feature", "Name", "Kind", "Definition", "Importance"], features),
        escaped(outline.wording.if_unknown()),
        "These rules are associations in the data, not causes.",
    ]
    return "\n\n".join(filter(None, parts)) + "\n"
