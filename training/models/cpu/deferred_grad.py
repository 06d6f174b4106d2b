"""One gradient for all steps of a loop, in place of one for each.

A decoder multiplies by the same weights, and sums over the same table, at every step. Autograd takes such a matrix's
gradient step by step: a thin product, and an addition as large as the matrix. On a CPU, one product over all steps
costs a fraction of that. `DeferredGradients` arranges it, so that a model's step can be written plainly.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import linear
from torch.overrides import TorchFunctionMode

from boxscribe.training.models.cpu.additive_attention import SharedKeys
from boxscribe.training.models.cpu.kernels import is_plain_cpu, matmul
from boxscribe.training.models.layers.attention import additive_scores

_FROM_ROWS = 16

Uses = list[tuple[Tensor, Tensor]]
"""For each step, what multiplied the matrix, and the product's gradient."""


def gains_by_deferring(input_BTE: Tensor) -> bool:
    """A GPU has fused cells, and in a small batch the bookkeeping costs what it saves."""
    return input_BTE.requires_grad and is_plain_cpu(input_BTE) and len(input_BTE) >= _FROM_ROWS


class DeferredGradients(TorchFunctionMode):
    """Takes over linear layers, GRU cells and additive attention, and `bmm` by its second operand."""

    def __init__(self) -> None:
        super().__init__()
        self._shared: dict[Tensor, tuple[Tensor, Uses]] = {}
        self._keys: dict[tuple[Tensor, Tensor], SharedKeys] = {}

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is torch.bmm:
            return self._multiply(args[0], args[1], transposed=False)
        if func is torch.gru_cell:
            return self._gru_cell(*args)
        if func is additive_scores:
            return self._additive_scores(*args)
        if func is linear and args[0].ndim == 2:
            return self._linear(*args)
        return func(*args, **(kwargs or {}))

    def _gru_cell(self, input_BE: Tensor, last_BH: Tensor, *weights: Tensor) -> Tensor:
        sizes = [2 * last_BH.shape[1], last_BH.shape[1]]
        gate_input, new_input = self._linear(input_BE, *weights[0::2]).split_with_sizes(sizes, 1)
        gate_recall, new_recall = self._linear(last_BH, *weights[1::2]).split_with_sizes(sizes, 1)
        reset, keep = (gate_input + gate_recall).sigmoid_().chunk(2, 1)
        return torch.addcmul(new_input, reset, new_recall).tanh_().lerp(last_BH, keep)

    def _additive_scores(self, query_BA: Tensor, key_BWA: Tensor, v_1A: Tensor) -> Tensor:
        if (key_BWA, v_1A) not in self._keys:
            self._keys[key_BWA, v_1A] = SharedKeys(key_BWA, v_1A[0])
        return self._keys[key_BWA, v_1A].score(query_BA)

    def _linear(self, input_BE: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        product = self._multiply(input_BE, weight, transposed=True)
        return product if bias is None else product + bias

    def _multiply(self, left: Tensor, matrix: Tensor, transposed: bool) -> Tensor:
        if matrix not in self._shared:
            uses: Uses = []
            self._shared[matrix] = _Share.apply(matrix.mT if transposed else matrix, uses), uses  # type: ignore[no-untyped-call]
        product: Tensor = _Multiply.apply(left, *self._shared[matrix])  # type: ignore[no-untyped-call]
        return product


class _Share(torch.autograd.Function):
    """Autograd comes here only after every product that the matrix is in."""

    @staticmethod
    def forward(ctx: Any, matrix: Tensor, uses: Uses) -> Tensor:
        ctx.uses = uses
        ctx.set_materialize_grads(False)
        return matrix.clone(memory_format=torch.contiguous_format)

    @staticmethod
    def backward(ctx: Any, _: None) -> tuple[Tensor, None]:
        left, grad = (torch.cat(steps, -2) for steps in zip(*ctx.uses, strict=True))
        ctx.uses.clear()
        return matmul(left.mT, grad), None


class _Multiply(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, left: Tensor, matrix: Tensor, uses: Uses) -> Tensor:
        ctx.uses = uses
        ctx.save_for_backward(left, matrix)
        return matmul(left, matrix)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        left, matrix = ctx.saved_tensors
        ctx.uses.append((left.detach(), grad))
        return matmul(grad, matrix.mT), None, None
