"""The forward pass of a DeBERTa-v3 classifier, arranged for many short inputs.

The stock code projects all 512 relative positions in every layer of every batch and copies them for each row,
which on a 40-token input costs more than the text does. Here they are projected once, and only the distances
that occur are used. The arithmetic is the same.
"""

from typing import Any

import torch
from torch.nn import functional
from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

LONGEST = 512


class Deberta:
    def __init__(self, model: Any) -> None:
        self._model = model
        encoder, config = model.deberta.encoder, model.config
        self._heads = config.num_attention_heads
        self._scale = (3 * config.hidden_size / self._heads) ** -0.5
        distances = torch.arange(1 - LONGEST, LONGEST)
        span = config.position_buckets
        buckets = make_log_bucket_position(distances, span, config.max_position_embeddings).long() + span
        with torch.inference_mode():
            positions = encoder.get_rel_embedding()[buckets.clamp(0, 2 * span - 1).to(model.device)]
            self._layers = [
                (
                    layer,
                    self._by_head(layer.attention.self.key_proj(positions).flip(0)) * self._scale,
                    self._by_head(layer.attention.self.query_proj(positions)) * self._scale,
                )
                for layer in encoder.layer
            ]

    def _by_head(self, vectors: torch.Tensor) -> torch.Tensor:
        """(..., hidden) to (heads, everything else, head size)."""
        return vectors.reshape(-1, self._heads, vectors.shape[-1] // self._heads).transpose(0, 1).contiguous()

    def _by_distance(self, vectors: torch.Tensor, table: torch.Tensor, rows: int, length: int) -> torch.Tensor:
        """Entry [h, r, i, j] is vector i times the table's entry for the distance j - i."""
        width = 2 * length
        products = torch.bmm(vectors, table[:, LONGEST - length :][:, :width].transpose(1, 2))
        width = products.shape[-1]
        strides = (rows * length * width, length * width, width - 1, 1)
        return products.as_strided((self._heads, rows, length, length), strides, length - 1)

    @torch.inference_mode()
    def logits(self, tokens: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        rows, length = tokens.shape
        hidden = self._model.deberta.embeddings(input_ids=tokens, mask=mask)
        padding = torch.where(mask.bool(), 0.0, -1e4).to(hidden.dtype)[None, :, None, :]
        shape = (self._heads, rows, length, -1)
        for layer, position_keys, position_queries in self._layers:
            attention = layer.attention.self
            query, key, value = (
                self._by_head(project(hidden))
                for project in (attention.query_proj, attention.key_proj, attention.value_proj)
            )
            bias = self._by_distance(query, position_keys, rows, length) + padding
            bias += self._by_distance(key, position_queries, rows, length).transpose(2, 3)
            mixed = functional.scaled_dot_product_attention(
                query.view(shape), key.view(shape), value.view(shape), attn_mask=bias, scale=self._scale
            )
            mixed = mixed.permute(1, 2, 0, 3).reshape(rows, length, -1)
            if layer is self._layers[-1][0]:
                # The classifier reads the first token only.
                mixed, hidden = mixed[:, :1], hidden[:, :1]
            hidden = layer.attention.output(mixed, hidden)
            hidden = layer.output(layer.intermediate(hidden), hidden)
        return self._model.classifier(self._model.pooler(hidden)).float()
