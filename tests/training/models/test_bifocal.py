import math

import pytest
import torch
from torch import tensor
from torch.testing import assert_close

from boxscribe.training.models.generators.bifocal import FieldContext, GatedOrthogonalization, fuse, orthogonalize
from boxscribe.training.models.layers.attention import AdditiveAttention
from tests.training.people import people
from tests.training.specimens import Specimen


def test_additive_score_eq_1_and_2():
    attention = AdditiveAttention(1, 1, 1)
    attention.load_state_dict(
        {"query.weight": tensor([[2.0]]), "key.weight": tensor([[3.0]]), "v.weight": tensor([[5.0]])}
    )
    keys = attention.key(tensor([[[0.1], [-0.2], [9.0]]]))
    scores = attention(tensor([[0.25]]), keys, tensor([[True, True, False]]))
    assert_close(scores, tensor([[5 * math.tanh(0.5 + 0.3), 5 * math.tanh(0.5 - 0.6), -math.inf]]))


def test_fused_attention_eq_4():
    alpha, beta = tensor([[0.5, 0.3, 0.2, 0.0]]), tensor([[0.1, 0.9]])
    fused = fuse(alpha.log(), beta.log(), tensor([[0, 0, 1, 0]])).exp()
    assert_close(fused, tensor([[0.05, 0.03, 0.18, 0.0]]) / 0.26)


@pytest.mark.parametrize(
    ("past", "gamma", "expected"),
    [
        ([2.0, 0.0], [1.0, 1.0], [0.0, 4.0]),
        ([1.0, 1.0], [1.0, 0.5], [-0.5, 2.25]),
        ([1.0, 1.0], [0.0, 0.0], [3.0, 4.0]),
        ([0.0, 0.0], [1.0, 1.0], [3.0, 4.0]),
    ],
)
def test_orthogonalization_eq_8(past, gamma, expected):
    assert_close(orthogonalize(tensor([[3.0, 4.0]]), tensor([past]), tensor([gamma])), tensor([expected]))


def test_orthogonalizes_and_then_gates_eq_6_and_7():
    gate = GatedOrthogonalization(2, with_history=False)
    # f = σ(c^g_{t-1}[0] · ln 3 + c_{t-1}[0] · ln 3 / 2) = σ(2 ln 3) = 0.9, and γ = σ(0) = 0.5.
    remember = [math.log(3), 0, math.log(3) / 2, 0]
    gate.gates.load_state_dict({"weight": tensor([remember, remember, [0] * 4, [0] * 4]), "bias": torch.zeros(4)})
    last = FieldContext(
        attended_BH=tensor([[1.0, 7.0]]), gated_BH=tensor([[2.0, 0.0]]), history_BH=tensor([[0.0, 1.0]])
    )
    context = gate(tensor([[3.0, 4.0]]), last)
    assert_close(context.attended_BH, tensor([[1.5, 4.0]]))
    assert_close(context.gated_BH, tensor([[0.1 * 1.5 + 0.9 * 2, 0.1 * 4.0]]))


def test_with_history_the_context_is_orthogonal_to_a_gru_over_past_contexts():
    gate = GatedOrthogonalization(4, with_history=True)
    torch.nn.init.constant_(gate.gates.bias, 50)
    last = FieldContext(*torch.randn(3, 1, 4))
    context = gate(torch.randn(1, 4), last)
    assert_close(context.history_BH, gate.history(last.gated_BH, last.history_BH))
    assert (context.attended_BH * context.history_BH).sum().abs() < 1e-5
    assert (context.attended_BH * last.gated_BH).sum().abs() > 1e-2


def test_a_step_follows_eq_1_to_5():
    specimen = Specimen.of("bifocal", orthogonalize="off")
    model, batch = specimen.model, specimen.batch(people(1))
    _, memory, state = model.encode(batch)
    output, state = model.step(torch.randn(1, 32), memory, state)

    def attend(attention, values):
        hidden = torch.tanh(attention.query.weight @ state.decoder_BH[0] + values @ attention.key.weight.T)
        return (hidden @ attention.v.weight[0]).softmax(0)

    fields, tokens = memory.fields.value_BWH[0], memory.tokens.value_BWH[0]
    beta, alpha = attend(model.macro, fields), attend(model.micro, tokens)
    fused = alpha * beta[batch.field_of_BW[0]]
    fused = fused / fused.sum()
    expected = torch.cat([state.decoder_BH[0], beta @ fields, fused @ tokens])
    assert_close(output.feature_BF[0], expected)
