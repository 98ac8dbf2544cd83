"""Which rows are too closely related to be in different splits."""

from __future__ import annotations

import hashlib
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from fest_engine.data.cells import STRING, replace
from fest_engine.data.schema import Schema

HASHES = 48
BAND = 4
SIMILAR = 0.7
"""The share of word pairs that near-duplicates have in common."""
WORDS_COMPARED = 200
LARGEST_SHARE = 0.1
ENOUGH_TEXTS = 30

Links = np.ndarray
"""Pairs of row positions, of shape (2, n)."""


def related_rows(frame: pd.DataFrame, groups: np.ndarray, schema: Schema) -> np.ndarray:
    """A number for each row, equal for rows that must share a split."""
    rows = len(frame)
    inputs = frame.assign(**{name: frame[name].map(_digest) for name in schema.named("image")})
    firm = [_equal(groups)]
    if schema.pair:
        first, second = (inputs[side] for side in schema.pair)
        inputs = pd.DataFrame({0: first.where(first < second, second), 1: second.where(first < second, first)})
    identical = _row_keys(inputs)
    distinct = len(np.unique(identical))
    # Where few different rows are possible, equal rows are separate cases and not copies.
    if distinct > rows / 2 or (distinct >= ENOUGH_TEXTS and (schema.named("text") or schema.named("image"))):
        firm.append(_equal(identical))

    loose = []
    if images := schema.named("image"):
        sides = inputs if schema.pair else inputs[images]
        loose.append(_equal(sides.to_numpy().T.ravel()) % rows)
    if schema.named("text"):
        views = schema.views(frame)
        names = ["text"] if schema.pair else schema.named("text")
        texts = pd.concat(
            [view[names[0]].str.cat(view[names[1:]], sep=" ") if names[1:] else view[names[0]] for view in views]
        )
        loose.append(_similar(pa.array(texts.to_numpy(), STRING)) % rows)
    units = _components(firm + loose, rows)
    # Texts from one template resemble each other in a chain, which would put most rows in one split.
    chained = np.bincount(units)[units] > max(LARGEST_SHARE * rows, 4)
    return _components(firm + [links[:, ~chained[links[0]]] for links in loose], rows)


def _row_keys(frame: pd.DataFrame) -> np.ndarray:
    return pd.util.hash_pandas_object(frame, index=False).to_numpy()


def _digest(path: str) -> str:
    try:
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return path


def _components(links: list[Links], rows: int) -> np.ndarray:
    ends = np.hstack(links)
    graph = coo_array((np.ones(ends.shape[1], bool), (ends[0], ends[1])), shape=(rows, rows))
    return connected_components(graph, directed=False)[1]


def _equal(keys: np.ndarray) -> Links:
    """Links each row to the first with its key. An empty key links nothing."""
    codes, _ = pd.factorize(keys)
    first = np.unique(codes, return_index=True)[1][codes]
    later = first != np.arange(len(keys))
    if keys.dtype.kind in "OUT":
        later &= keys != ""
    return np.stack([np.flatnonzero(later), first[later]])


def _similar(texts: pa.Array) -> Links:
    """MinHash over pairs of neighbouring words; texts that agree on a whole band are then compared."""
    plain = pc.utf8_lower(pc.utf8_slice_codeunits(texts, 0, 8 * WORDS_COMPARED))
    plain = replace(replace(plain, r"([\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}])", r" \1 "), r"\pP+", "")
    words = pc.utf8_split_whitespace(pc.utf8_trim_whitespace(plain))
    ids = words.flatten().dictionary_encode().indices.to_numpy().astype(np.uint64) + np.uint64(1)
    starts = words.offsets.to_numpy()[:-1]
    before = np.roll(ids, 1)
    before[starts] = 0
    shingles = pd.util.hash_array(ids << np.uint64(32) | before).astype(np.uint32)
    multipliers = np.random.default_rng(0).integers(2**32, size=HASHES, dtype=np.uint32) | np.uint32(1)
    signatures = np.column_stack([np.minimum.reduceat(shingles * odd, starts) for odd in multipliers])
    bands = [_row_keys(pd.DataFrame(signatures[:, at : at + BAND])) for at in range(0, HASHES, BAND)]
    links = np.hstack([_equal(band) for band in bands])
    has_words = pc.utf8_length(pc.utf8_trim_whitespace(plain)).to_numpy() > 0
    return links[:, ((signatures[links[0]] == signatures[links[1]]).mean(axis=1) >= SIMILAR) & has_words[links[0]]]
