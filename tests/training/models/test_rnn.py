import pytest
import torch
from torch import tensor
from torch.testing import assert_close

from boxscribe.training.data.packing import Packing
from boxscribe.training.models.layers.rnn import SegmentRnn

PACKING = Packing.of(tensor([[2, 3, 0], [1, 0, 0], [1, 1, 2]]), width=5)


@pytest.mark.parametrize("kind", [torch.nn.GRU, torch.nn.LSTM])
def test_each_segment_is_read_on_its_own(kind):
    encoder, inputs = SegmentRnn(3, 2, kind), torch.randn(3, 5, 3)
    states, finals = encoder(inputs, PACKING)
    for row, field, span in [(0, 0, slice(0, 2)), (0, 1, slice(2, 5)), (1, 0, slice(0, 1)), (2, 2, slice(2, 4))]:
        expected, final = encoder.rnn(inputs[row, span])
        assert_close(states[row, span], expected)
        assert_close(finals[row, field], (final[0] if kind is torch.nn.LSTM else final).flatten())
    assert not states[1, 1:].any()
    assert not finals[1, 1:].any()
