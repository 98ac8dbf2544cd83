"""Tools that find features and fit a model."""

from typing import Annotated, Literal

from mcp.server.mcpserver import Context
from mcp.types import CallToolResult
from pydantic import Field

import fest_engine as fest
from fest_mcp.pictures import illustrated
from fest_mcp.tools.common import Minutes, Tokens, Tools, waiting

ModelChoice = Literal["auto", "tree", "scorecard"]
Guidelines = Annotated[
    list[str],
    Field(description='Style rules for the `positive` class. To set the check: "Be upbeat => The tone is cheerful."'),
]


def register(tools: Tools) -> None:
    @tools.add(read_only=True)
    def get_examples(bank: str, pairs: int = 8, page: int = 1) -> Annotated[CallToolResult, fest.Examples]:
        """Contrasting training pairs to propose features from, what was tried, and how to write features for this
        bank's judge. Once there is a model, half of the pairs are its errors. Fewer pairs show longer texts and larger
        images."""
        found = fest.get_examples(bank, pairs, page)
        shown = [example for pair in found.pairs for example in pair]
        return illustrated(found, [(f"{one.id} ({one.label})", path) for one in shown for path in one.images])

    @tools.add()
    def propose_features(
        context: Context,
        bank: str,
        statements: list[str] = [],
        expressions: list[str] = [],
        guidelines: Guidelines = [],
        column: Annotated[str, Field(description="The one column these statements are about")] = "",
        reason: str = "",
    ) -> fest.JobReport[fest.Proposed]:
        """Add candidate features. Given none, the built-in proposer suggests some.

        statements: short, general claims that a judge checks against each sample: "The writer asks for help.",
        "Pets are allowed." One claim each, with no "or", "and" or "not", and not a sentence copied from a sample.
        Wording matters, so try 2 or 3 wordings of a good idea; 10 to 25 a round is right.
        expressions: exact and free, so add many: share(text, "i", "me", "my"), count_chars(text, "!"), words(text),
        log(age) * cement / water. A word list has one theme and at most 10 entries. get_examples lists functions.
        To name one: 'hedges: count(text, "maybe", "perhaps")'."""
        return fest.propose_features(
            bank, statements, expressions, guidelines=guidelines, column=column or None, reason=reason,
            wait=waiting(context),
        )  # fmt: skip

    @tools.add()
    def dedup_features(context: Context, bank: str) -> fest.JobReport[fest.Deduplicated]:
        """Merge candidate statements that mean the same, and say which. A statement and its negation stay apart.
        Skip it if you want several wordings of one idea to race."""
        return fest.dedup_features(bank, wait=waiting(context))

    @tools.add()
    def score_features(
        context: Context, bank: str, max_minutes: Minutes = 5, max_tokens: Tokens = 0
    ) -> fest.JobReport[fest.Scored]:
        """Evaluate the candidates on training rows. They race: those that add least to the model are dropped after
        a few rows. Reports each one's signed correlation and coverage (share of rows over 50% likely or not zero;
        of pairs, that differ)."""
        return fest.score_features(bank, max_minutes=max_minutes, max_tokens=max_tokens or None, wait=waiting(context))

    @tools.add(idempotent=False)
    def fit_tree(
        context: Context,
        bank: str,
        model: ModelChoice = "auto",
        max_features: Annotated[int, Field(description="12 unless set")] = 0,
        max_leaves: Annotated[int, Field(description="16 unless set; more for many classes")] = 0,
        max_list_words: Annotated[int, Field(description="10 unless set")] = 0,
        target_recall: Annotated[float, Field(description="Catch this share of the positive class; 0 unsets")] = -1,
        flag_rate: Annotated[float, Field(description="Flag this share of rows; 0 unsets")] = -1,
    ) -> fest.JobReport[fest.Fitted]:
        """Fit a small tree on the scored features (auto: a points scorecard if that is clearly better) and drop
        features unused in 3 fits. Returns the rules (scorecard bands worth 0 are left out), the validation score, and
        each feature's importance and stability (share of cross-validation folds using it). A rule's
        validation_result is the whole model's accuracy (for a number, mean error) on its validation rows. Limits and
        targets stay set."""
        options = fest.ModelOptions(
            max_features=max_features or None,
            max_leaves=max_leaves or None,
            max_list_words=max_list_words or None,
            target_recall=None if target_recall == -1 else target_recall,
            flag_rate=None if flag_rate == -1 else flag_rate,
        )
        return fest.fit_tree(bank, model=model, options=options, wait=waiting(context))

    @tools.add(idempotent=False)
    def evolve(
        context: Context,
        bank: str,
        model: ModelChoice = "auto",
        preset: Literal["default", "paper"] = "default",
        max_minutes: Minutes = 5,
        max_tokens: Tokens = 0,
        seed: int = 0,
        statements: Annotated[list[str], Field(description="Seed features, as in propose_features")] = [],
        expressions: list[str] = [],
        guidelines: Guidelines = [],
    ) -> fest.JobReport[fest.Fitted]:
        """Run the whole loop unattended (propose, deduplicate, score, fit, prune), going on from the features the
        bank has. Ends within its budget with the best model so far. Over 5 minutes, it searches text deeper."""
        return fest.evolve(
            bank, model=model, preset=preset, max_minutes=max_minutes, max_tokens=max_tokens or None, seed=seed,
            statements=statements, expressions=expressions, guidelines=guidelines, wait=waiting(context),
        )  # fmt: skip
