import pytest
import torch

from boxscribe.training.models.generators import base as generator
from tests.training.people import people
from tests.training.specimens import Specimen


@pytest.mark.parametrize("name", ["bifocal", "seq2seq", "mei", "realizer"])
def test_deferred_gradients_are_autograds_own(name, monkeypatch):
    specimen = Specimen.of(name)
    model, batch = specimen.model.train(), specimen.batch(people(4))
    weights = [weight for weight in model.parameters() if weight.requires_grad]

    def loss_and_gradients(deferring):
        monkeypatch.setattr(generator, "gains_by_deferring", lambda _: deferring)
        loss = model(batch).total
        return loss, torch.autograd.grad(loss, weights)

    torch.testing.assert_close(loss_and_gradients(True), loss_and_gradients(False), rtol=1e-4, atol=1e-4)
