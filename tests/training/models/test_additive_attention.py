import pytest
import torch
from torch.testing import assert_close

from boxscribe.training.models.cpu.additive_attention import SharedKeys


@pytest.mark.parametrize("spread", [1, 10], ids=["usual", "saturated"])
def test_scores_and_gradients_are_those_of_the_formula(spread):
    torch.manual_seed(0)
    queries, keys, v = leaves = [
        (scale * torch.randn(shape)).requires_grad_()
        for scale, shape in [(spread, (5, 3, 8)), (spread, (3, 7, 8)), (1, (8,))]
    ]
    ours = torch.stack(list(map(SharedKeys(keys, v).score, queries)))
    theirs, upstream = (queries[:, :, None] + keys).tanh() @ v, torch.randn(5, 3, 7)
    assert_close(*([out, *torch.autograd.grad(out, leaves, upstream)] for out in (ours, theirs)), atol=1e-4, rtol=1e-4)


def test_numbers_too_large_for_an_exponential_give_no_nan():
    keys = torch.tensor([[[1e3], [-1e3]]])
    assert SharedKeys(keys, torch.ones(1)).score(torch.tensor([[5.0]])).tolist() == [[1, -1]]
    assert SharedKeys(keys, torch.ones(1)).score(torch.tensor([[-1e3]])).isfinite().all()
