"""The forward pass of a DeBERTa-v3 classifier, arranged for many short inputs.

The stock code projects all 512 relative positions in every layer of every batch and copies them for each row,
which on a 40-token input costs more than the text does. Here they are projected once, and only the distances
that occur are used. The arithmetic is the same.
"""

from typing import Any

import torch
from torch.nn import functional
from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

from fest_engine.judging.layout import Block, Layout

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
    def logits(self, lower: Layout, upper: Layout, lower_layers: int) -> torch.Tensor:
        """`lower` starts from tokens and serves the first layers. `upper` starts from its vectors."""
        hidden, blocks = self._model.deberta.embeddings(input_ids=lower.sources()[:, None])[:, 0], lower.blocks()
        for number in range(len(self._layers)):
            if number == lower_layers:
                hidden, blocks = hidden[upper.sources()], upper.blocks()
            mixed = self._attend(number, hidden, blocks)
            if number == len(self._layers) - 1:
                # The classifier reads the first token only.
                mixed, hidden = mixed[upper.starts], hidden[upper.starts]
            layer = self._layers[number][0]
            hidden = layer.attention.output(mixed, hidden)
            hidden = layer.output(layer.intermediate(hidden), hidden)
        return self._model.classifier(self._model.pooler(hidden[:, None])).float()

    def _attend(self, number: int, hidden: torch.Tensor, blocks: list[Block]) -> torch.Tensor:
        layer, position_keys, position_queries = self._layers[number]
        attention, mixed = layer.attention.self, torch.zeros_like(hidden)
        projected = [project(hidden) for project in (attention.query_proj, attention.key_proj, attention.value_proj)]
        for block in blocks:
            (rows, length), places = block.places.shape, block.places.flatten()
            query, key, value = (self._by_head(vectors.index_select(0, places)) for vectors in projected)
            bias = self._by_distance(query, position_keys, rows, length) - 1e4 * block.padding[:, None].to(hidden.dtype)
            bias += self._by_distance(key, position_queries, rows, length).transpose(2, 3)
            shape = (self._heads, rows, length, -1)
            found = functional.scaled_dot_product_attention(
                query.view(shape), key.view(shape), value.view(shape), attn_mask=bias, scale=self._scale
            )
            found = found.permute(1, 2, 0, 3).reshape(rows * length, -1)
            mixed.index_copy_(0, places[block.own], found.index_select(0, block.own))
        return mixed
