"""The embedded judge beside the transformers zero-shot pipeline: python benchmarks/judge_speed.py SET_FOLDER

Both use the same model. The pipeline answers only the first tenth of the texts, or --peer-texts of them. A linear
model is fitted on FEST's answers for the other texts, and scored on those first ones with each judge's answers.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from transformers import pipeline

from fest_engine.features.statements import wordings
from fest_engine.judging.base import Item, Question
from fest_engine.judging.embedded import EmbeddedJudge, nli_model, reader_for
from fest_engine.models.problem import log_odds
from fest_engine.proposing.text.knowledge import knowledge
from harness import load_set, print_header, print_row

# They take turns, since a shared machine's speed drifts within a run.
TURNS = 20


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--texts", type=int, default=1000)
    parser.add_argument("--features", type=int, default=20)
    parser.add_argument("--peer-texts", type=int)
    given = parser.parse_args()
    rows = load_set(given.folder, given.texts)[0]
    general = knowledge()["basic_statements"] + knowledge()["statements"]
    statements = [text for text in general if len(wordings(text)) == 1][: given.features]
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

    shared = given.peer_texts or len(rows) // 10
    contenders = {"FEST": (ours, len(rows)), "pipeline": (theirs, shared)}
    answered, seconds = {name: [] for name in contenders}, dict.fromkeys(contenders, 0.0)
    turns = min(TURNS, shared)
    for turn in range(turns):
        for name, (judge, count) in contenders.items():
            started = time.perf_counter()
            answered[name].append(judge(rows.text[count * turn // turns : count * (turn + 1) // turns].tolist()))
            seconds[name] += time.perf_counter() - started
    odds = {name: log_odds(np.vstack(parts)) for name, parts in answered.items()}
    model = LogisticRegression(C=0.1).fit(odds["FEST"][shared:], rows.label[shared:])
    print_header("judge", "texts", "answers a second", f"accuracy on {shared} texts")
    for name, answers in odds.items():
        rate = answers.size / seconds[name]
        print_row(name, len(answers), f"{rate:.1f}", model.score(answers[:shared], rows.label[:shared]))


if __name__ == "__main__":
    main()
