"""The layers of a decoder step.

A decoder multiplies by the same weights, and sums over the same table, at every step. Autograd takes such a matrix's
gradient step by step: a thin product, and an addition as large as the matrix. On a CPU, one product over all steps
costs a fraction of that, so the gradient is deferred until they are all known.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from boxscribe.training.models.cpu.onednn import matmul
from boxscribe.training.models.layers.attention import AdditiveAttention, WeightedSum

Steps = list[tuple[Tensor, Tensor]]
"""For each step, what multiplied the matrix, and the product's gradient."""


def gru_cell(cell: nn.GRUCell) -> Callable[..., Tensor]:
    """Write the cell out, so that its weights' gradients can be deferred."""
    times_input_weight, times_state_weight = _deferred(cell.weight_ih.mT), _deferred(cell.weight_hh.mT)
    sizes = [2 * cell.hidden_size, cell.hidden_size]

    def forward(input: Tensor, hx: Tensor | None = None) -> Tensor:
        if hx is None or input.ndim != 2 or not cell.bias:
            return nn.GRUCell.forward(cell, input, hx)
        gates_x, new_x = (times_input_weight(input) + cell.bias_ih).split_with_sizes(sizes, 1)
        gates_h, new_h = (times_state_weight(hx) + cell.bias_hh).split_with_sizes(sizes, 1)
        reset, update = (gates_x + gates_h).sigmoid_().chunk(2, 1)
        return torch.addcmul(new_x, reset, new_h).tanh_().lerp(hx, update)

    return forward


def weighted_sum(_: WeightedSum) -> Callable[..., Tensor]:
    """Defer the gradient of the values."""
    times = cache(_deferred)
    return lambda weight_BW, value_BWH: times(value_BWH)(weight_BW[:, None]).squeeze(1)


def additive_attention(layer: AdditiveAttention) -> Callable[..., Tensor]:
    """Use tanh(x) = 2 σ(2x) − 1, as PyTorch's sigmoid is several times faster than its tanh."""
    twice_v_A, v_sum = 2 * layer.v.weight[0], layer.v.weight.sum()

    def forward(query_BH: Tensor, key_BWA: Tensor, mask_BW: Tensor) -> Tensor:
        sigmoid_BWA = torch.add(2 * layer.query(query_BH).unsqueeze(-2), key_BWA, alpha=2).sigmoid_()
        return (sigmoid_BWA @ twice_v_A - v_sum).masked_fill(~mask_BW, -math.inf)

    return forward


def _deferred(matrix: Tensor) -> Callable[[Tensor], Tensor]:
    """Return the function x ↦ x @ matrix, whose calls share one product for the matrix's gradient."""
    steps: Steps = []
    shared = _SharedMatrix.apply(matrix, steps)  # type: ignore[no-untyped-call]
    return lambda left: _Product.apply(left, shared, steps)  # type: ignore[no-untyped-call]


class _SharedMatrix(torch.autograd.Function):
    """The identity. Autograd reaches it only after every `_Product` of the matrix has recorded its step."""

    @staticmethod
    def forward(ctx: Any, matrix: Tensor, steps: Steps) -> Tensor:
        ctx.steps = steps
        ctx.set_materialize_grads(False)
        return matrix.contiguous()

    @staticmethod
    def backward(ctx: Any, _: None) -> tuple[Tensor, None]:
        left, grad = (torch.cat(parts, -2) for parts in zip(*ctx.steps, strict=True))
        ctx.steps.clear()
        return matmul(left.mT, grad), None


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, left: Tensor, matrix: Tensor, steps: Steps) -> Tensor:
        ctx.steps = steps
        ctx.save_for_backward(left, matrix)
        return matmul(left, matrix)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        left, matrix = ctx.saved_tensors
        ctx.steps.append((left.detach(), grad))
        return matmul(grad, matrix.mT), None, None
