"""Which language a dataset's texts are in."""

from __future__ import annotations

from collections import Counter

import pandas as pd

from fest_engine.data.sentences import words

SAMPLE = 200
TEXTS_AT_ONCE = 10
# Over English, in the logarithm of the likelihood.
CLEAR_LEAD = 10
ENGLISH = frozenset(
    ["the", "and", "you", "that", "with", "this", "for", "have", "it", "of", "not", "are", "my", "what"]
)
# Text messages resemble Nigerian Pidgin, and lists of codes "no language".
NOISY_ENGLISH = ("pcm", "zxx")


def detect_language(texts: pd.Series) -> str:
    """English unless most of the sample is clearly something else. Names and keywords count as English."""
    sample = [text[:300] for text in texts.sample(min(len(texts), SAMPLE), random_state=0) if text]
    found = [word for text in sample for word in words(text)]
    # Plain English, the usual case, is not worth the second that the model takes to load.
    if not found or sum(word in ENGLISH for word in found) > 0.06 * len(found):
        return "en"
    import py3langid

    # One short message says little about its language; ten together say enough.
    blocks = [" ".join(sample[at : at + TEXTS_AT_ONCE]).lower() for at in range(0, len(sample), TEXTS_AT_ONCE)]
    language, votes = Counter(py3langid.classify(block)[0] for block in blocks).most_common(1)[0]
    if votes > len(blocks) / 2 and language not in ("en", *NOISY_ENGLISH):
        return language
    # Several languages have no majority. Texts that are each clearly not English still need a judge that reads them.
    leads = [py3langid.rank(text) for text in sample]
    foreign = [
        ranks[0][0]
        for ranks in leads
        if ranks[0][0] not in NOISY_ENGLISH and ranks[0][1] - dict(ranks)["en"] > CLEAR_LEAD
    ]
    return Counter(foreign).most_common(1)[0][0] if len(foreign) > len(sample) / 2 else "en"
