"""Additive attention (Bahdanau et al. 2014): score = vᵀ tanh(U query + V key)."""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import linear
from torch.overrides import handle_torch_function, has_torch_function_unary

from boxscribe.training.models.cpu.kernels import is_plain_cpu


class AdditiveAttention(nn.Module):
    """Keys are projected once, by `key`, and then scored at every step."""

    def __init__(self, query_size: int, key_size: int, size: int) -> None:
        super().__init__()
        self.query = nn.Linear(query_size, size, bias=False)
        self.key = nn.Linear(key_size, size, bias=False)
        self.v = nn.Linear(size, 1, bias=False)

    def forward(self, query_BH: Tensor, key_BWA: Tensor, mask_BW: Tensor) -> Tensor:
        """Scores, −∞ where masked. Further dimensions after B broadcast."""
        return additive_scores(self.query(query_BH), key_BWA, self.v.weight).masked_fill(~mask_BW, -math.inf)


def additive_scores(query_BA: Tensor, key_BWA: Tensor, v_1A: Tensor) -> Tensor:
    if has_torch_function_unary(query_BA):  # For `DeferredGradients`.
        score_BW: Tensor = handle_torch_function(additive_scores, (query_BA,), query_BA, key_BWA, v_1A)
        return score_BW
    query_B1A = query_BA.unsqueeze(-2)
    if is_plain_cpu(key_BWA):  # `kernels.tanh`, with all but the sigmoid moved off the large tensor.
        return torch.add(2 * query_B1A, key_BWA, alpha=2).sigmoid_() @ (2 * v_1A[0]) - v_1A.sum()
    return linear((key_BWA + query_B1A).tanh_(), v_1A).squeeze(-1)


def weighted_sum(weight_BW: Tensor, value_BWH: Tensor) -> Tensor:
    return torch.bmm(weight_BW[:, None], value_BWH).squeeze(1)
