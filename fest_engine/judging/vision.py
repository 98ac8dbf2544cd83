"""The embedded judge's eyes: a local model that scores how well a sentence describes an image."""

import logging
import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
from scipy.special import expit

from fest_engine.data.images import file_version, load_image, visible
from fest_engine.embeddings import MODEL_LOCK, load_model, precision
from fest_engine.errors import InputError
from fest_engine.judging.base import Answer, Question

VISION_MODEL = "google/siglip2-base-patch16-224"
LOOKING = 2
"""Part of the judge's identity: raise it with any change to how images are shown or scores become answers."""
# Nominal, on two cores in bfloat16. Looking at an image takes some four times this, but serves every statement.
SECONDS_PER_IMAGE = 0.02
LOOKS_PER_BATCH = 24
LOADED_SIDE = 448
SENTENCE_TOKENS = 64
# The model only ranks descriptions, so a statement is true as far as it beats these, which say nothing.
EMPTY_DESCRIPTIONS = ("An image.", "The image.", "The image shows something.", "The image shows an object.")
# From a statement's lead in the model's logits to log-odds. All leads under the first are the same no: otherwise a
# tree would split on how unlike an animal two shoes are, and call the result "The image shows an animal: yes".
LEADS, LOG_ODDS = (1.5, 2.5, 10), (-3, 0, 7)
ABOUT_THE_IMAGE = re.compile(r"th(e|is) (image|photo|picture|illustration|background)\b", re.IGNORECASE)
ABOUT_THE_CAPTION = re.compile(
    r"th(e|is) (text|caption|writer|author|writing|language|tone|sentiment)\b", re.IGNORECASE
)
IMAGE_ADVICE = (
    "Images are judged by a model that matches pictures with descriptions. Write what a caption would say, with one "
    "idea and no 'not': 'The image shows a smiling person.' It knows objects, scenes and well-known logos. It cannot "
    "count or place things, and is weak on drawing style: use expressions for colour, finish and layout."
)


def needs_eyes(question: Question) -> bool:
    item = question.item
    return bool(item.images) and not (item.text.strip() and ABOUT_THE_CAPTION.match(question.statement))


def caption_may_tell(question: Question) -> bool:
    return bool(question.item.text.strip()) and not ABOUT_THE_IMAGE.match(question.statement)


def look(question: Question, from_caption: Answer | None) -> Answer:
    """A statement is true if an image shows it or the caption says it. An unreadable image makes it unknown."""
    seen = _probability(question.item.images, question.statement)
    if from_caption and seen is not None and (from_caption.probability or 0) > seen:
        return from_caption
    return Answer(seen)


def _probability(paths: Sequence[str], statement: str) -> float | None:
    with MODEL_LOCK:
        try:
            images = np.array([_image_vector(path, file_version(path)) for path in paths])
        except InputError:
            return None
        empty = np.mean([_sentence_vector(description) for description in EMPTY_DESCRIPTIONS], axis=0)
        lead = float(_parts()[2].logit_scale.detach().exp()) * (images @ (_sentence_vector(statement) - empty)).max()
    return round(float(expit(np.interp(lead, LEADS, LOG_ODDS))), 4)


@cache
def _parts() -> tuple[Any, Any, Any]:
    import torch
    from transformers import AutoModel, AutoTokenizer, SiglipImageProcessorPil

    # The published configuration has two unused token ids out of range, which would be reported at every start.
    logging.getLogger("transformers.configuration_utils").setLevel(logging.ERROR)
    device = torch.accelerator.current_accelerator(check_available=True) or "cpu"

    def load(name: str, **options: Any) -> tuple[Any, Any, Any]:
        # The weights come last, because a model that has them and its tokenizer counts as downloaded.
        return (
            AutoTokenizer.from_pretrained(name, **options),
            SiglipImageProcessorPil.from_pretrained(name, **options),
            AutoModel.from_pretrained(name, dtype=precision(), **options).requires_grad_(False).eval().to(device),
        )

    return load_model(VISION_MODEL, load)


@lru_cache(maxsize=30_000)
def _image_vector(path: str, _version: str) -> np.ndarray:
    image = visible(load_image(path, LOADED_SIDE))
    _, processor, model = _parts()
    inputs = processor(images=image, input_data_format="channels_last", return_tensors="pt")
    return _unit(model.get_image_features(**inputs.to(model.device, model.dtype)))


@lru_cache(maxsize=4096)
def _sentence_vector(sentence: str) -> np.ndarray:
    tokenizer, _, model = _parts()
    # As the model was trained: in lower case, and padded to one length.
    inputs = tokenizer(
        [sentence.lower()], padding="max_length", truncation=True, max_length=SENTENCE_TOKENS, return_tensors="pt"
    )
    return _unit(model.get_text_features(**inputs.to(model.device)))


def _unit(output: Any) -> np.ndarray:
    vector = output.pooler_output[0].float().cpu().numpy()
    return vector / np.linalg.norm(vector)
