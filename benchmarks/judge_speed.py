"""The embedded judge beside the transformers zero-shot pipeline: python benchmarks/judge_speed.py SET_FOLDER

Both use the same model. The pipeline is timed on a tenth of the texts. With --accuracy it answers them all, and a
linear model is cross-validated on each one's answers.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from transformers import pipeline

from fest_engine.judging.base import Item, Question
from fest_engine.judging.embedded import EmbeddedJudge, nli_model, reader_for
from fest_engine.models.problem import log_odds
from fest_engine.proposing.text.knowledge import knowledge
from harness import load_set, print_header, print_row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--texts", type=int, default=1000)
    parser.add_argument("--features", type=int, default=20)
    parser.add_argument("--accuracy", action="store_true")
    given = parser.parse_args()
    rows = load_set(given.folder, given.texts)[0]
    statements = (knowledge()["basic_statements"] + knowledge()["statements"])[: given.features]
    reader = reader_for("en", rows.text.tolist())
    nli_model(reader)
    # The model's files are float16, in which a CPU is slower still.
    peer = pipeline("zero-shot-classification", model=reader.name, dtype="float32")

    def ours(texts):
        questions = [Question(Item(text), statement) for text in texts for statement in statements]
        batches = EmbeddedJudge(reader, "en").answer(questions, lambda: False)
        answers = {question: answer for batch in batches for question, answer in batch.items()}
        return np.array([answers[question].probability for question in questions]).reshape(len(texts), -1)

    def theirs(texts):
        found = peer(texts, statements, hypothesis_template="{}", multi_label=True, batch_size=given.features)
        return np.array([[one["scores"][one["labels"].index(statement)] for statement in statements] for one in found])

    print_header("judge", "texts", "answers a second", "cross-validated accuracy")
    for name, judge, count in (
        ("FEST", ours, len(rows)),
        ("pipeline", theirs, len(rows) // (1 if given.accuracy else 10)),
    ):
        started = time.perf_counter()
        answers = judge(rows.text[:count].tolist())
        rate = answers.size / (time.perf_counter() - started)
        fitted = cross_val_score(LogisticRegression(C=0.1), log_odds(answers), rows.label[:count]).mean()
        print_row(name, count, f"{rate:.1f}", float(fitted) if count == len(rows) else "")


if __name__ == "__main__":
    main()
