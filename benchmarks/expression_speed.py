"""CPU seconds of the expression language, on texts resampled from a column of a CSV file."""

import argparse
import time
from collections import Counter

import numpy as np
import pandas as pd

from fest_engine.data.sentences import words
from fest_engine.features.expressions import Rows, parse, quote_text
from fest_engine.features.expressions.families.style import MEASURES

SHORT_TEXT = 80
A_DOZEN = ["words", "sentences", "word_length", "distinct_word_share", "capital_share", "capitalised_share", "numbers"]


def report(title: str, sources: list[str], frame: pd.DataFrame, kind: str) -> None:
    columns = dict.fromkeys(frame.columns, kind)
    started, rows = time.process_time(), Rows(frame)
    for source in sources:
        parse(source, columns).evaluate(rows, {})
    print(f"{len(sources)} {title}, {len(frame):,} rows: {time.process_time() - started:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("column")
    arguments = parser.parse_args()
    texts = pd.read_csv(arguments.file)[arguments.column].dropna()
    random = np.random.default_rng(0)
    common = [word for word, _ in Counter(words(" ".join(texts))).most_common(2000)]

    def word_lists(count: int) -> list[str]:
        return [f"share(text, {', '.join(map(quote_text, random.choice(common, 10)))})" for _ in range(count)]

    def resampled(pool: pd.Series, count: int) -> pd.DataFrame:
        """Numbered, so that no cache of earlier texts helps."""
        return pd.DataFrame({"text": [f"{text} {n}" for n, text in enumerate(random.choice(pool.to_numpy(), count))]})

    style = [f"{measure.name}(text)" for measure in MEASURES]
    title = f"features on texts of {texts.str.len().mean():.0f} characters"
    report(title, style + word_lists(500 - len(style)), resampled(texts, 10_000), "text")
    dozen = [f"{name}(text)" for name in A_DOZEN] + word_lists(12 - len(A_DOZEN))
    report(f"features on texts of {SHORT_TEXT} characters", dozen, resampled(texts.str[:SHORT_TEXT], 1_000_000), "text")
    wide = pd.DataFrame(random.random((1500, 10_000))).add_prefix("x")
    report("formulas over 10,000 columns", [f"log(x{n}) * x{n + 1} / x{n * 9}" for n in range(1000)], wide, "number")


if __name__ == "__main__":
    main()
