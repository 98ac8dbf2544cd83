"""Numbers in a text whose size goes with the label, such as a sum of money or an error's code."""

import re
from collections import Counter

import numpy as np

from fest_engine.features.expressions import Rows, parse, quote_column, quote_text
from fest_engine.features.expressions.families.amounts import GAP
from fest_engine.features.feature import Proposal
from fest_engine.proposing.tables.screening import gains
from fest_engine.proposing.text.corpus import Corpus

LEAD = re.compile(rf"((?<!\w)[^\W\d]+|[^\w\s.,:-]){GAP}\d")
MOST_TEXTS = 2000
MOST_LEADS = 15
# Where many texts lack the number, many predictions would rest on an unknown.
LEAST_SHARE = 0.7
# In nats. Where texts of one class merely have numbers more often, counting them says so more plainly.
LEAST_GAIN = 12
FEWEST_TEXTS = 30


def mine_amounts(corpus: Corpus) -> list[Proposal]:
    brief, text = corpus.brief, quote_column(corpus.column)
    if brief.schema.pair:
        return []
    texts, rows = corpus.texts[:MOST_TEXTS], Rows(brief.views[0][:MOST_TEXTS])
    leads = Counter(lead for one in texts for lead in dict.fromkeys(LEAD.findall(one.lower())))
    usual = [lead for lead, count in leads.most_common(MOST_LEADS) if count >= LEAST_SHARE * len(texts)]
    sources = [*(f"number_after({text}, {quote_text(lead)})" for lead in usual), f"largest_number({text})"]
    proposals = []
    for source in sources:
        values = parse(source, brief.schema.readable).evaluate(rows, {})
        if (known := np.isfinite(values)).sum() < max(FEWEST_TEXTS, LEAST_SHARE * len(texts)):
            continue
        if gains(values[None, known], brief.residual[:MOST_TEXTS][known])[0] > LEAST_GAIN:
            reason = "its size goes with what the model has yet to explain"
            proposals.append(Proposal(definition=source, judged=False, reason=reason, fitted_choices=1))
    return proposals
