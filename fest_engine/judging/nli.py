"""Entailment probabilities from a local natural-language-inference model."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from sentence_transformers import CrossEncoder

from fest_engine.embeddings import MODEL_LOCK, judging_precision, load_model, precision
from fest_engine.judging.deberta import LONGEST, Deberta
from fest_engine.judging.integers import use_integers

# Small enough for a batch's activations to stay in the processor's cache.
TOKENS_PER_BATCH = {"cpu": 1024, "cuda": 16_384, "mps": 4096}
LENGTH_STEP = 4
MOST_REMEMBERED = 500_000
# Model-written. They only show how large each layer's inputs are, which hardly depends on the text.
TYPICAL_PAIRS = [
    ("The train left at 9:15, and Maria was furious that nobody had thought to tell her!", "The writer is angry."),
    ("Prices rose by 4% in March; the bank (which had warned of this) said little.", "Something is expensive."),
    ("what a lovely , warm and clever little book it is , from the first page on", "The sentiment is positive."),
    ("Can you help me? I cannot log in, and the link that you sent has expired.", "This text is about food."),
    ("ok see u l8r :) thx for the lift, tell ur sister we had a gr8 time lol", "The tone is formal."),
    ("Nobody was hurt when the roof of the old town hall came down on Sunday night.", "Someone is hurt."),
    ("Er kam zu spät, aber das Essen war noch warm. Nous avons bien mangé. 很好吃。", "The writer is happy."),
    ("Cells divide faster in the warm, as three separate studies have now shown.", "Heat affects how cells grow."),
]
# Each is cut to this, so that none is padded.
TYPICAL_TOKENS = 24


class Entailment:
    def __init__(self, name: str) -> None:
        self.name = name
        encoder = load_model(name, CrossEncoder, model_kwargs={"dtype": precision()})
        self._tokenizer = encoder.tokenizer
        self._device = encoder.device
        self._network = Deberta(encoder.model.eval())
        self._entailed = encoder.model.config.label2id["entailment"]
        # Templates, signatures and boilerplate repeat the same sentences across many samples.
        self._remembered: dict[tuple[str, str], float] = {}
        self._in_integers = judging_precision() == "int8"
        if self._in_integers:
            use_integers(encoder.model.deberta.encoder.layer)
            typical = torch.tensor(self._tokens(TYPICAL_PAIRS, TYPICAL_TOKENS))
            self._network.logits(typical, torch.ones_like(typical))

    def probabilities(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """For each (premise, hypothesis), the probability that the first implies the second."""
        with MODEL_LOCK:
            if len(self._remembered) > MOST_REMEMBERED:
                self._remembered.clear()
            if new := [pair for pair in dict.fromkeys(pairs) if pair not in self._remembered]:
                self._remembered.update(zip(new, self._compute(new).tolist(), strict=True))
            return [self._remembered[pair] for pair in pairs]

    def _tokens(self, pairs: list[tuple[str, str]], most: int) -> list[list[int]]:
        sides = map(list, zip(*pairs, strict=True))
        return self._tokenizer(*sides, truncation=True, max_length=most, split_special_tokens=True)["input_ids"]

    def _compute(self, pairs: list[tuple[str, str]]) -> np.ndarray:
        encoded = self._tokens(pairs, LONGEST)
        # Few distinct shapes, because the matrix library compiles a kernel for each one.
        lengths = np.array([-(-len(tokens) // LENGTH_STEP) * LENGTH_STEP for tokens in encoded])
        order = np.argsort(-lengths, kind="stable")
        found = np.empty(len(pairs))
        while len(order):
            length = lengths[order[0]]
            rows = max(1, TOKENS_PER_BATCH.get(self._device.type, 1024) // length)
            if self._in_integers:
                # Padding changes the last bits, so a pair's own length has to decide it.
                rows = min(rows, np.count_nonzero(lengths[order] == length))
            batch, order = np.split(order, [rows])
            tokens = np.full((len(batch), length), self._tokenizer.pad_token_id)
            for row, position in enumerate(batch):
                tokens[row, : len(encoded[position])] = encoded[position]
            ids = torch.from_numpy(tokens).to(self._device)
            logits = self._network.logits(ids, (ids != self._tokenizer.pad_token_id).long())
            found[batch] = logits.softmax(-1)[:, self._entailed].cpu().numpy()
        return found


@cache
def entailment_model(name: str) -> Entailment:
    return Entailment(name)
