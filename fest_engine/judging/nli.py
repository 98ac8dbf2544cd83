"""Entailment probabilities from a local natural-language-inference model."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from sentence_transformers import CrossEncoder

from fest_engine.embeddings import MODEL_LOCK, load_model, precision
from fest_engine.judging.deberta import LONGEST, Deberta

# Small enough for a batch's activations to stay in the processor's cache.
TOKENS_PER_BATCH = {"cpu": 1024, "cuda": 16_384, "mps": 4096}
LENGTH_STEP = 4
MOST_REMEMBERED = 500_000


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

    def probabilities(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """For each (premise, hypothesis), the probability that the first implies the second."""
        with MODEL_LOCK:
            if len(self._remembered) > MOST_REMEMBERED:
                self._remembered.clear()
            if new := [pair for pair in dict.fromkeys(pairs) if pair not in self._remembered]:
                self._remembered.update(zip(new, self._compute(new).tolist(), strict=True))
            return [self._remembered[pair] for pair in pairs]

    def _compute(self, pairs: list[tuple[str, str]]) -> np.ndarray:
        premises, hypotheses = zip(*pairs, strict=True)
        encoded = self._tokenizer(
            list(premises), list(hypotheses), truncation=True, max_length=LONGEST, split_special_tokens=True
        )["input_ids"]
        # Few distinct shapes, because the matrix library compiles a kernel for each one.
        lengths = np.array([-(-len(tokens) // LENGTH_STEP) * LENGTH_STEP for tokens in encoded])
        order = np.argsort(-lengths, kind="stable")
        found = np.empty(len(pairs))
        while len(order):
            length = lengths[order[0]]
            batch, order = np.split(order, [max(1, TOKENS_PER_BATCH.get(self._device.type, 1024) // length)])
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
