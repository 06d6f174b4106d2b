"""A bidirectional GRU or LSTM over the segments of a batch."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from boxscribe.training.data.packing import Packing


def in_float32(rnn: nn.RNNBase, inputs: Tensor | PackedSequence, *state: Tensor) -> Any:
    """Run an RNN outside autocast: small gradients vanish in cuDNN's float16, and oneDNN may have no bfloat16 LSTM."""
    device = inputs.data.device.type
    if not _is_autocast_on(device):
        return rnn(inputs, state or None)
    with torch.autocast(device, enabled=False):
        return rnn(inputs.float(), tuple(part.float() for part in state) or None)


def _autocast(tensor: Tensor) -> Tensor:
    """Cast once what a decoder attends to. Autocast would do it at every step, and keep each copy for the gradient."""
    device = tensor.device.type
    return tensor.to(torch.get_autocast_dtype(device)) if _is_autocast_on(device) else tensor


def _is_autocast_on(device: str) -> bool:
    return torch.amp.is_autocast_available(device) and torch.is_autocast_enabled(device)


class SegmentRnn(nn.Module):
    """A bidirectional RNN that reads each segment of a row on its own, and never the padding."""

    def __init__(self, input_size: int, size: int, kind: type[nn.GRU | nn.LSTM] = nn.GRU) -> None:
        super().__init__()
        self.rnn = kind(input_size, size, bidirectional=True)

    def forward(self, input_BWE: Tensor, packing: Packing) -> tuple[Tensor, Tensor]:
        """Return the state at every token, state_BWH, and each segment's final state, final_BMH."""
        (rows, width, _), token_N, segment_N = input_BWE.shape, packing.token_2N[0], packing.last_2N[1]
        packed = PackedSequence(input_BWE.flatten(0, 1).index_select(0, token_N), torch.tensor(packing.step_sizes))
        states, final = in_float32(self.rnn, packed)
        final_NH = (final[0] if isinstance(self.rnn, nn.LSTM) else final).transpose(0, 1).flatten(1)
        return unpack(_autocast(states.data), token_N, (rows, width)), unpack(final_NH, segment_N, packing.shape)


def unpack(value_NH: Tensor, index_N: Tensor, shape: tuple[int, int]) -> Tensor:
    """Put each vector at its index in the flattened `shape`, with zeros in the padding."""
    return value_NH.new_zeros(shape[0] * shape[1], value_NH.shape[1]).index_copy_(0, index_N, value_NH).view(*shape, -1)
