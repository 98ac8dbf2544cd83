"""Which rows are too closely related to be in different splits."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from fest_engine.data.cells import UNSPACED_SCRIPTS, matches, replace, to_cells
from fest_engine.data.schema import Schema

HASHES = 48
BAND = 3
SIMILAR = 0.6
"""The share of word pairs that near-duplicates have in common."""
CHARACTERS_COMPARED = 1_500
LARGEST_SHARE = 0.1
ENOUGH_TEXTS = 30

Links = np.ndarray
"""Pairs of row positions, of shape (2, n)."""


def related_rows(frame: pd.DataFrame, groups: np.ndarray, schema: Schema) -> np.ndarray:
    """A number for each row, equal for rows that must share a split."""
    rows, images, inputs = len(frame), schema.named("image"), _contents(frame, schema)
    firm = [_equal(groups)]
    if schema.pair:
        first, second = (inputs[side] for side in schema.pair)
        inputs = pd.DataFrame({0: first.where(first < second, second), 1: second.where(first < second, first)})
    identical = _row_keys(inputs)
    if rows_are_distinctive(identical, schema):
        firm.append(_equal(identical))

    copies = [_equal(inputs.to_numpy().T.ravel() if schema.pair else inputs[name].to_numpy()) for name in images]
    similar = []
    if names := schema.named("text"):
        texts = pd.concat([frame[name] for name in names]) if schema.pair else _joined(frame, names)
        signatures, has_words = _signatures(to_cells(texts))
        copies.append(_equal(np.where(has_words, _row_keys(pd.DataFrame(signatures)).astype(object), "")))
        similar = [links[:, has_words[links[0]]] for links in _similar(signatures)]

    # Texts from one template resemble each other in a chain, and one headline may be paired with every other.
    # Links that would put so many rows in one split are dropped, the weakest first.
    copies, similar = [links % rows for links in copies], [links % rows for links in similar]
    for weakest in (similar, copies):
        units = _components(firm + copies + similar, rows)
        chained = np.bincount(units)[units] > max(LARGEST_SHARE * rows, 4)
        weakest[:] = [links[:, ~chained[links[0]]] for links in weakest]
    return _components(firm + copies + similar, rows)


def input_keys(frame: pd.DataFrame, schema: Schema) -> np.ndarray:
    """A number for each row, equal for rows with the very same inputs."""
    return _row_keys(_contents(frame, schema))


def rows_are_distinctive(keys: np.ndarray, schema: Schema) -> bool:
    """Where few different rows are possible, equal rows are separate cases and not copies."""
    distinct = len(np.unique(keys))
    return distinct > len(keys) / 2 or (distinct >= ENOUGH_TEXTS and schema.judgeable)


def _contents(frame: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    inputs = frame.copy(deep=False)
    for name in schema.named("image"):
        inputs[name] = frame[name].map(_digest)
    return inputs


def _joined(frame: pd.DataFrame, names: list[str]) -> pd.Series:
    """The start of each text column, so that a long one does not crowd out the others."""
    starts = [frame[name].str.slice(0, CHARACTERS_COMPARED // len(names)) for name in names]
    return starts[0].str.cat(starts[1:], sep=" ") if starts[1:] else starts[0]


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


def _signatures(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """MinHash over pairs of neighbouring words, and whether each text has any word."""
    plain = pc.utf8_lower(pc.utf8_slice_codeunits(texts, 0, CHARACTERS_COMPARED))
    if matches(plain, UNSPACED_SCRIPTS).any():
        plain = replace(plain, f"({UNSPACED_SCRIPTS})", r" \1 ")
    tokens = pc.utf8_split_whitespace(plain)
    encoded = tokens.flatten().dictionary_encode()
    # Punctuation is taken off the vocabulary, which is far smaller than the texts.
    words = replace(encoded.dictionary, r"\pP+", "")
    indices = encoded.indices.to_numpy()
    is_word = matches(words, ".")[indices]
    ids = words.dictionary_encode().indices.to_numpy().astype(np.uint64)[indices[is_word]] + np.uint64(1)
    bounds = np.concatenate([[0], np.cumsum(is_word)])[tokens.offsets.to_numpy()]
    has_words = np.diff(bounds) > 0
    starts = bounds[:-1][has_words]
    before = np.roll(ids, 1)
    before[starts] = 0
    shingles = pd.util.hash_array(ids << np.uint64(32) | before).astype(np.uint32)
    signatures = np.zeros((len(texts), HASHES), np.uint32)
    for at, odd in enumerate(np.random.default_rng(0).integers(2**32, size=HASHES, dtype=np.uint32) | np.uint32(1)):
        signatures[has_words, at] = np.minimum.reduceat(shingles * odd, starts)
    return signatures, has_words


def _similar(signatures: np.ndarray) -> Iterator[Links]:
    """Only texts that agree on a whole band of their signatures are compared."""
    for at in range(0, HASHES, BAND):
        links = _equal(_row_keys(pd.DataFrame(signatures[:, at : at + BAND])))
        yield links[:, (signatures[links[0]] == signatures[links[1]]).mean(axis=1) >= SIMILAR]
