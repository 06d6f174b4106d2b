"""The planners that `gsc` is compared with, and what all four share."""

import math

import pytest
import torch
from torch import tensor
from torch.testing import assert_close

from boxscribe.training.data.batch import Batch
from boxscribe.training.models.layers.embedding import field_means
from boxscribe.training.models.planners.base import pointer_hints
from boxscribe.training.models.planners.encdec import conditional_copy
from boxscribe.training.models.planners.ncp import BidirectionalLstm
from boxscribe.training.models.planners.transformer import sinusoids
from tests.training.people import people, table
from tests.training.specimens import Specimen

PLANNERS = ["encdec", "ncp", "transformer", "gsc"]


def batch_of(specimen, *tables):
    return Batch.of([specimen.codec.encoder.encode_one(one) for one in tables])


def test_conditional_copy():
    scores = tensor([[[math.log(3), 0, -math.inf], [-math.inf] * 3]])
    p = conditional_copy(tensor([[[0.8], [0.8]]]).logit(), scores).exp()
    assert_close(p, tensor([[[0.2, 0.6, 0.2, 0], [1, 0, 0, 0]]]))


def test_the_lstm_is_pytorchs_bidirectional_one_without_the_padding():
    ours, theirs = BidirectionalLstm(4), torch.nn.LSTM(4, 2, bidirectional=True)
    back = {f"{name}_reverse": weight for name, weight in ours.back.state_dict().items()}
    theirs.load_state_dict(ours.onward.state_dict() | back)
    values = torch.randn(1, 5, 4)
    assert_close(ours(values, torch.arange(5)[None] < 3)[0, :3], theirs(values[0, :3])[0])


def test_sinusoids():
    expected = [[0, 1, 0, 1], [math.sin(1), math.cos(1), math.sin(0.01), math.cos(0.01)]]
    assert_close(sinusoids(2, 4, torch.device("cpu")), tensor(expected))


def test_field_means():
    batch = batch_of(Specimen.of("ncp"), table(name="Ana Bel", job="Poet"), table(name="Ana"))
    means = field_means(tensor([[1.0, 3, 5], [7, 99, 99]])[..., None], batch)
    assert means[..., 0].tolist() == [[2, 5], [7, 0]]


@pytest.mark.parametrize("name", ["encdec", "ncp", "transformer"])
@pytest.mark.parametrize("sort_fields", [False, True])
def test_a_flat_encoder_sees_the_order_of_fields_unless_they_are_sorted(name, sort_fields):
    specimen = Specimen.of(name, sort_fields=sort_fields)
    batch = batch_of(specimen, table(birth_date="May", occupation="Poet"), table(occupation="Poet", birth_date="May"))
    tokens, _ = specimen.model.encode(batch)
    assert torch.allclose(tokens[0].sum(0), tokens[1].sum(0), atol=1e-5) == sort_fields


def test_a_sorted_plan_points_into_the_table_as_it_was_given():
    codec = Specimen.of("ncp", sort_fields=True).codec
    for row in people(5):
        example = codec.encode([row])[0]
        assert example.place_W2[example.plan_T[:-1] - 1].tolist() == [[step.field, step.token] for step in row.plan]


def test_the_pointer_is_told_of_the_last_entity_and_of_those_used():
    specimen = Specimen.of("gsc", entity_hints=True)
    batch = batch_of(specimen, table(**dict.fromkeys("abcde", "1")))
    batch.owner_BM2[0, :, 0] = tensor([2, 2, 3, 3, 4])
    candidates, _ = specimen.model._prepare(batch, *specimen.model.encode(batch), batch.token_mask_BW)
    hints = pointer_hints(tensor([[0, 1, 3]]), 1, candidates, entities=True)
    assert hints[0, 0, 1:, -2:].T.tolist() == [[0, 0, 1, 1, 0], [1, 1, 1, 1, 0]]


def test_a_plan_that_uses_up_the_selected_tokens_has_a_finite_gradient():
    specimen = Specimen.of("encdec")
    torch.nn.init.constant_(specimen.model.token_selector.bias, -20)
    specimen.model(specimen.batch(people(4))).total.backward()
    assert all(weight.grad.isfinite().all() for weight in specimen.model.parameters())
    assert specimen.predict([table(name="Ana")])[0].plan == ()


@pytest.mark.parametrize(("name", "overrides"), [*((name, {}) for name in PLANNERS), ("gsc", {"norm": "batch"})])
def test_a_step_reads_no_value_on_the_host(name, overrides):
    """Tensors on the meta device have no values, so whatever would wait for a GPU fails on it."""
    specimen = Specimen.of(name, entity_hints=True, attribute_loss=True, **overrides)
    batch = specimen.batch(people(2)).to(torch.device("meta"))
    specimen.model.to("meta").train()(batch).total.backward()
