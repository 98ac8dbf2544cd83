"""Which language a dataset's texts are in."""

from __future__ import annotations

from collections import Counter

import pandas as pd

from fest_engine.data.sentences import words

SAMPLE = 200
TEXTS_AT_ONCE = 10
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
    return language if votes > len(blocks) / 2 and language not in NOISY_ENGLISH else "en"
