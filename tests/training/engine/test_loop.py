import itertools

import pytest
import torch

from boxscribe.errors import InputError
from boxscribe.storage.location import Location
from boxscribe.training.data.loader import Worker
from boxscribe.training.engine.checkpoint import Checkpoint
from boxscribe.training.engine.checkpoint_files import last_checkpoint, prune_checkpoints
from boxscribe.training.engine.loop import Loop
from boxscribe.training.history import Epoch, History, Validation
from boxscribe.training.optim.step import Optimization, learning_rate
from tests.schemas.datasets import flip_bit
from tests.training.people import write_dataset
from tests.training.specimens import CPU, recipe


def finish(loop):
    return list(loop.run())[-1]


def history(*results):
    valid = [Validation(loss=loss, metric="bleu", score=score) for loss, score in results]
    return History(
        epochs=[Epoch(number=n, step=n, seconds=0, learning_rate=0, loss=0, valid=v) for n, v in enumerate(valid, 1)]
    )


@pytest.mark.parametrize("model", ["bifocal", "gsc"])
@pytest.mark.parametrize("checkpoints", [1, 2], ids=["within an epoch", "after an epoch"])
def test_a_resumed_training_ends_like_an_uninterrupted_one(tmp_path, model, checkpoints):
    plan = recipe(write_dataset(tmp_path), model, epochs=2, checkpoint_steps=3, dropout=0.2, word_dropout=0.1)
    whole, interrupted, resumed = (Loop(plan, Worker(), CPU) for _ in range(3))
    list(itertools.islice(interrupted.run(), checkpoints))
    assert interrupted.state.step == 2 + checkpoints
    resumed.restore(Checkpoint.from_bytes(interrupted.checkpoint().to_bytes()))
    ours, theirs = ([(epoch.loss, epoch.valid) for epoch in finish(loop).epochs] for loop in (resumed, whole))
    assert ours == theirs
    torch.testing.assert_close(resumed.model.state_dict(), whole.model.state_dict(), rtol=0, atol=0)


def test_stops_early_and_keeps_the_best_weights(tmp_path, monkeypatch):
    results = iter(epoch.valid for epoch in history((3, 1), (2, 9), (2, 8), (2, 7), (0, 99)).epochs)
    monkeypatch.setattr(Loop, "_validate", lambda _: next(results))
    loop = Loop(recipe(write_dataset(tmp_path), "gsc", patience=2), Worker(), CPU)
    weights = [loop.checkpoint().weights for _ in loop.run()]
    assert len(weights) == 4
    torch.testing.assert_close(loop.best_weights, weights[1])


def test_a_falling_loss_outweighs_a_flat_score():
    flat = history((3, 0), (2, 0), (1, 0))
    assert (flat.has_stalled(patience=1), flat.best.number) == (False, 3)


def test_without_validation_rows_the_last_epoch_is_kept(tmp_path):
    loop = Loop(recipe(write_dataset(tmp_path, train=[1], valid=[0]), "gsc", epochs=3, patience=1), Worker(), CPU)
    assert finish(loop).best.number == 3
    torch.testing.assert_close(loop.best_weights, loop.model.state_dict())


@pytest.mark.parametrize(
    ("overrides", "epochs"),
    [({"step_budget": 9}, 3), ({"step_budget": 9, "epochs": 2}, 2), ({"epochs": 1000}, 1000)],
)
def test_a_step_budget_limits_the_epochs_of_a_preset(tmp_path, overrides, epochs):
    assert recipe(write_dataset(tmp_path), "gsc", **overrides).epochs == epochs


def test_divergence_is_reported(tmp_path):
    with pytest.raises(InputError, match="lower learning_rate"):
        finish(Loop(recipe(write_dataset(tmp_path), "gsc", learning_rate=1e30), Worker(), CPU))


def test_the_cosine_schedule_warms_up_and_decays():
    config = Optimization(learning_rate=2, schedule="cosine")
    rates = [learning_rate(config, step, 1000) for step in (0, 29, 500, 999)]
    assert rates == pytest.approx([2 / 30, 2, 1, 0], abs=0.01)


def test_a_damaged_checkpoint_is_passed_over_or_refused(tmp_path):
    loop, out = Loop(recipe(write_dataset(tmp_path / "data"), "gsc", epochs=3), Worker(), CPU), Location.of(tmp_path)
    for _, name in zip(loop.run(), ["", "step-8/", "step-12/"], strict=True):
        (out / f"checkpoints/{name}checkpoint.safetensors").write_bytes(loop.checkpoint().to_bytes())
    for name, step in [("step-12/", 12), ("step-8/", 8), ("", 4)]:
        assert last_checkpoint(out).state.step == step
        flip_bit(out / f"checkpoints/{name}checkpoint.safetensors")
    with pytest.raises(InputError, match="checkpoint is damaged"):
        last_checkpoint(out)


def test_pruning_keeps_the_checkpoint_before_the_one_just_written(tmp_path):
    out = Location.of(tmp_path)
    for name in ["", "step-4/", "step-8/", "step-12/", "step-16/", "step-20/"]:
        (out / f"checkpoints/{name}checkpoint.safetensors").write_bytes(b"")
    prune_checkpoints(out, 16)  # Training has gone back past a damaged step 20.
    kept = {path.name for path in (tmp_path / "checkpoints").iterdir()}
    assert kept == {"checkpoint.safetensors", "step-12", "step-16", "step-20"}
