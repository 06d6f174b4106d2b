import torch
from torch import tensor
from torch.testing import assert_close

from boxscribe.training.data.packing import Packing
from boxscribe.training.models.layers.rnn import SegmentRnn

PACKING = Packing.of(tensor([[2, 3, 0], [1, 0, 0], [1, 1, 2]]), width=5)


def test_each_segment_is_read_on_its_own():
    encoder, inputs = SegmentRnn(3, 2), torch.randn(3, 5, 3)
    states, finals = encoder(inputs, PACKING)
    for row, field, span in [(0, 0, slice(0, 2)), (0, 1, slice(2, 5)), (1, 0, slice(0, 1)), (2, 2, slice(2, 4))]:
        expected, final = encoder.rnn(inputs[row, span])
        assert_close(states[row, span], expected)
        assert_close(finals[row, field], final.flatten())
    assert not states[1, 1:].any()
    assert not finals[1, 1:].any()


def test_states_and_gradients_are_those_of_pytorchs_gru():
    encoder, inputs = SegmentRnn(3, 4).double(), torch.randn(15, 3, dtype=torch.double, requires_grad=True)
    ours, theirs = encoder.read_together(inputs, PACKING), encoder.read_natively(inputs, PACKING)
    assert_close(ours, theirs)
    upstream, leaves = torch.randn_like(ours), [inputs, *encoder.parameters()]
    assert_close(torch.autograd.grad(ours, leaves, upstream), torch.autograd.grad(theirs, leaves, upstream))
