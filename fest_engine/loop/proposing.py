"""The propose step."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from fest_engine.bank import Bank
from fest_engine.data.schema import Schema
from fest_engine.errors import InputError
from fest_engine.features.admission import TITLED, admit
from fest_engine.features.bans import Bans, listed_words
from fest_engine.features.expressions import Rows
from fest_engine.features.feature import Feature, Proposal
from fest_engine.judging.choice import JudgeChoice, make_judge
from fest_engine.loop.contrasts import contrasts, rows_per_contrast
from fest_engine.loop.presets import PUBLISHED_STATEMENTS
from fest_engine.loop.renewing import beaten_under_another_judge, beaten_under_other_terms, callers_own, try_again
from fest_engine.loop.run import Run
from fest_engine.models.problem import outcomes
from fest_engine.proposing.base import Brief, Proposer
from fest_engine.proposing.tables.columns import column_features

MOST_FEATURES = 20_000


class Added(NamedTuple):
    new: list[Feature]
    known: list[Feature]
    """Already in the bank, as they were before this call."""


def add_proposals(
    bank: Bank,
    training_rows: Callable[[], Rows],
    proposals: Sequence[Proposal],
    proposer: str,
    open_schema: Schema | None = None,
    longest_word_list: int | None = None,
) -> Added:
    """A person's or an assistant's proposals are taken all or none. A program's faulty ones are left out.

    `open_schema` and `longest_word_list` are for a ban and an option that are not in force yet.
    """
    admitted, bans = [], bank.edits.bans()
    open_schema = open_schema or bans.hidden_from(bank.schema)
    longest = longest_word_list or bank.options().longest_word_list
    for proposal in proposals:
        try:
            proposal = proposal if proposer == "caller" else bans.trimmed(proposal, bank.schema)
            # A statement about the whole sample is about the columns that are not banned.
            schema = open_schema if proposal.judged else bank.schema
            feature, meaning = admit(proposal, schema, training_rows, longest)
            bans.check(bank.features.meaning(meaning) or feature, bank.schema, proposal.parent)
            admitted.append((feature, meaning, proposal))
        except InputError as error:
            if proposer == "caller":
                raise InputError(f"{error}\nNothing was added.") from None
            bank.history.record(proposer, "refused", definition=proposal.definition[:300], reason=str(error))
    added = Added([], [])
    with bank.db.writing():
        if len(bank.features.having()) + len(admitted) > MOST_FEATURES:
            raise InputError(
                f"A bank holds at most {MOST_FEATURES:,} features. Start a new bank with the best as seeds."
            )
        for feature, meaning, proposal in admitted:
            if known := bank.features.meaning(meaning):
                titled = not proposal.judged and not proposal.parent and TITLED.fullmatch(proposal.definition)
                if proposer == "caller" and titled and feature.name != known.name:
                    bank.features.rename(known, feature.name, proposer)
                    known.name = feature.name
                added.known.append(known)
                if proposer == "caller" and known.status in ("dropped", "merged"):
                    bank.features.move(known, "candidate", proposer, "proposed again")
            else:
                added.new.append(bank.features.add(feature, meaning, proposal, proposer))
    return added


def add_columns(run: Run) -> None:
    """A table's own columns compete with whatever a caller proposes."""
    schema, rows = run.rows.open_schema, run.rows
    columns = column_features(schema, rows.train.views[0], outcomes(rows.target, schema))
    added = add_proposals(run.bank, lambda: rows.train.rows[0], columns, "miner")
    try_again(run.bank, beaten_under_other_terms(run.bank), added.known)


def uses_llm(run: Run) -> bool:
    return run.settings.proposer == "llm" or (run.settings.proposer == "auto" and bool(run.settings.llm_model))


def proposers(run: Run) -> list[Proposer]:
    from fest_engine.proposing.miner import Miner

    wanted, published = run.settings.proposer, run.preset.published
    if not uses_llm(run):
        return [Miner()]
    from fest_engine.proposing.llm import LlmProposer
    from fest_engine.proposing.tables.llm_agents import LlmFormulas

    llm = LlmProposer(run.endpoint(), most_pairs=None) if published else LlmProposer(run.endpoint())
    if pairs := run.settings.pairs:
        screen = make_judge(JudgeChoice(model=run.bank.get("embedded_judge")), run.bank.schema.language, run.endpoint)
        llm = LlmProposer(run.endpoint(), most_pairs=pairs, clusters=min(pairs, PUBLISHED_STATEMENTS), screen=screen)
    team: list[Proposer] = [llm] if run.bank.schema.judgeable else []
    if not published:
        team += [LlmFormulas(run.endpoint())] * run.bank.schema.has_columns
        team += [Miner()] * (wanted != "llm")
    return team


def propose(run: Run, round_number: int, statements: int) -> Added:
    """Have the configured proposers look at this round's batch. `statements` is how many there is time to judge."""
    rows, version = run.rows, run.bank.current()
    batch = run.preset.batch(round_number)
    predictor = version.held_out if version and not run.preset.published else None
    in_use = list(predictor.features.values()) if predictor else []
    count = rows.count_for(in_use)
    if run.preset.published:
        count = min(count, batch.stop * rows_per_contrast(rows))
    residual = outcomes(rows.target[:count], rows.schema) - rows.scores(predictor, count)
    beaten = beaten_under_other_terms(run.bank) | (beaten_under_another_judge(run) if statements else set())
    errors = np.abs(residual).sum(1) if predictor else None
    brief = Brief(
        schema=rows.open_schema,
        views=[view[:count] for view in rows.train.views],
        target=rows.target[:count],
        residual=residual,
        contrasts=contrasts(rows, range(len(batch)) if predictor else batch, errors) if rows.schema.judgeable else [],
        in_use=in_use,
        tried=[feature for feature in run.bank.features.having() if feature.id not in beaten],
        spoken_for=_spoken_for(run.bank),
        round=round_number,
        earlier_rounds=len(run.bank.history.events(action="round")),
        seed=run.seed,
        advice=run.judge.advice if statements else "",
        stop=run.should_stop,
    )
    added = Added([], [])
    team = proposers(run)
    for proposer in team:
        run.report(f"Round {round_number + 1}: proposing")
        brief.limit = -(-statements // min(2, len(team)))  # At most two of them write statements.
        proposals = [found for found in proposer.propose(brief) if found.judged or not run.preset.published]
        new, known = add_proposals(run.bank, lambda: rows.train.rows[0], proposals, proposer.name)
        added = Added(added.new + new, added.known + known)
    try_again(run.bank, beaten, added.known + callers_own(run.bank, beaten))
    return added


def _spoken_for(bank: Bank) -> Bans:
    directed = [feature for feature in map(bank.features.get, bank.limits().directions) if feature.kind == "measured"]
    listed = [entry for feature in directed for entry in listed_words(feature, bank.schema)]
    return Bans(words=bank.edits.bans().words + listed)
