"""Mining features from text: measures of style, themed word lists and statements."""

from fest_engine.data.schema import TEXT
from fest_engine.features.feature import Proposal
from fest_engine.proposing.base import Brief
from fest_engine.proposing.text.amounts import mine_amounts
from fest_engine.proposing.text.corpus import Corpus
from fest_engine.proposing.text.recurring import Recurring
from fest_engine.proposing.text.statements import mine_statements
from fest_engine.proposing.text.style import relation_measures, style_measures
from fest_engine.proposing.text.word_lists import mine_word_lists

MOST_COLUMNS = 4


def mine_text(brief: Brief) -> list[Proposal]:
    if TEXT not in brief.schema.readable or brief.schema.readable[TEXT] != "text":
        return []
    columns = [TEXT] if brief.schema.pair else brief.schema.named("text")[:MOST_COLUMNS]
    proposals = relation_measures(columns)
    for column in columns:
        corpus = Corpus(brief, column)
        # In a text put together from stock sentences, words and lengths would only recognise the wording.
        is_late = max(brief.round, brief.earlier_rounds) >= 3
        last_resort = is_late or (not brief.in_use and brief.round >= (2 if brief.limit else 1))
        if last_resort or not Recurring(corpus).is_put_together:
            proposals += style_measures(column) + mine_word_lists(corpus) + mine_amounts(corpus)
    return proposals + (mine_statements(Corpus(brief, TEXT), columns) if brief.limit else [])
