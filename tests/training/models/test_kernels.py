import pytest
import torch
from torch.nn.functional import linear
from torch.testing import assert_close

from boxscribe.training.models.cpu import kernels
from boxscribe.training.models.cpu.kernels import Dropout, pick_and_normalize, tanh


def test_tanh():
    x = torch.linspace(-100, 100, 2001)
    assert_close(tanh(x), x.tanh())


@pytest.mark.parametrize("onednn", [False, True] if torch.backends.mkldnn.is_available() else [False])
def test_the_output_layer_and_its_gradients(onednn, monkeypatch):
    monkeypatch.setattr(kernels, "_ONEDNN_GAINS", onednn)
    leaves = [torch.randn(shape, requires_grad=True) for shape in [(70, 64), (1000, 64), (1000,)]]
    index, scores, upstream = torch.randint(1000, (70, 1)), linear(*leaves), list(torch.randn(2, 70, 1))
    ours, theirs = pick_and_normalize(*leaves, index), (scores.gather(1, index), scores.logsumexp(1, keepdim=True))
    assert_close(*([*out, *torch.autograd.grad(out, leaves, upstream)] for out in (ours, theirs)), atol=1e-3, rtol=1e-4)


def test_dropout_drops_its_share_and_keeps_the_mean():
    dropout, ones = Dropout(0.2), torch.ones(301, 333)
    dropped = dropout(ones)
    assert dropped.unique().tolist() == [0, 1.25]
    assert dropped.mean() == pytest.approx(1, abs=0.01)
    assert dropout.eval()(ones).equal(ones)
