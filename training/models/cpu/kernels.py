"""Stand-ins for operations that are slow in PyTorch on a CPU. A GPU gets PyTorch's own."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

_ONEDNN_GAINS = torch.backends.cpu.get_cpu_capability() == "AVX512" and hasattr(torch.ops.mkldnn, "_linear_pointwise")
_ONEDNN_FROM_WEIGHTS = 50_000
_DRAWS = 2**16


def is_plain_cpu(tensor: Tensor) -> bool:
    return tensor.is_cpu and tensor.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")


def tanh(x: Tensor) -> Tensor:
    """2 σ(2x) − 1, as the sigmoid's kernel is several times faster."""
    return 2 * (x + x).sigmoid_() - 1 if is_plain_cpu(x) else x.tanh()


def matmul(left: Tensor, right: Tensor) -> Tensor:
    """Large products go to oneDNN, as MKL leaves an AMD processor's AVX-512 unused. They have no gradient."""
    large = right.ndim == 2 and right.numel() >= _ONEDNN_FROM_WEIGHTS
    if not (large and _ONEDNN_GAINS and is_plain_cpu(left)):
        return left @ right
    product: Tensor = torch.ops.mkldnn._linear_pointwise(left, right.mT, None, "none", [], "")
    return product


def pick_and_normalize(input_NE: Tensor, weight_VE: Tensor, bias_V: Tensor, index_N1: Tensor) -> tuple[Tensor, Tensor]:
    """All that a loss needs of an output layer: each row's score at the index, and the log-sum-exp of its scores."""
    if is_plain_cpu(input_NE):
        return _OutputLayer.apply(input_NE, weight_VE, bias_V, index_N1)  # type: ignore[no-untyped-call,no-any-return]
    score_NV = linear(input_NE, weight_VE, bias_V).float()
    return score_NV.gather(1, index_N1), score_NV.logsumexp(1, keepdim=True)


class _OutputLayer(torch.autograd.Function):
    """One N × V buffer holds the scores, then their exponentials, and then their gradient. Autograd would make five."""

    @staticmethod
    def forward(
        ctx: Any, input_NE: Tensor, weight_VE: Tensor, bias_V: Tensor, index_N1: Tensor
    ) -> tuple[Tensor, Tensor]:
        score_NV = matmul(input_NE, weight_VE.mT).add_(bias_V)
        picked_N1, top_N1 = score_NV.gather(1, index_N1), score_NV.amax(1, keepdim=True)
        exp_NV = score_NV.sub_(top_N1).exp_()
        sum_N1 = exp_NV.sum(1, keepdim=True)
        ctx.save_for_backward(input_NE, weight_VE, index_N1, exp_NV, sum_N1)
        return picked_N1, top_N1 + sum_N1.log()

    @staticmethod
    def backward(ctx: Any, by_picked_N1: Tensor, by_total_N1: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        input_NE, weight_VE, index_N1, exp_NV, sum_N1 = ctx.saved_tensors
        grad_NV = exp_NV.mul_(by_total_N1 / sum_N1).scatter_add_(1, index_N1, by_picked_N1)
        return matmul(grad_NV, weight_VE), matmul(input_NE.mT, grad_NV).mT, grad_NV.sum(0), None


class Dropout(nn.Dropout):
    """Cuts each random number of 64 bits into four."""

    def forward(self, input: Tensor) -> Tensor:
        if not (self.training and 0 < self.p < 1 and is_plain_cpu(input)):
            return super().forward(input)
        bits = torch.empty(input.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None)
        draw = bits.view(torch.int16)[: input.numel()].view(input.shape)
        return input * ((draw >= int((self.p - 0.5) * _DRAWS)) / (1 - self.p))
