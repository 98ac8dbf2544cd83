"""A batch of token sequences as one list of vectors, so that a token which several share is computed once."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

# Few distinct shapes, because the matrix library compiles a kernel for each one.
LENGTH_STEP, VECTORS_STEP = 4, 32
# On a GPU, a block costs more to start than its padding does to compute.
LENGTH_STEP_ON_GPU = 64


class Block(NamedTuple):
    """Sequences of one padded length. Padding changes the last bits, so a sequence's own length decides it."""

    places: torch.Tensor
    """Shape (rows, length): where each token is among the vectors."""
    padding: torch.Tensor
    own: torch.Tensor
    """The tokens that are not borrowed, as positions in the flattened `places`."""


class Layout:
    def __init__(self, device: torch.device) -> None:
        self.starts: list[int] = []
        """Where each sequence's first token is among the vectors."""
        self._device, self._step = device, LENGTH_STEP if device.type == "cpu" else LENGTH_STEP_ON_GPU
        self._sources: list[int] = []
        self._rows: dict[int, list[tuple[np.ndarray, np.ndarray, np.ndarray]]] = defaultdict(list)

    def add(self, sequence: Sequence[int], borrowed: Sequence[int] = ()) -> list[int]:
        """Gives its tokens' places. Those after its first take the `borrowed` places, as far as they go."""
        length = len(sequence)
        places, own = np.zeros(length + -length % self._step, np.int64), np.r_[0, 1 + len(borrowed) : length]
        places[own] = len(self._sources) + np.arange(len(own))
        places[1 : 1 + len(borrowed)] = borrowed
        self.starts.append(len(self._sources))
        self._sources += [sequence[position] for position in own]
        rows = self._rows[len(places)]
        rows.append((places, np.arange(len(places)) >= length, len(rows) * len(places) + own))
        return places[:length].tolist()

    def sources(self) -> torch.Tensor:
        """The entry of its sequence that each vector starts from."""
        return torch.tensor(self._sources + [0] * (-len(self._sources) % VECTORS_STEP), device=self._device)

    def blocks(self) -> list[Block]:
        found = []
        for rows in self._rows.values():
            places, padding, own = zip(*rows, strict=True)
            parts = np.stack(places), np.stack(padding), np.hstack(own)
            found.append(Block(*(torch.from_numpy(part).to(self._device) for part in parts)))
        return found
