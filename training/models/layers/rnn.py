"""A bidirectional GRU or LSTM over the segments of a batch.

A GPU runs it in cuDNN. On a CPU, PyTorch's GRU spends its time on small operations and on a weight gradient for every
step. So there both directions take each step together, and the backward loop does only what depends on the step before.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from boxscribe.training.data.packing import Packing
from boxscribe.training.models.cpu.kernels import tanh


def in_float32(rnn: nn.RNNBase, inputs: Tensor | PackedSequence, *state: Tensor) -> Any:
    """Autocast may run cuDNN in float16, in which small gradients vanish, and oneDNN may have no bfloat16 LSTM."""
    device = inputs.data.device.type
    if not (torch.amp.is_autocast_available(device) and torch.is_autocast_enabled(device)):
        return rnn(inputs, state or None)
    with torch.autocast(device, enabled=False):
        return rnn(inputs.float(), tuple(part.float() for part in state) or None)


class SegmentRnn(nn.Module):
    """Reads each segment of a row on its own, and never the padding."""

    def __init__(self, input_size: int, size: int, kind: type[nn.GRU | nn.LSTM] = nn.GRU) -> None:
        super().__init__()
        self.rnn = kind(input_size, size, bidirectional=True)

    def forward(self, input_BWE: Tensor, packing: Packing) -> tuple[Tensor, Tensor]:
        """The state at every token, state_BWH, and each segment's final state, final_BMH."""
        rows, width, _ = input_BWE.shape
        read = self.read_together if input_BWE.is_cpu and isinstance(self.rnn, nn.GRU) else self.read_natively
        state_2NH = read(input_BWE.flatten(0, 1), packing)
        last_N, segment_N = packing.last_2N
        return (
            _unpack(state_2NH, packing.token_2N, (rows, width)),
            _unpack(state_2NH.index_select(1, last_N), segment_N.expand(2, -1), packing.shape),
        )

    def read_natively(self, input_NE: Tensor, packing: Packing) -> Tensor:
        """Each direction's states, in the order in which it reads."""
        forwards_N, backwards_N = packing.token_2N
        packed = PackedSequence(input_NE.index_select(0, forwards_N), torch.tensor(packing.step_sizes))
        output, _ = in_float32(self.rnn, packed)
        ahead_NH, behind_NH = output.data.chunk(2, -1)
        behind_NH = behind_NH.new_zeros(len(input_NE), behind_NH.shape[1]).index_copy(0, forwards_N, behind_NH)
        return torch.stack([ahead_NH, behind_NH.index_select(0, backwards_N)])

    def read_together(self, input_NE: Tensor, packing: Packing) -> Tensor:
        """The same as `read_natively`."""
        input_weight, state_weight, input_bias, state_bias = (
            torch.stack([getattr(self.rnn, f"{name}_l0"), getattr(self.rnn, f"{name}_l0_reverse")])
            for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        )
        input_2NE = input_NE.index_select(0, packing.token_2N.flatten()).view(2, -1, input_NE.shape[1])
        input_2NG = torch.baddbmm(input_bias[:, None], input_2NE, input_weight.mT)
        weight_2GH, bias_21G = state_weight.to(input_2NG.dtype), state_bias[:, None].to(input_2NG.dtype)
        state_2NH: Tensor = _Recurrence.apply(input_2NG, weight_2GH, bias_21G, packing.step_sizes)  # type: ignore[no-untyped-call]
        return state_2NH


class _Recurrence(torch.autograd.Function):
    """r, z = σ(x + U h); n = tanh(x + r U h); h' = (1 − z) n + z h. G is the three gates side by side."""

    @staticmethod
    def forward(ctx: Any, input_2NG: Tensor, weight_2GH: Tensor, bias_21G: Tensor, sizes: Sequence[int]) -> Tensor:
        size, weight_2HG = weight_2GH.shape[2], weight_2GH.mT.contiguous()
        state_2NH = input_2NG.new_zeros(2, sizes[0], size)
        steps = []
        for gate_input, new_input in zip(
            *(x.split_with_sizes(sizes, 1) for x in input_2NG.tensor_split([2 * size], 2)), strict=True
        ):
            last_2NH = state_2NH[:, : gate_input.shape[1]]
            gate_recall, new_recall = torch.baddbmm(bias_21G, last_2NH, weight_2HG).split_with_sizes(
                [2 * size, size], 2
            )
            reset, keep = (gate_input + gate_recall).sigmoid_().chunk(2, 2)
            new = tanh(torch.addcmul(new_input, reset, new_recall))
            state_2NH = torch.lerp(new, last_2NH, keep)
            steps.append((state_2NH, last_2NH, reset, keep, new, new_recall))
        state_2NH, *saved = (torch.cat(parts, 1) for parts in zip(*steps, strict=True))
        ctx.sizes = sizes
        ctx.save_for_backward(weight_2GH, *saved)
        return state_2NH

    @staticmethod
    def backward(ctx: Any, grad_2NH: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        weight_2GH, last_2NH, reset, keep, new, new_recall = ctx.saved_tensors
        # The derivatives of h' by what goes into each gate, for all steps at once.
        by_new = (1 - keep) * (1 - new.square())
        by_new_recall = by_new * reset
        by_reset = by_new_recall * new_recall * (1 - reset)
        by_keep = (last_2NH - new) * keep * (1 - keep)
        recall_2N3H = torch.stack([by_reset, by_keep, by_new_recall], 2)

        grad_2NH = grad_2NH.clone(memory_format=torch.contiguous_format)
        grads, recalls, keeps = (tensor.split(ctx.sizes, 1) for tensor in (grad_2NH, recall_2N3H, keep))
        for step in reversed(range(len(grads))):
            recall_2NG = recalls[step].mul_(grads[step][:, :, None]).flatten(2)
            if step:
                grads[step - 1][:, : ctx.sizes[step]].add_(
                    recall_2NG.bmm(weight_2GH).addcmul_(grads[step], keeps[step])
                )

        recall_2NG = recall_2N3H.flatten(2)
        input_2NG = torch.cat([recall_2N3H[:, :, :2].flatten(2), by_new * grad_2NH], 2)
        return input_2NG, recall_2NG.mT @ last_2NH, recall_2NG.sum(1, keepdim=True), None


def _unpack(state_2NH: Tensor, index_2N: Tensor, shape: tuple[int, int]) -> Tensor:
    """Both directions side by side, and zeros in the padding."""
    slot_N = (2 * index_2N + torch.arange(2, device=index_2N.device)[:, None]).flatten()
    zero_NH = state_2NH.new_zeros(2 * shape[0] * shape[1], state_2NH.shape[2])
    return zero_NH.index_copy_(0, slot_N, state_2NH.flatten(0, 1)).view(*shape, -1)
