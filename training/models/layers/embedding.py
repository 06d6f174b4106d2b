"""The embeddings of a table's words, keys and positions, which every encoder starts from."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from boxscribe.training.bounds import Count, Fraction
from boxscribe.training.data.batch import Batch
from boxscribe.training.data.token_features import TOKEN_FEATURES
from boxscribe.training.data.vocabulary import UNKNOWN, Sizes
from boxscribe.training.models.layers.copy import mean_where

_POSITIONS = 30
_INITIAL_NORM = 3


@dataclass(frozen=True)
class EmbeddingConfig:
    word_size: Count = 300
    key_size: Count = 300
    position_size: Count = 8
    traits: bool = False
    """Whether the model reads token features, such as a token's shape and where else in the table it occurs."""
    word_dropout: Fraction = 0.0
    """The fraction of a table's words that are read as unknown in training."""


class Embedded(NamedTuple):
    word_BWE: Tensor
    key_BME: Tensor
    position_BWE: Tensor
    """The position from the field's start and from its end, then the token features."""

    def by_token(self, batch: Batch) -> Tensor:
        """Concatenate each token's word, key and position."""
        return torch.cat([self.word_BWE, rows_at(self.key_BME, batch.field_of_BW), self.position_BWE], -1)


class TableEmbedding(nn.Module):
    def __init__(self, config: EmbeddingConfig, sizes: Sizes) -> None:
        super().__init__()
        self.config = config
        self.word = embedding(sizes.words, config.word_size)
        self.key = embedding(sizes.keys, config.key_size)
        self.from_start = embedding(_POSITIONS, config.position_size)
        self.from_end = embedding(_POSITIONS, config.position_size)
        self.position_size = 2 * config.position_size + TOKEN_FEATURES * config.traits
        self.token_size = config.word_size + config.key_size + self.position_size

    def freeze_positions(self) -> None:
        """Freeze the position embeddings if they are unused, as DDP waits for every trainable weight's gradient."""
        self.from_start.requires_grad_(False)
        self.from_end.requires_grad_(False)

    def forward(self, batch: Batch) -> Embedded:
        word_BW = batch.word_BW
        if self.training and self.config.word_dropout:
            dropped_BW = torch.rand_like(word_BW, dtype=torch.float) < self.config.word_dropout
            word_BW = word_BW.masked_fill(dropped_BW, UNKNOWN)
        position = [
            self.from_start(batch.position_BW.clamp(max=_POSITIONS - 1)),
            self.from_end(batch.position_from_end_BW.clamp(max=_POSITIONS - 1)),
        ]
        if self.config.traits:
            position.append(batch.feature_BWK)
        owner_BME = (self.key(batch.owner_BM2) * (batch.owner_BM2 > 0)[..., None]).sum(2)
        return Embedded(self.word(word_BW), self.key(batch.key_BM) + owner_BME, torch.cat(position, -1))


def embedding(count: int, size: int) -> nn.Embedding:
    """Make an embedding whose initial vectors have the same norm, whatever their size.

    Longer, and their noise outweighs what a rare word learns. Shorter, and attention is slow to tell tokens apart.
    """
    table = nn.Embedding(count, size)
    nn.init.normal_(table.weight, std=_INITIAL_NORM / size**0.5)
    return table


def rows_at(values_BMH: Tensor, index_BW: Tensor) -> Tensor:
    """Gather values_BMH[b, index_BW[b, w]]."""
    return values_BMH.gather(1, index_BW[..., None].expand(-1, -1, values_BMH.shape[-1]))


def field_membership(batch: Batch) -> Tensor:
    """Return the mask of whether field m holds token w, holds_BMW."""
    field_M1 = torch.arange(batch.key_BM.shape[1], device=batch.key_BM.device)[:, None]
    return (batch.field_of_BW[:, None] == field_M1) & batch.token_mask_BW[:, None]


def field_means(token_BWH: Tensor, batch: Batch) -> Tensor:
    """Represent each field by the mean of its tokens."""
    return mean_where(field_membership(batch), token_BWH)
