"""The output layer, with one N × V buffer for its scores, their exponentials and their gradient, in place of five."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from boxscribe.training.models.cpu.onednn import matmul
from boxscribe.training.models.layers.output import OutputLayer


def in_one_buffer(_: OutputLayer) -> Callable[..., tuple[Tensor, Tensor]]:
    return _OutputLayer.apply


class _OutputLayer(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, input_NE: Tensor, weight_VE: Tensor, bias_V: Tensor, id_N1: Tensor) -> tuple[Tensor, Tensor]:
        score_NV = matmul(input_NE, weight_VE.mT).add_(bias_V)
        target_N1, max_N1 = score_NV.gather(1, id_N1), score_NV.amax(1, keepdim=True)
        exp_NV = score_NV.sub_(max_N1).exp_()
        sum_N1 = exp_NV.sum(1, keepdim=True)
        ctx.save_for_backward(input_NE, weight_VE, id_N1, exp_NV, sum_N1)
        return target_N1, max_N1 + sum_N1.log()

    @staticmethod
    def backward(ctx: Any, target_grad_N1: Tensor, total_grad_N1: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        input_NE, weight_VE, id_N1, exp_NV, sum_N1 = ctx.saved_tensors
        grad_NV = exp_NV.mul_(total_grad_N1 / sum_N1).scatter_add_(1, id_N1, target_grad_N1)
        return matmul(grad_NV, weight_VE), matmul(input_NE.mT, grad_NV).mT, grad_NV.sum(0), None
