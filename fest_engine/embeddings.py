"""Sentence embeddings, and the loading of local models."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

import numpy as np

from fest_engine.errors import ConfigurationError

ENGLISH_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MOST_REMEMBERED = 100_000
# Without a tokenizer's files, transformers makes an empty one in silence, and every word is unknown to it.
MODEL_FILES = ("model.safetensors", "tokenizer.json", "tokenizer_config.json")

# Tokenizers are not safe across threads, and two models at once would only fight for the cores.
MODEL_LOCK = threading.RLock()

logger = logging.getLogger(__name__)
Loaded = TypeVar("Loaded")
_remembered: dict[str, dict[str, np.ndarray]] = {}


def is_downloaded(name: str) -> bool:
    from huggingface_hub import try_to_load_from_cache

    return all(isinstance(try_to_load_from_cache(name, file), str) for file in MODEL_FILES)


def load_model(name: str, loader: Callable[..., Loaded], **options: Any) -> Loaded:
    """Load from the local cache, without a request; download only what is not there."""
    from transformers.utils import logging as transformers_logging

    downloaded = is_downloaded(name)
    if downloaded:
        transformers_logging.disable_progress_bar()
    else:
        transformers_logging.enable_progress_bar()
        logger.warning("Downloading the model %s (first use only)", name)
    missing = ConfigurationError(
        f"The model {name} is not on this computer in full, and could not be downloaded from huggingface.co. "
        f"Connect to the internet for the first run, or run `hf download {name}` elsewhere and copy its cache."
    )
    try:
        loaded = loader(name, local_files_only=downloaded, **options)
    except OSError as error:
        raise missing from error
    if not is_downloaded(name):
        raise missing
    return loaded


@cache
def precision() -> str:
    """The fastest number format that this machine computes natively."""
    import torch

    if torch.cuda.is_available() or torch.backends.mps.is_available():
        return "float16"
    capabilities = torch.cpu.get_capabilities()
    return "bfloat16" if capabilities.get("avx512_bf16") or capabilities.get("amx_bf16") else "float32"


@cache
def judging_precision() -> str:
    """The judge does most of the arithmetic, so it takes to integers where an x86 processor has nothing faster."""
    import torch

    has_kernels = torch.cpu.get_capabilities().get("avx2") and torch.backends.mkldnn.is_available()
    return "int8" if precision() == "float32" and has_kernels else precision()


def embedder_name(language: str) -> str:
    return ENGLISH_EMBEDDER if language == "en" else MULTILINGUAL_EMBEDDER


@cache
def _embedder(name: str) -> Any:
    from sentence_transformers import SentenceTransformer

    return load_model(name, SentenceTransformer, model_kwargs={"dtype": precision()})


def embed(texts: Sequence[str], language: str = "en") -> np.ndarray:
    """Unit vectors of shape (len(texts), dimensions)."""
    name = embedder_name(language)
    with MODEL_LOCK:
        known = _remembered.setdefault(name, {})
        if len(known) > MOST_REMEMBERED:
            known.clear()
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            vectors = _embedder(name).encode(new, batch_size=64, convert_to_tensor=True, show_progress_bar=False)
            vectors = vectors.float().cpu().numpy()
            known.update(zip(new, vectors / np.linalg.norm(vectors, axis=1, keepdims=True), strict=True))
        return np.array([known[text] for text in texts], dtype=np.float32)
