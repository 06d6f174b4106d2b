"""The CPU fast paths give the values and gradients of the layers that they replace."""

import pytest
import torch
from torch import nn
from torch.testing import assert_close

from boxscribe.training.data.loader import LocalBatch
from boxscribe.training.data.packing import Packing
from boxscribe.training.models.cpu import FAST_PATHS, fast_paths, onednn
from boxscribe.training.models.layers.attention import AdditiveAttention, WeightedSum
from boxscribe.training.models.layers.output import OutputLayer
from boxscribe.training.models.layers.rnn import SegmentRnn
from boxscribe.training.optim.step import backpropagate
from tests.training.people import people
from tests.training.specimens import CPU, VARIANTS, Specimen


@pytest.fixture(params=[False, True] if torch.backends.mkldnn.is_available() else [False], ids="onednn={}".format)
def _with_and_without_onednn(request, monkeypatch):
    monkeypatch.setattr(onednn, "ENABLED", request.param)


def leaves(*shapes, dtype=torch.float):
    return [torch.randn(shape, dtype=dtype, requires_grad=True) for shape in shapes]


def assert_same_as_pytorch(layer, run, inputs, **tolerances):
    """`run(forward)` returns a list of tensors, whose gradients are taken by the inputs and the layer's weights."""
    fast, plain = run(FAST_PATHS[type(layer)](layer)), run(layer)
    upstream, wanted = [torch.randn_like(output) for output in plain], [*inputs, *layer.parameters()]
    assert_close(fast, plain, **tolerances)
    assert_close(
        *(torch.autograd.grad(out, wanted, upstream, allow_unused=True) for out in (fast, plain)), **tolerances
    )


@pytest.mark.parametrize("kind", [nn.GRU, nn.LSTM])
def test_the_encoder(kind):
    packing = Packing.of(torch.tensor([[2, 3, 0], [1, 0, 0], [1, 1, 2]]), width=5)
    inputs = leaves((3, 5, 3), dtype=torch.double)
    assert_same_as_pytorch(SegmentRnn(3, 4, kind).double(), lambda encode: encode(*inputs, packing), inputs)


@pytest.mark.usefixtures("_with_and_without_onednn")
@pytest.mark.parametrize(
    ("rows", "has_state", "bias"),
    [((5,), True, True), ((5,), False, True), ((), True, True), ((5,), True, False)],
    ids=["usual", "no state", "unbatched", "no bias"],
)
def test_the_gru_cell_over_several_steps(rows, has_state, bias):
    inputs, first = leaves((4, *rows, 200), (*rows, 150))

    def run(cell):
        states = [first if has_state else None]
        for step in inputs:
            states.append(cell(step, hx=states[-1]))
        return states[1:]

    assert_same_as_pytorch(nn.GRUCell(200, 150, bias), run, [inputs, first], atol=1e-4, rtol=1e-4)


def test_weighted_sums_of_two_tables_over_several_steps():
    weights, *tables = inputs = leaves((4, 3, 7), (3, 7, 8), (3, 7, 8))
    assert_same_as_pytorch(WeightedSum(), lambda add: [add(step, one) for step in weights for one in tables], inputs)


@pytest.mark.parametrize("scale", [1, 10, 1000], ids=["usual", "saturated", "huge"])
def test_additive_attention_over_several_steps(scale):
    (queries, keys), mask = leaves((4, 3, 5), (3, 7, 8)), torch.rand(3, 7) < 0.8

    def run(attend):
        return [attend(scale * query, scale * keys, mask) for query in queries]

    assert_same_as_pytorch(AdditiveAttention(5, 6, 8), run, [queries, keys], atol=1e-4 * scale, rtol=1e-4)


@pytest.mark.usefixtures("_with_and_without_onednn")
def test_the_output_layer():
    inputs, ids = leaves((70, 64), (1000, 64), (1000,)), torch.randint(1000, (70, 1))
    assert_same_as_pytorch(OutputLayer(), lambda output: output(*inputs, ids), inputs, atol=1e-3, rtol=1e-4)


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_models_loss_and_gradients(variant):
    name, overrides = VARIANTS[variant]
    specimen = Specimen.of(name, **overrides)
    model, batch = specimen.model.train(), specimen.batch(people(4))
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    with fast_paths(model):
        fast = model(batch).total
    results = ((loss, torch.autograd.grad(loss, weights)) for loss in (fast, model(batch).total))
    assert_close(*results, rtol=1e-4, atol=1e-4)


def replaced(model):
    return {type(layer) for layer in model.modules() if "forward" in vars(layer)}


@pytest.mark.parametrize(
    ("precision", "compiled", "expected"),
    [("float32", False, set(FAST_PATHS)), ("float32", True, {SegmentRnn, OutputLayer}), ("bfloat16", False, set())],
)
def test_layers_are_replaced_only_during_a_training_step(precision, compiled, expected):
    specimen, seen = Specimen.of("bifocal"), []
    model = specimen.model
    model.compiled = compiled
    model.register_forward_pre_hook(lambda *_: seen.append(replaced(model)))
    backpropagate(model, LocalBatch(specimen.batch(people(2))), CPU, precision)
    assert seen == [expected]
    assert not replaced(model)


def test_an_unknown_argument_is_an_error_and_the_layers_are_restored():
    model = Specimen.of("seq2seq").model
    with pytest.raises(TypeError, match="out_dtype"), fast_paths(model):
        model.weighted_sum(torch.ones(1, 2), torch.ones(1, 2, 3), out_dtype=torch.double)
    assert not replaced(model)
