"""What must hold of every model, in each of its variants, and on a GPU too where there is one."""

import pytest
import torch

from boxscribe.schemas.rows import Example, Field, Table
from boxscribe.training.data import batch as batches
from boxscribe.training.metrics.scorers import SCORERS
from boxscribe.training.models import MODELS
from tests.training.people import people, table
from tests.training.specimens import DEVICES, VARIANTS, Specimen


@pytest.fixture(scope="module", params=DEVICES)
def device(request):
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):  # Its 10 bits would fail the comparisons.
        yield request.param


@pytest.fixture(params=VARIANTS)
def specimen(request, device):
    name, overrides = VARIANTS[request.param]
    return Specimen.of(name, device, beam_size=3, max_output_tokens=12, **overrides)


@pytest.fixture(scope="module", params=MODELS)
def fitted(request, device):
    torch.manual_seed(0)
    return Specimen.of(request.param, device, beam_size=3).fit(people(32), steps=120)


def test_a_batch_has_the_summed_loss_of_its_rows(specimen):
    rows = people(7)
    together = specimen.model(specimen.batch(rows))
    alone = [specimen.model(specimen.batch([row])) for row in rows]
    assert len({len(specimen.codec.encode([row])[0].word_W) for row in rows}) > 1, "nothing is padded"
    assert together.tokens == sum(loss.tokens for loss in alone)
    torch.testing.assert_close(together.total, sum(loss.total for loss in alone))


def test_padding_changes_nothing_in_training(specimen, monkeypatch):
    batch = specimen.batch(people(5))
    pad = batches._pad
    monkeypatch.setattr(batches, "_pad", lambda *args: torch.cat([pad(*args), torch.zeros_like(pad(*args)[:, :3])], 1))
    wider = specimen.batch(people(5))
    assert wider.word_BW.shape[1] > batch.word_BW.shape[1]
    specimen.model.train()
    torch.testing.assert_close(specimen.model(wider), specimen.model(batch))


def test_output_is_the_same_alone_and_in_a_batch(specimen):
    specimen.fit(people(8), steps=8)
    tables = [row.table for row in people(6, first=100)]
    together = specimen.predict(tables)
    assert any(prediction.tokens for prediction in together)
    assert together == [specimen.predict([one])[0] for one in tables]


def test_every_trainable_weight_gets_a_finite_gradient(specimen):
    """DDP waits for ever for one that doesn't."""
    specimen.model.train()(specimen.batch(people(8))).total.backward()
    for name, weight in specimen.model.named_parameters():
        assert not weight.requires_grad or (weight.grad is not None and weight.grad.isfinite().all()), name


def test_odd_tables_give_output(specimen):
    odd = [
        table(article_title="X"),
        table(never_seen="∅ 漢字 <end> <unknown>"),
        Table("en", [Field(f"key{index}", "", ["word"] * 500) for index in range(300)]),
    ]
    empty = [table(), table(article_title="")]
    predictions = specimen.predict(odd + empty)
    assert [bool(prediction.tokens) for prediction in predictions[3:]] == [False, False]
    assert all((prediction.sentence is None) != (prediction.plan is None) for prediction in predictions)


def test_fits_32_examples(fitted):
    rows, scorer = people(32), SCORERS[fitted.model.task]
    for row, prediction in zip(rows, fitted.predict(map(fitted.codec.source, rows)), strict=True):
        shown = scorer.readable(Example([row]), prediction)
        assert list(shown["prediction"]) == list(shown["reference"])


def test_copies_names_that_it_has_never_seen(fitted):
    rows = people(10, first=500)
    for row, prediction in zip(rows, fitted.predict(map(fitted.codec.source, rows)), strict=True):
        assert list(prediction.tokens[:2]) == row.title.split()
