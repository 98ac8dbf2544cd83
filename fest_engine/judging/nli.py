"""Entailment probabilities from a local natural-language-inference model."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from sentence_transformers import CrossEncoder

from fest_engine.embeddings import MODEL_LOCK, judging_precision, load_model, precision
from fest_engine.judging.deberta import LONGEST, Deberta
from fest_engine.judging.integers import use_integers
from fest_engine.judging.layout import Layout

# Small enough for a batch's activations to stay in the processor's cache.
TOKENS_PER_BATCH = {"cpu": 1024, "cuda": 16_384, "mps": 4096}
# A premise with no hypothesis at all is read less faithfully.
STAND_IN = "This is true."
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
        self._remembered: dict[int, dict[tuple[str, str], float]] = {}
        self._stand_in = self._tokenizer(STAND_IN)["input_ids"][1:]
        if judging_precision() == "int8":
            use_integers(encoder.model.deberta.encoder.layer)
            self._batch(self._tokens(TYPICAL_PAIRS, TYPICAL_TOKENS), 0)

    def probabilities(self, pairs: Sequence[tuple[str, str]], shared_layers: int = 0) -> list[float]:
        """For each (premise, hypothesis), the probability that the first implies the second.

        In the lower layers a premise's tokens hardly heed the hypothesis. So in the `shared_layers` they are worked out
        once, beside a stand-in, and every hypothesis attends to them (after DeFormer, Cao et al. 2020).
        """
        with MODEL_LOCK:
            known = self._remembered.setdefault(shared_layers, {})
            if len(known) > MOST_REMEMBERED:
                known.clear()
            if new := [pair for pair in dict.fromkeys(pairs) if pair not in known]:
                known.update(zip(new, self._compute(new, shared_layers).tolist(), strict=True))
            return [known[pair] for pair in pairs]

    def _tokens(self, pairs: list[tuple[str, str]], most: int) -> list[list[int]]:
        sides = map(list, zip(*pairs, strict=True))
        return self._tokenizer(*sides, truncation=True, max_length=most, split_special_tokens=True)["input_ids"]

    def _compute(self, pairs: list[tuple[str, str]], shared_layers: int) -> np.ndarray:
        encoded = self._tokens(pairs, LONGEST - len(self._stand_in) * bool(shared_layers))
        order = sorted(range(len(pairs)), key=lambda place: (len(pairs[place][0]), pairs[place][0]))
        numbers = np.cumsum([len(encoded[place]) for place in order]) // TOKENS_PER_BATCH.get(self._device.type, 1024)
        found = np.empty(len(pairs))
        for batch in np.split(np.array(order), np.flatnonzero(np.diff(numbers)) + 1):
            found[batch] = self._batch([encoded[place] for place in batch], shared_layers)
        return found

    def _batch(self, encoded: list[list[int]], shared_layers: int) -> np.ndarray:
        lower, upper = Layout(self._device), Layout(self._device)
        shared: dict[tuple[int, ...], list[int]] = {}
        for tokens in encoded:
            premise = tuple(tokens[: tokens.index(self._tokenizer.sep_token_id) + 1])
            if shared_layers and premise not in shared:
                # The marks before and after a premise gather what the whole pair says, so each pair keeps its own.
                shared[premise] = lower.add([*premise, *self._stand_in])[1 : len(premise) - 1]
            upper.add(lower.add(tokens, shared.get(premise, ())))
        logits = self._network.logits(lower, upper, shared_layers)
        return logits.softmax(-1)[:, self._entailed].cpu().numpy()


@cache
def entailment_model(name: str) -> Entailment:
    return Entailment(name)
