"""As much of the GPU path as can be tested without a GPU."""

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from boxscribe.training.data.loader import LocalBatch
from boxscribe.training.optim.step import backpropagate, make_optimizer, update
from tests.training.people import people
from tests.training.specimens import CPU, VARIANTS, Specimen

aten = torch.ops.aten


class NeverWaiting(TorchDispatchMode):
    """Fails where the host would need a value from a GPU: as a number, or to know the shape of a result."""

    def __init__(self):
        super().__init__()
        self.on_host = []

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        if op is aten.lift_fresh.default:  # Made from Python's numbers, as a packed sequence's step sizes are.
            self.on_host.append(args[0])
        if op is aten._local_scalar_dense.default:
            waits = not any(args[0].untyped_storage() is host.untyped_storage() for host in self.on_host)
        elif op.overloadpacket in (aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_):
            waits = any(index is not None and index.dtype == torch.bool for index in args[1])
        else:
            waits = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & set(op.tags)
        assert not waits, f"{op} waits for the device"
        return op(*args, **(kwargs or {}))


@pytest.fixture(params=VARIANTS)
def specimen(request):
    name, overrides = VARIANTS[request.param]
    return Specimen.of(name, **overrides)


@pytest.mark.parametrize("wait", [lambda x: x[x > 0], lambda x: int(x.sum()), torch.nonzero, torch.unique])
def test_waiting_is_noticed(wait):
    with pytest.raises(AssertionError, match="waits for the device"), NeverWaiting():
        wait(torch.ones(3))


def test_a_step_never_waits_for_the_device(specimen, monkeypatch):
    model, local_batch = (
        specimen.model.train(),
        LocalBatch(specimen.batch(people(3)), earlier=[specimen.batch(people(2))]),
    )
    optimizer = make_optimizer(model, specimen.settings.optimization)
    for method in ("cpu", "numpy", "tolist"):  # On a CPU, these never reach the dispatcher.
        monkeypatch.setattr(torch.Tensor, method, lambda _, method=method: pytest.fail(f".{method}() waits"))
    monkeypatch.setattr(torch.Tensor, "is_cpu", False)  # Take the branches that a GPU takes.
    with NeverWaiting():
        backpropagate(model, local_batch, CPU)
        update(model, optimizer, rate=0.01, max_gradient_norm=1.0)


def test_bfloat16_gives_nearly_the_loss_of_float32(specimen):
    local_batch = LocalBatch(specimen.batch(people(3)))
    exact, rough = (
        backpropagate(specimen.model, local_batch, CPU, precision)[0] for precision in ("float32", "bfloat16")
    )
    assert rough != exact
    torch.testing.assert_close(rough, exact, rtol=0.02, atol=0)
    assert all(weight.grad.isfinite().all() for weight in specimen.model.parameters() if weight.requires_grad)


def test_a_step_of_the_decoder_compiles_as_one_graph(monkeypatch):
    graphs = []

    def backend(graph, inputs):
        graphs.append(graph)
        return graph

    compile_with = torch.compile
    monkeypatch.setattr(torch, "compile", lambda step, **kw: compile_with(step, backend=backend, fullgraph=True, **kw))
    specimen = Specimen.of("bifocal")
    model, batch = specimen.model.train(), specimen.batch(people(3))
    expected, names = model(batch), list(model.state_dict())
    model.compile_parts()
    torch.testing.assert_close(model(batch), expected)
    assert graphs
    assert list(model.state_dict()) == names


def test_recurrent_layers_stay_in_float32():
    specimen, seen = Specimen.of("ncp"), []
    for module in specimen.model.modules():
        if isinstance(module, torch.nn.RNNBase):
            module.register_forward_hook(lambda _module, _inputs, outputs: seen.append(outputs[0].dtype))
    backpropagate(specimen.model, LocalBatch(specimen.batch(people(3))), CPU, "bfloat16")
    assert set(seen) == {torch.float32}
