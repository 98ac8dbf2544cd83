"""The black box that a model of text is shown beside: a linear model over words and pairs of words."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression, Ridge

from fest_engine.data.schema import Schema
from fest_engine.features.expressions.tokens import Tokens, tokenise


def tfidf_predictions(
    schema: Schema, known: Sequence[tuple[pd.DataFrame, np.ndarray]], unseen: pd.DataFrame, *, balanced: bool
) -> np.ndarray | None:
    """None when the texts have no words."""
    frame, target = pd.concat([*(part for part, _ in known), unseen]), np.concatenate([part for _, part in known])
    columns = list(schema.pair or schema.named("text"))
    counts, known_texts = _term_counts(tokenise(frame[columns].to_numpy().ravel())), len(target) * len(columns)
    counts = counts[:, np.flatnonzero(counts[:known_texts].getnnz(axis=0))]
    if not counts.shape[1]:
        return None
    weights = TfidfTransformer(sublinear_tf=True).fit(counts[:known_texts]).transform(counts)
    parts = [weights[place :: len(columns)] for place in range(len(columns))]
    rows = parts[0] - parts[1] if schema.pair else sparse.hstack(parts, format="csr")
    seen = rows[: len(target)]
    if schema.pair:
        # Both ways round at half weight, since it may no more use their order than the rules can.
        seen, target = sparse.vstack([seen, -seen]), np.append(target, 1 - target)
    classifier = LogisticRegression(
        C=5 if schema.pair else 10, max_iter=300, class_weight="balanced" if balanced else None
    )
    learner = Ridge() if schema.target == "numeric" else classifier
    return learner.fit(seen, target).predict(rows[len(frame) - len(unseen) :])


def _term_counts(tokens: Tokens) -> sparse.csr_matrix:
    """Shape (texts, terms). scikit-learn's own counter is slower, and takes a Chinese clause for one word."""
    size, neighbours = len(tokens.vocabulary), tokens.rows[1:] == tokens.rows[:-1]
    pairs, distinct = pd.factorize((tokens.ids[:-1].astype(np.int64) * size + tokens.ids[1:])[neighbours])
    texts, terms = np.append(tokens.rows, tokens.rows[1:][neighbours]), np.append(tokens.ids, size + pairs)
    return sparse.csr_matrix((np.ones(len(terms)), (texts, terms)), shape=(len(tokens.lengths), size + len(distinct)))
