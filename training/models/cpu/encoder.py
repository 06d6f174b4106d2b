"""The encoders' bidirectional GRU.

On a CPU, PyTorch's GRU spends its time on small operations and on a weight gradient for every step. Here both
directions take each step together, and the backward loop does only what depends on the step before.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from boxscribe.training.data.packing import Packing
from boxscribe.training.models.layers.rnn import SegmentRnn, unpack


def bidirectional_gru(layer: SegmentRnn) -> Callable[..., tuple[Tensor, Tensor]]:
    def forward(input_BWE: Tensor, packing: Packing) -> tuple[Tensor, Tensor]:
        (rows, width, size), (last_N, segment_N) = input_BWE.shape, packing.last_2N
        weight_ih, weight_hh, bias_ih, bias_hh = map(torch.stack, zip(*layer.rnn.all_weights, strict=True))
        input_2NE = input_BWE.flatten(0, 1).index_select(0, packing.token_2N.flatten()).view(2, -1, size)
        input_2NG = torch.baddbmm(bias_ih[:, None], input_2NE, weight_ih.mT)
        state_2NH = _Recurrence.apply(input_2NG, weight_hh, bias_hh[:, None], packing.step_sizes)  # type: ignore[no-untyped-call]
        # Token i's states go to rows 2i and 2i + 1, which puts the two directions side by side.
        row_2N = 2 * packing.token_2N + torch.arange(2)[:, None]
        state_BWH = unpack(state_2NH.flatten(0, 1), row_2N.flatten(), (rows, 2 * width)).view(rows, width, -1)
        return state_BWH, unpack(state_2NH.index_select(1, last_N).transpose(0, 1).flatten(1), segment_N, packing.shape)

    return forward if isinstance(layer.rnn, nn.GRU) else layer.forward


class _Recurrence(torch.autograd.Function):
    """r, z = σ(x + U h); n = tanh(x + r U h); h' = (1 − z) n + z h. G is the three gates side by side."""

    @staticmethod
    def forward(ctx: Any, input_2NG: Tensor, weight_2GH: Tensor, bias_21G: Tensor, sizes: Sequence[int]) -> Tensor:
        size, weight_2HG = weight_2GH.shape[2], weight_2GH.mT.contiguous()
        state_2NH = input_2NG.new_zeros(2, sizes[0], size)
        inputs = (part.split_with_sizes(sizes, 1) for part in input_2NG.tensor_split([2 * size], 2))
        steps = []
        for gates_x, new_x in zip(*inputs, strict=True):
            last_2NH = state_2NH[:, : gates_x.shape[1]]
            gates_h, new_h = torch.baddbmm(bias_21G, last_2NH, weight_2HG).split_with_sizes([2 * size, size], 2)
            reset, update = (gates_x + gates_h).sigmoid_().chunk(2, 2)
            new = torch.addcmul(new_x, reset, new_h).tanh_()
            state_2NH = torch.lerp(new, last_2NH, update)
            steps.append((state_2NH, last_2NH, reset, update, new, new_h))
        state_2NH, *saved = (torch.cat(parts, 1) for parts in zip(*steps, strict=True))
        ctx.sizes = sizes
        ctx.save_for_backward(weight_2GH, *saved)
        return state_2NH

    @staticmethod
    def backward(ctx: Any, grad_2NH: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        weight_2GH, last_2NH, reset, update, new, new_h = ctx.saved_tensors
        # The derivatives of h' by what goes into each gate, for all steps at once.
        by_new = (1 - update) * (1 - new.square())
        by_new_h = by_new * reset
        by_reset = by_new_h * new_h * (1 - reset)
        by_update = (last_2NH - new) * update * (1 - update)
        gate_2N3H = torch.stack([by_reset, by_update, by_new_h], 2)

        grad_2NH = grad_2NH.clone(memory_format=torch.contiguous_format)
        grads, gates, updates = (tensor.split(ctx.sizes, 1) for tensor in (grad_2NH, gate_2N3H, update))
        for step in reversed(range(len(grads))):
            gate_2NG = gates[step].mul_(grads[step][:, :, None]).flatten(2)
            if step:
                last_grad_2NH = gate_2NG.bmm(weight_2GH).addcmul_(grads[step], updates[step])
                grads[step - 1][:, : ctx.sizes[step]].add_(last_grad_2NH)

        gate_2NG = gate_2N3H.flatten(2)
        input_2NG = torch.cat([gate_2N3H[:, :, :2].flatten(2), by_new * grad_2NH], 2)
        return input_2NG, gate_2NG.mT @ last_2NH, gate_2NG.sum(1, keepdim=True), None
