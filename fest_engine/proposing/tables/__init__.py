"""Mining features from a table: its columns, and formulas over them."""

from fest_engine.features.feature import Proposal
from fest_engine.models.problem import outcomes
from fest_engine.proposing.base import Brief
from fest_engine.proposing.tables.columns import column_features
from fest_engine.proposing.tables.search import search_formulas


def mine_table(brief: Brief) -> list[Proposal]:
    plain = column_features(brief.schema, brief.views[0], outcomes(brief.target, brief.schema))
    # The first round gives the model of the columns alone, which formulas then have to beat.
    return plain + (search_formulas(brief, plain) if brief.round and not brief.schema.pair else [])
