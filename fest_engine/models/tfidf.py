"""The black box that a model of texts is compared with: a linear model over TF-IDF of words and word pairs."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import normalize

from fest_engine.data.schema import Schema

WORD = re.compile(r"\w\w+")


def tfidf_predictions(
    schema: Schema, known: Sequence[tuple[pd.DataFrame, np.ndarray]], unseen: pd.DataFrame, *, balanced: bool
) -> np.ndarray | None:
    """None when the texts have no words."""
    columns, target = list(schema.pair or schema.named("text")), np.concatenate([part for _, part in known])
    texts = pd.concat([*(part for part, _ in known), unseen])[columns].to_numpy().ravel()
    if (cells := tfidf(texts, len(target) * len(columns))) is None:
        return None
    parts = [cells[place :: len(columns)] for place in range(len(columns))]
    rows = parts[0] - parts[1] if schema.pair else sparse.hstack(parts, format="csr")
    rows = rows @ _merging_lone_terms(rows[: len(target)])
    classifier = LogisticRegression(C=10, max_iter=300, class_weight="balanced" if balanced else None)
    learner = Ridge() if schema.target == "numeric" else classifier
    return learner.fit(rows[: len(target)], target).predict(rows[len(target) :])


def tfidf(texts: np.ndarray, known: int) -> sparse.csr_matrix | None:
    """What scikit-learn's vectoriser gives when fitted on the first `known` texts, with the terms in another order."""
    words, text_of = _words(texts)
    if not (text_of < known).any():
        return None
    follows = text_of[1:] == text_of[:-1]
    pairs, _ = pd.factorize((words[:-1] << 32 | words[1:])[follows])
    terms, holders = np.append(words, words.max() + 1 + pairs), np.append(text_of, text_of[1:][follows])
    table = sparse.csr_matrix((np.ones(len(terms)), (holders, terms)), (len(texts), terms.max() + 1))
    table = table[:, np.flatnonzero(np.bincount(terms[holders < known]))]
    return TfidfTransformer(sublinear_tf=True).fit(table[:known]).transform(table, copy=False)


def _words(texts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A number for each word in turn, and the position of its text. Each distinct run of characters is read once."""
    runs = pc.ascii_split_whitespace(pa.array(texts, pa.large_string()))
    encoded = runs.flatten().dictionary_encode()
    words = pa.array([WORD.findall(run.lower()) for run in encoded.dictionary.to_pylist()], pa.large_list(pa.string()))
    numbers = pa.LargeListArray.from_arrays(words.offsets, words.flatten().dictionary_encode().indices)
    numbers = numbers.take(encoded.indices)
    text_of = pc.list_parent_indices(runs).take(pc.list_parent_indices(numbers))
    return numbers.flatten().to_numpy().astype(np.int64), text_of.to_numpy()


def _merging_lone_terms(rows: sparse.csr_matrix) -> sparse.csr_matrix:
    """Shape (terms, fewer). Most terms occur in one row only, and a ridge fits those of a row just as it fits one."""
    shared = np.bincount(rows.indices, minlength=rows.shape[1]) > 1
    lone = rows.copy()
    lone.data[shared[rows.indices]] = 0
    lone.eliminate_zeros()
    return sparse.vstack([sparse.identity(len(shared), format="csr")[shared], normalize(lone)]).T.tocsr()
