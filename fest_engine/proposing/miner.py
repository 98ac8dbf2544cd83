"""The proposer that needs no key and no caller."""

from fest_engine.features.feature import Proposal
from fest_engine.proposing.base import Brief
from fest_engine.proposing.images import mine_images
from fest_engine.proposing.tables import mine_table
from fest_engine.proposing.text import mine_text

MINERS = [
    mine_images,
    mine_text,
    mine_table,
]


class Miner:
    name = "miner"

    def propose(self, brief: Brief) -> list[Proposal]:
        return [proposal for mine in MINERS for proposal in mine(brief)]
