"""Model-written toy reviews, whose label follows from words that an expression can count."""

import random

import pandas as pd

import fest_engine as fest

PRAISE = ["excellent", "wonderful", "great", "perfect", "amazing"]
BLAME = ["terrible", "awful", "poor", "horrible", "dreadful"]
FILLER = [
    "table", "window", "morning", "garden", "street", "coffee", "lamp", "river", "ticket", "chair", "paper", "door",
    "blanket", "kettle", "mirror", "stairs", "bridge", "market", "pillow", "carpet", "the", "and", "with", "near",
]  # fmt: skip


def review(rng, word):
    words = [*rng.choices(FILLER, k=rng.randint(8, 14)), word]
    rng.shuffle(words)
    return " ".join(words).capitalize() + "."


def reviews(count=240, seed=0, share_good=0.5):
    rng = random.Random(seed)
    good = [rng.random() < share_good for _ in range(count)]
    texts = [review(rng, rng.choice(PRAISE if is_good else BLAME)) for is_good in good]
    return pd.DataFrame({"text": texts, "label": ["good" if is_good else "bad" for is_good in good]})


def count_of(words):
    return f"count(text, {', '.join(f'{chr(34)}{word}{chr(34)}' for word in words)})"


def make_bank(frame, name="bank", **options):
    return fest.create_bank(name, frame, fest.data_options(label="label", **options))
