"""Words and columns that no feature may use."""

from dataclasses import replace

from pydantic import BaseModel, Field

from fest_engine.data.schema import IMAGE, Schema
from fest_engine.data.sentences import words
from fest_engine.errors import InputError
from fest_engine.features.expressions import Expression, parse, quote_column
from fest_engine.features.expressions.tree import Call, Node, Text, walk
from fest_engine.features.feature import Feature, Proposal

ENDINGS = ("", "s", "es", "'s")


def mentions(text: str, phrase: str, *, prefix: bool = False) -> bool:
    """Whether the text has the phrase or its plural. With `prefix`, a text that ends in * stands for all it matches."""
    found, wanted = f" {' '.join(words(text))} ", " ".join(words(phrase))
    if prefix and text.strip().endswith("*") and found.strip():
        stems = {found.strip(), found.split()[-1]}
        if any(wanted.startswith(stem) for stem in stems):
            return True
    if phrase.endswith("*"):
        return f" {wanted}" in found
    return any(f" {wanted}{ending} " in found for ending in ENDINGS)


def listed_words(feature: Feature, schema: Schema) -> list[str]:
    """The words, phrases and values that an expression looks for."""
    nodes = walk(parse(feature.definition, schema.readable).tree)
    return [node.value for node in nodes if isinstance(node, Text) and words(node.value)]


class Bans(BaseModel):
    words: list[str] = []
    columns: list[str] = []
    directed: dict[str, str] = {}
    """Columns with a fixed direction, which they would escape inside a formula; each with its own feature's id."""
    heirs: list[str] = Field(default=[], exclude=True)
    """Rewordings of those features, which have taken their direction over."""

    def hidden_from(self, schema: Schema) -> Schema:
        """The schema as proposers should see it."""
        if not self.columns:
            return schema
        columns = {name: kind for name, kind in schema.columns.items() if name not in self.columns}
        return schema.model_copy(update={"columns": columns})

    def hides(self, feature: Feature, schema: Schema) -> str | None:
        """A banned column that the feature reads."""
        read = _real_columns(feature.columns, schema) if self.columns else []
        return next((name for name in read if name in self.columns), None)

    def broken_by(self, feature: Feature, schema: Schema) -> str | None:
        """Why the feature is not allowed, if it is not."""
        if read := self.hides(feature, schema):
            return f"it reads the banned column {read!r}"
        for name, own in self.directed.items() if feature.kind == "formula" else ():
            is_bound = feature.id in (own, *self.heirs)
            harmless = is_bound or feature.definition in (one := quote_column(name), f"missing({one})")
            if name in feature.columns and not harmless:
                return f"it could undo the direction fixed for {name!r}"
        if not self.words:
            return None
        judged = feature.kind == "judged"
        for text in [feature.definition] if judged else listed_words(feature, schema):
            if word := self.word_in(text, prefix=not judged):
                return f"it mentions the banned word {word!r}"
        return None

    def word_in(self, text: str, *, prefix: bool = True) -> str | None:
        return next((word for word in self.words if mentions(text, word, prefix=prefix)), None)

    def check(self, feature: Feature, schema: Schema, replacing: str | None = None) -> None:
        is_heir = replacing in (*self.directed.values(), *self.heirs)
        bans = self.model_copy(update={"heirs": [feature.id]}) if is_heir else self
        if reason := bans.broken_by(feature, schema):
            raise InputError(
                f"{feature.definition[:80]!r} is not allowed: {reason}. Leave that out, or undo the ban with edit_bank."
            )

    def trimmed(self, proposal: Proposal, schema: Schema) -> Proposal:
        """With banned words taken out of its word lists, where that leaves any."""
        if proposal.judged or not self.words:
            return proposal
        expression = parse(proposal.definition, schema.readable)
        if (source := Expression(self._trimmed(expression.tree)).source) == expression.source:
            return proposal
        # Its name may list the words.
        return proposal.model_copy(update={"definition": source, "name": ""})

    def _trimmed(self, node: Node) -> Node:
        if not isinstance(node, Call):
            return node
        arguments = tuple(map(self._trimmed, node.arguments))
        allowed = tuple(
            argument for argument in arguments if not (isinstance(argument, Text) and self.word_in(argument.value))
        )
        # A ranking without one of its values would be unknown for every row that has it.
        is_a_set = node.function.repeats and not node.function.ordered
        can_shrink = is_a_set and any(isinstance(argument, Text) for argument in allowed)
        return replace(node, arguments=allowed if can_shrink else arguments)


def _real_columns(names: list[str], schema: Schema) -> list[str]:
    """`text` stands for every text column and `image` for the first image column, unless they are real names."""
    stands_for = {name: schema.named(schema.readable[name]) for name in names if name not in schema.columns}
    return [real for name in names for real in stands_for.get(name, [name])[: 1 if name == IMAGE else None]]
