"""Which rows are too closely related to be in different splits."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from fest_engine.data.cells import UNSPACED_SCRIPTS, matches, replace, to_cells
from fest_engine.data.images import MINIATURE_SIDE, file_digest, miniature
from fest_engine.data.schema import Schema
from fest_engine.errors import InputError

HASHES = 48
BAND = 3
SIMILAR = 0.6
"""The share of word pairs that near-duplicates have in common."""
CHARACTERS_COMPARED = 1_500
# Images are near-duplicates if their miniatures differ by under about half of this, of 255.
LEVELS_PER_READING = 6
LARGEST_SHARE = 0.1
ENOUGH_TEXTS = 30
LONG_CHAIN = 20
COMMONPLACE_SHARE, MOST_COMMONPLACE = 0.03, 5
# In an index, wider bands keep unrelated texts from meeting among a hundred thousand.
INDEXED_BANDS, INDEXED_BAND = 16, 4

Links = np.ndarray
"""Pairs of row positions, of shape (2, n)."""


class Variety(NamedTuple):
    rows: int
    distinct: int
    """How many different inputs they have."""

    def is_distinctive(self, schema: Schema) -> bool:
        """Where few different rows are possible, equal rows are separate cases and not copies."""
        return (
            self.distinct > self.rows / 2 or schema.has_copies or (self.distinct >= ENOUGH_TEXTS and schema.judgeable)
        )


class Excerpt(NamedTuple):
    """Says that a frame holds only new rows and the rows of a bank that they may be related to."""

    splits: np.ndarray
    """Of the frame's rows; empty for a new one."""
    whole: Variety

    def straddling(self, units: np.ndarray) -> np.ndarray:
        """Which rows have a unit that is long and already lies in several splits."""
        spans = sum(np.isin(units, units[self.splits == name]) for name in {*self.splits} - {""})
        return (np.bincount(units)[units] > LONG_CHAIN) & (spans > 1)


class Units(NamedTuple):
    """Each holds a number for every row, equal for rows that must share a split."""

    close: np.ndarray
    """Copies, and rows of one group."""
    wide: np.ndarray
    """With those that only resemble them."""


def related_rows(frame: pd.DataFrame, groups: np.ndarray, schema: Schema, excerpt: Excerpt | None = None) -> Units:
    rows, images, inputs = len(frame), schema.named("image"), contents(frame, schema)
    firm = [_equal(groups)]
    identical = row_keys(inputs := in_one_order(inputs, schema))
    variety = excerpt.whole if excerpt else Variety(rows, len(np.unique(identical)))
    if variety.is_distinctive(schema):
        links = _equal(identical)
        firm.append(links[:, ~is_commonplace(identical, excerpt)[links[0]]])

    copies = [_equal(inputs.to_numpy().T.ravel() if schema.pair else inputs[name].to_numpy()) for name in images]
    similar = []
    if images:
        signatures, readable = _image_signatures(frame[images].to_numpy().T.ravel(), HASHES)
        similar += [links[:, readable[links].all(0)] for links in _similar(signatures)]
    if schema.named("text"):
        signatures, has_words = _signatures(_texts(frame, schema), HASHES)
        copies.append(_equal(np.where(has_words, _combined(signatures).astype(object), "")))
        similar += [links[:, has_words[links[0]]] for links in _similar(signatures)]

    # Texts from one template resemble each other in a chain, and one headline may be paired with every other.
    # Links that would put so many rows in one split are dropped, the weakest first.
    copies, similar = [links % rows for links in copies], [links % rows for links in similar]
    for weakest in (similar, copies):
        units = _components(firm + copies + similar, rows)
        sizes = np.bincount(units)[units]
        chained = sizes > max(LARGEST_SHARE * variety.rows, 4)
        if excerpt:
            # Only the near end of a chain is here. One that lies in several splits was found too long before.
            chained |= excerpt.straddling(units)
        weakest[:] = [links[:, ~chained[links[0]]] for links in weakest]
    return Units(_components(firm + copies, rows), _components(firm + copies + similar, rows))


def in_one_order(frame: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """The same for a pair and its mirror image."""
    if not schema.pair:
        return frame
    first, second = (frame[side] for side in schema.pair)
    return pd.concat([first.where(first < second, second), second.where(first < second, first)], axis=1)


def is_commonplace(keys: np.ndarray, excerpt: Excerpt | None = None) -> np.ndarray:
    """Which rows are the usual one, such as a dormant account's zeros: many cases, and not copies of one.

    Oversampling makes common rows too, but makes many of them.
    """
    codes = pd.factorize(keys)[0]
    if excerpt:
        # It was found to be so before if it lies in several splits.
        return excerpt.straddling(codes)
    counts = np.bincount(codes)
    others = np.sort(counts)[-MOST_COMMONPLACE - 1 :][:1].sum()
    return counts[codes] > max(LONG_CHAIN, COMMONPLACE_SHARE * len(keys), 3 * others)


def sharing_any(*keys: np.ndarray) -> np.ndarray:
    """A number from 0 for each row, equal for rows that are joined by equal keys of any of these kinds."""
    return _components([*map(_equal, keys)], len(keys[0]))


def input_keys(frame: pd.DataFrame, schema: Schema) -> np.ndarray:
    """A number for each row, equal for rows with the very same inputs."""
    return row_keys(contents(frame, schema))


def kin_keys(frame: pd.DataFrame, groups: np.ndarray, schema: Schema) -> np.ndarray:
    """Shape (rows, keys). Related rows almost always share a key, whatever frames they are in. 0 is no key."""
    images, inputs = schema.named("image"), contents(frame, schema)
    cells = [np.asarray(groups, object), *(inputs[name].to_numpy(object) for name in schema.pair or images)]
    keys = [*map(cell_keys, cells)] + [row_keys(frame)] * bool(images)
    hashes = INDEXED_BANDS * INDEXED_BAND
    signed = [_image_signatures(frame[name].to_numpy(), hashes) for name in images if len(frame)]
    if schema.named("text") and len(frame):
        signed.append(_signatures(_texts(frame, schema), hashes, lasting=True))
    for signatures, usable in signed:
        bands = _combined(signatures.reshape(-1, INDEXED_BAND)).reshape(-1, INDEXED_BANDS) * usable[:, None]
        keys += np.split(bands, len(bands) // len(frame))
    return np.column_stack(keys)


def image_keys(paths: pd.Series) -> np.ndarray:
    """Among `kin_keys`, those that stand for these files' contents."""
    return cell_keys(paths.map(file_digest).to_numpy(object))


def cell_keys(cells: np.ndarray) -> np.ndarray:
    return np.where(cells == "", 0, pd.util.hash_array(cells))


def contents(frame: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """With each image's digest in place of its path."""
    inputs = frame.copy(deep=False)
    for name in schema.named("image"):
        inputs[name] = frame[name].map(file_digest)
    return inputs


def _texts(frame: pd.DataFrame, schema: Schema) -> pa.Array:
    """One side of the pairs, then the other. Or else each text column's start, so that none crowds out the others."""
    names = schema.named("text")
    if schema.pair:
        return to_cells(pd.concat([frame[name] for name in names]))
    starts = [frame[name].str.slice(0, CHARACTERS_COMPARED // len(names)) for name in names]
    return to_cells(starts[0].str.cat(starts[1:], sep=" ") if starts[1:] else starts[0])


def row_keys(frame: pd.DataFrame) -> np.ndarray:
    return pd.util.hash_pandas_object(frame, index=False).to_numpy()


def _combined(hashes: np.ndarray) -> np.ndarray:
    """One hash for each row of them."""
    combined = np.zeros(len(hashes), np.uint64)
    for column in hashes.T:
        combined = pd.util.hash_array(combined + column)
    return combined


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


def _signatures(texts: pa.Array, hashes: int, *, lasting: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """MinHash over pairs of neighbouring words, and whether each text has any word.

    Only `lasting` signatures can be compared with those of another call. The others decide what a seed's split is.
    """
    plain = pc.utf8_lower(pc.utf8_slice_codeunits(texts, 0, CHARACTERS_COMPARED))
    if matches(plain, UNSPACED_SCRIPTS).any():
        plain = replace(plain, f"({UNSPACED_SCRIPTS})", r" \1 ")
    tokens = pc.utf8_split_whitespace(plain)
    encoded = tokens.flatten().dictionary_encode()
    # Punctuation is taken off the vocabulary, which is far smaller than the texts.
    words = replace(encoded.dictionary, r"\pP+", "")
    indices = encoded.indices.to_numpy()
    is_word = matches(words, ".")[indices]
    if lasting:
        codes = pd.util.hash_array(words.to_numpy(zero_copy_only=False)) >> np.uint64(33)
    else:
        codes = words.dictionary_encode().indices.to_numpy().astype(np.uint64)
    ids = codes[indices[is_word]] + np.uint64(1)
    bounds = np.concatenate([[0], np.cumsum(is_word)])[tokens.offsets.to_numpy()]
    has_words = np.diff(bounds) > 0
    starts = bounds[:-1][has_words]
    before = np.roll(ids, 1)
    before[starts] = 0
    shingles = pd.util.hash_array(ids << np.uint64(32) | before).astype(np.uint32)
    signatures = np.zeros((len(texts), hashes), np.uint32)
    for at, odd in enumerate(np.random.default_rng(0).integers(2**32, size=hashes, dtype=np.uint32) | np.uint32(1)):
        signatures[has_words, at] = np.minimum.reduceat(shingles * odd, starts)
    return signatures, has_words


def _image_signatures(paths: np.ndarray, hashes: int) -> tuple[np.ndarray, np.ndarray]:
    """Each hash is a coarse reading of the miniature along a random direction. Also whether each could be read."""
    pixels = np.full((len(paths), 3 * MINIATURE_SIDE**2), np.nan, np.float32)
    for row, path in zip(pixels, paths, strict=True):
        with suppress(InputError):
            row[:] = miniature(path)
    random = np.random.default_rng(0)
    directions = random.standard_normal((pixels.shape[1], hashes), np.float32) / pixels.shape[1] ** 0.5
    readings = np.nan_to_num(pixels @ directions) / LEVELS_PER_READING + random.random(hashes)
    return np.floor(readings).astype(np.int32).view(np.uint32), ~np.isnan(pixels[:, 0])


def _similar(signatures: np.ndarray) -> Iterator[Links]:
    """Only those that agree on a whole band of their signatures are compared."""
    for at in range(0, HASHES, BAND):
        links = _equal(_combined(signatures[:, at : at + BAND]))
        yield links[:, (signatures[links[0]] == signatures[links[1]]).mean(axis=1) >= SIMILAR]
