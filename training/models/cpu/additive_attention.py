"""Additive attention on a CPU, for keys that every step of a loop scores.

    tanh(q + k) = 2 s − 1,  where  s = 1 / (1 + exp(−2q) exp(−2k))

The keys' exponentials are taken once, which leaves a step one product and one division a number. That is so cheap that
the backward pass does it again, in a buffer that stays in the cache, rather than fetch each step's s from memory.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor

_LIMIT = 40.0
"""Queries and keys are clamped to it, so that neither exponential is 0 or ∞ in float32."""


class _Buffers(NamedTuple):
    exp_key_BWA: Tensor
    v_A: Tensor
    s_BWA: Tensor
    slope_sum_BWA: Tensor
    """Over the steps, of s (1 − s) times the score's gradient."""
    v_grad_A: Tensor

    def s(self, exp_query_B1A: Tensor) -> Tensor:
        return torch.addcmul(self.v_A.new_ones(()), self.exp_key_BWA, exp_query_B1A, out=self.s_BWA).reciprocal_()


class SharedKeys:
    def __init__(self, key_BWA: Tensor, v_A: Tensor) -> None:
        with torch.no_grad():
            scratch = torch.empty_like(key_BWA), torch.zeros_like(key_BWA), torch.zeros_like(v_A)
            self._buffers = _Buffers(_exp(key_BWA), v_A.detach(), *scratch)
        self._link = _Link.apply(key_BWA, v_A, self._buffers)  # type: ignore[no-untyped-call]

    def score(self, query_BA: Tensor) -> Tensor:
        score_BW: Tensor = _Score.apply(query_BA, self._link, self._buffers)  # type: ignore[no-untyped-call]
        return score_BW


class _Link(torch.autograd.Function):
    """Every score takes its output, so autograd comes here after them all, and collects what they have summed."""

    @staticmethod
    def forward(ctx: Any, key_BWA: Tensor, v_A: Tensor, buffers: _Buffers) -> Tensor:
        ctx.buffers = buffers
        ctx.set_materialize_grads(False)
        return v_A.new_empty(0)

    @staticmethod
    def backward(ctx: Any, _: None) -> tuple[Tensor, Tensor, None]:
        buffers: _Buffers = ctx.buffers
        return buffers.slope_sum_BWA.mul_(4 * buffers.v_A), buffers.v_grad_A, None


class _Score(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, query_BA: Tensor, link: Tensor, buffers: _Buffers) -> Tensor:
        ctx.buffers, ctx.exp_query_B1A = buffers, _exp(query_BA)[:, None]
        return (buffers.s(ctx.exp_query_B1A) @ buffers.v_A).mul_(2).sub_(buffers.v_A.sum())

    @staticmethod
    def backward(ctx: Any, grad_BW: Tensor) -> tuple[Tensor, None, None]:
        buffers: _Buffers = ctx.buffers
        s_BWA = buffers.s(ctx.exp_query_B1A)
        buffers.v_grad_A.addmv_(s_BWA.flatten(0, 1).mT, grad_BW.flatten(), alpha=2).sub_(grad_BW.sum())
        slope_BWA = s_BWA.addcmul_(s_BWA, s_BWA, value=-1)
        buffers.slope_sum_BWA.addcmul_(slope_BWA, grad_BW[..., None])
        return grad_BW[:, None].bmm(slope_BWA).squeeze(1).mul_(4 * buffers.v_A), None, None


def _exp(x: Tensor) -> Tensor:
    return x.clamp(-_LIMIT, _LIMIT).mul_(-2).exp_()
