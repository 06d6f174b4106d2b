"""What only a GPU can show. `test_every_model.py` runs there too."""

import copy

import pytest
import torch

from boxscribe.training.data.loader import LocalBatch
from boxscribe.training.optim.devices import prefetch
from boxscribe.training.optim.step import backpropagate, make_optimizer, update
from tests.training.people import people
from tests.training.specimens import CPU, DEVICES, VARIANTS, Specimen

pytestmark = pytest.mark.skipif("cuda" not in DEVICES, reason="there is no GPU")


@pytest.fixture(params=VARIANTS)
def specimen(request):
    name, overrides = VARIANTS[request.param]
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        yield Specimen.of(name, "cuda", beam_size=3, **overrides)


def gradients(model):
    return {name: weight.grad.cpu() for name, weight in model.named_parameters() if weight.requires_grad}


def test_the_gradient_is_that_of_a_cpu(specimen):
    on_gpu, on_cpu, batch = specimen.model.train(), copy.deepcopy(specimen.model).cpu(), specimen.batch(people(8))
    ours = backpropagate(on_gpu, LocalBatch(batch), specimen.device, "float32")
    theirs = backpropagate(on_cpu, LocalBatch(batch.map(torch.Tensor.cpu)), CPU, "float32")
    torch.testing.assert_close(ours.cpu(), theirs, rtol=1e-4, atol=0)
    torch.testing.assert_close(gradients(on_gpu), gradients(on_cpu), rtol=1e-3, atol=1e-4)


def test_the_output_is_that_of_a_cpu(specimen):
    tables = [row.table for row in people(6, first=100)]
    on_gpu = specimen.fit(people(16), steps=30).predict(tables)
    specimen.model.cpu()
    assert any(prediction.tokens for prediction in on_gpu)
    assert on_gpu == specimen.predict(tables)


def test_a_step_never_waits_for_the_gpu(specimen):
    model, device = specimen.model.train(), specimen.device
    optimizer = make_optimizer(model, specimen.settings.optimization)
    first, second = (specimen.codec.collate(specimen.codec.encode(people(count))) for count in (2, 3))
    torch.cuda.set_sync_debug_mode("error")
    try:
        for local_batch in prefetch([LocalBatch(first, earlier=[second])] * 2, device):
            sums = backpropagate(model, local_batch, device)
            update(model, optimizer, rate=0.01, max_gradient_norm=1.0)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert sums.isfinite().all()
