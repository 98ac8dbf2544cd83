"""The settings that make the one loop FEST's default search or the published algorithm."""

from dataclasses import dataclass
from typing import Literal

PresetName = Literal["default", "paper"]
PUBLISHED_STATEMENTS = 30


@dataclass(frozen=True)
class Preset:
    published: bool
    """Judge every feature on each batch, fit an unpruned tree on yes/no answers, and ignore the model's errors."""
    most_rounds: int
    good_enough: float
    least_importance: float
    first_batch: int = 50
    largest_batch: int = 200
    importance_rounds: int = 3

    def batch(self, round_number: int) -> range:
        """The contrasting pairs that a round takes."""
        sizes = [min(self.first_batch * 2**earlier, self.largest_batch) for earlier in range(round_number + 1)]
        return range(sum(sizes[:-1]), sum(sizes))


PRESETS: dict[PresetName, Preset] = {
    "default": Preset(published=False, most_rounds=8, good_enough=0.999, least_importance=0.005),
    "paper": Preset(published=True, most_rounds=10, good_enough=0.8, least_importance=0.05),
}
