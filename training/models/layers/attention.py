"""Additive attention (Bahdanau et al. 2014): score = vᵀ tanh(U query + V key)."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn


class AttentionMemory(NamedTuple):
    """What a decoder attends to: the values, their projected keys, and a mask that is false in the padding."""

    value_BWH: Tensor
    key_BWA: Tensor
    mask_BW: Tensor


class AdditiveAttention(nn.Module):
    """Attention scores. Keys are projected once, by `key`, and then scored at every step."""

    def __init__(self, query_size: int, key_size: int, size: int) -> None:
        super().__init__()
        self.query = nn.Linear(query_size, size, bias=False)
        self.key = nn.Linear(key_size, size, bias=False)
        self.v = nn.Linear(size, 1, bias=False)

    def forward(self, query_BH: Tensor, key_BWA: Tensor, mask_BW: Tensor) -> Tensor:
        """Return the scores, with −∞ where masked. Further dimensions after B broadcast."""
        score_BW1: Tensor = self.v(torch.tanh(self.query(query_BH).unsqueeze(-2) + key_BWA))
        return score_BW1.squeeze(-1).masked_fill(~mask_BW, -math.inf)


class WeightedSum(nn.Module):
    """The context vector: the values, weighted by their attention."""

    def forward(self, weight_BW: Tensor, value_BWH: Tensor) -> Tensor:
        return torch.bmm(weight_BW[:, None], value_BWH).squeeze(1)
