"""A Transformer encoder (Vaswani et al. 2017) over the table as one row of tokens, with a pointer decoder."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from boxscribe.training.bounds import Count
from boxscribe.training.data.batch import Batch
from boxscribe.training.data.vocabulary import Sizes
from boxscribe.training.models.layers.embedding import field_means
from boxscribe.training.models.planners.base import Planner, PlannerConfig


@dataclass(frozen=True)
class TransformerConfig(PlannerConfig):
    heads: Count = 1

    def __post_init__(self) -> None:
        if self.hidden_size % self.heads:
            raise ValueError(f"hidden_size ({self.hidden_size}) must be a multiple of heads ({self.heads})")


class Attention(nn.Module):
    """softmax(Q Kᵀ / √d) V, with −∞ where masked."""

    def __init__(self, size: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query = nn.Linear(size, size, bias=False)
        self.key_value = nn.Linear(size, 2 * size, bias=False)

    def forward(self, query_BMH: Tensor, source_BWH: Tensor, mask_BMW: Tensor) -> Tensor:
        parts = (self.query(query_BMH), *self.key_value(source_BWH).chunk(2, -1))
        query, key, value = (part.unflatten(-1, (self.heads, -1)).transpose(1, 2) for part in parts)
        return scaled_dot_product_attention(query, key, value, mask_BMW[:, None]).transpose(1, 2).flatten(2)


def feed_forward(size: int) -> nn.Module:
    return nn.Sequential(nn.Linear(size, 2 * size), nn.ReLU(), nn.Linear(2 * size, size))


def sinusoids(width: int, size: int, device: torch.device) -> Tensor:
    """Positional encodings: at position w, sin and cos of w / 10000^(2i / size) in dimensions 2i and 2i + 1."""
    angle_WH = torch.arange(width, device=device)[:, None] / 10_000 ** (torch.arange(0, size, 2, device=device) / size)
    return torch.stack([angle_WH.sin(), angle_WH.cos()], -1).flatten(1)[:, :size]


class TransformerLayer(nn.Module):
    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        size = config.hidden_size
        self.attention, self.attention_norm = Attention(size, config.heads), nn.LayerNorm(size)
        self.feed_forward, self.feed_forward_norm = feed_forward(size), nn.LayerNorm(size)
        self.dropout = nn.Dropout(config.dropout)

    def forward(self, token_BWH: Tensor, mask_BW: Tensor) -> Tensor:
        attended_BWH = self.attention(token_BWH, token_BWH, mask_BW[:, None])
        token_BWH = self.attention_norm(token_BWH + self.dropout(attended_BWH))
        output_BWH: Tensor = self.feed_forward_norm(token_BWH + self.dropout(self.feed_forward(token_BWH)))
        return output_BWH


class Transformer(Planner):
    config_type = TransformerConfig

    def __init__(self, config: TransformerConfig, sizes: Sizes) -> None:
        super().__init__(config, sizes)
        self.layers = nn.ModuleList(TransformerLayer(config) for _ in range(config.layers))

    def encode(self, batch: Batch) -> tuple[Tensor, Tensor]:
        token_BWH = self.embed_tokens(self.embedding(batch), batch)
        _, width, size = token_BWH.shape
        # As in Vaswani et al., the embeddings outweigh the positional encodings by √size.
        token_BWH = self.dropout(token_BWH + sinusoids(width, size, token_BWH.device) / size**0.5)
        for layer in self.layers:
            token_BWH = layer(token_BWH, batch.token_mask_BW)
        return token_BWH, field_means(token_BWH, batch)
