import math

import pytest
import torch
from torch import tensor
from torch.testing import assert_close

from boxscribe.schemas.rows import Table
from boxscribe.training.data.batch import Batch
from boxscribe.training.models.planners.base import pointer_hints, selection_loss
from boxscribe.training.models.planners.gsc import MaskedBatchNorm, group_mask
from boxscribe.training.models.planners.transformer import Attention
from tests.training.people import people, table
from tests.training.specimens import Specimen

TABLE = table(article_title="Ana Bel", occupation="Poet")


def batch_of(specimen, *tables):
    return Batch.of([specimen.codec.encoder.encode_one(one) for one in tables])


def candidates_of(specimen):
    batch = batch_of(specimen, TABLE)
    return specimen.model._prepare(batch, *specimen.model.encode(batch), torch.zeros(1, 3, dtype=torch.bool))


def test_embedding_eq_1_to_4():
    specimen = Specimen.of("gsc", traits=False)
    model, vocabulary = specimen.model, specimen.codec.vocabulary
    tokens, fields = model.embed(batch_of(specimen, table(occupation="Poet and judge")))
    key = model.embedding.key.weight[vocabulary.key_id("occupation")]
    word = model.embedding.word.weight[vocabulary.word_ids(["poet"])[0]]
    positions = [model.embedding.from_start.weight[0], model.embedding.from_end.weight[2]]
    k, v = model.key_part(torch.cat([key, *positions])).tanh(), model.value_part(torch.cat([word, *positions])).tanh()
    assert_close(tokens[0, 0], torch.tanh(k + v))
    assert_close(fields[0, 0], model.attribute(key).tanh())


def test_attention_eq_5_to_10_gives_what_is_masked_no_weight():
    attention = Attention(4, heads=1)
    attention.load_state_dict(
        {"query.weight": torch.eye(4), "key_value.weight": torch.cat([torch.eye(4), 10 * torch.eye(4)])}
    )
    # Over √4, the scores are ln 3, 0 and, were it not masked, 50.
    result = attention(
        tensor([[[2 * math.log(3), 0, 100, 0]]]), torch.eye(4)[None, :3], tensor([[[True, True, False]]])
    )
    assert_close(result, tensor([[[7.5, 2.5, 0, 0]]]))


def test_group_mask():
    batch = batch_of(Specimen.of("gsc"), TABLE, table(name="Ana"))
    assert group_mask(batch).tolist() == [[[1, 1, 0], [0, 0, 1]], [[1, 0, 0], [1, 1, 1]]]


def test_a_layer_is_grouped_then_self_then_cross_attention():
    specimen = Specimen.of("gsc")
    layer, batch = specimen.model.layers[0], batch_of(specimen, TABLE)
    tokens, fields = torch.randn(3, 32), torch.randn(2, 32)

    def attend(attention, queries, sources):
        keys, values = attention.key_value(sources).chunk(2, -1)
        return (attention.query(queries) @ keys.T / math.sqrt(32)).softmax(-1) @ values

    def norm(x):
        return torch.nn.functional.layer_norm(x, [32])

    grouped = torch.cat([attend(layer.grouped, fields[:1], tokens[:2]), attend(layer.grouped, fields[1:], tokens[2:])])
    a = norm(fields + grouped)
    a = norm(a + attend(layer.among_fields, a, a))
    t = norm(tokens + attend(layer.cross, tokens, a))
    expected = tuple(norm(x + layer.feed_forward(x))[None] for x in (t, a))
    assert_close(layer(tokens[None], fields[None], batch), expected)


def test_the_encoder_ignores_the_order_of_fields_but_not_of_tokens():
    specimen = Specimen.of("gsc", layers=2, heads=2)
    turned = Table("en", TABLE.fields[::-1])
    swapped = table(article_title="Poet Bel", occupation="Poet"), table(article_title="Bel Poet", occupation="Poet")
    tokens, fields = specimen.model.encode(batch_of(specimen, TABLE, turned, *swapped))
    assert_close(tokens[0], tokens[1, [1, 2, 0]])
    assert_close(fields[0], fields[1, [1, 0]])
    assert not torch.allclose(tokens[2, 0], tokens[3, 1], atol=1e-3)


def test_masked_batch_norm_is_batch_norm_without_the_padding():
    ours, theirs = MaskedBatchNorm(4), torch.nn.BatchNorm1d(4)
    values, mask = torch.randn(2, 3, 4), tensor([[True, True, True], [True, False, False]])
    assert_close(ours.masked(values, mask)[mask], theirs(values[mask]))
    assert_close(ours.eval().masked(values, mask)[mask], theirs.eval()(values[mask]))


def test_selection_loss_eq_11_and_12():
    scores = tensor([[0.8, 0.4, 0.99]]).logit()[..., None]
    loss = selection_loss(scores, tensor([[True, False, False]]), tensor([[True, True, False]]))
    assert_close(loss, -tensor(0.8 * 0.6).log())


@pytest.mark.parametrize(("selection", "unselected"), [("loss", None), ("mask", -math.inf), ("multiply", 0.0)])
def test_pointer_eq_13_and_14(selection, unselected):
    specimen = Specimen.of("gsc", selection=selection, pointer_hints=False)
    pointer, (candidates, state) = specimen.model.pointer, candidates_of(specimen)
    candidates = candidates._replace(selected_BS=tensor([[True, True, False, True]]))
    log_p, state = specimen.model._advance(tensor([[1]]), candidates, state)

    hidden = torch.tanh(candidates.value_BSH[0] @ pointer.key.weight.T + pointer.query.weight @ state.hidden_BH[0])
    scores = hidden @ pointer.v.weight[0]
    scores[1] = -math.inf  # Visited.
    if unselected is not None:
        scores[2] = unselected
    assert_close(log_p[0], scores.log_softmax(0), atol=1e-4, rtol=0)


def test_the_loss_is_that_of_selection_plus_that_of_the_plan_eq_15_and_16():
    specimen = Specimen.of("gsc", selection="loss")
    model, [row] = specimen.model, people(1)
    batch = specimen.batch([row])
    tokens, fields = model.encode(batch)
    gold = tensor([[selected for field in row.selection for selected in field]])
    total = selection_loss(model.token_selector(tokens), gold, batch.token_mask_BW)
    candidates, state = model._prepare(batch, tokens, fields, gold)
    for step, pointer in enumerate(batch.plan_BT[0]):
        log_p, state = model._advance(batch.plan_BT[:, :step], candidates, state)
        total = total - log_p[0, pointer]
    assert_close(model(batch).total, total)


def test_a_selector_that_rejects_everything_can_still_be_trained_and_ends_its_plan():
    specimen = Specimen.of("gsc")
    torch.nn.init.constant_(specimen.model.token_selector.bias, -20)
    assert specimen.model(specimen.batch(people(4))).total.isfinite()
    assert specimen.predict([TABLE])[0].plan == ()


def test_pointer_hints():
    specimen = Specimen.of("gsc")
    batch = batch_of(specimen, table(name="Ana Bel", alias="Bel X"))
    candidates, _ = specimen.model._prepare(batch, *specimen.model.encode(batch), batch.token_mask_BW)
    # The plan so far is the first Bel, and then the second.
    after_first, after_second = pointer_hints(tensor([[0, 2, 3]]), 2, candidates)[0, :, 1:].mT.tolist()
    assert after_first == [[0, 0, 0, 0], [1, 1, 0, 0], [1, 1, 0, 0], [0, 1, 1, 0]]
    assert after_second == [[0, 0, 0, 1], [0, 0, 1, 1], [1, 1, 1, 1], [0, 1, 1, 0]]
