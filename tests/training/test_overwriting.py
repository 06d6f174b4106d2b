"""`train --overwrite` loses neither its input nor, until the new one is whole, the old run."""

import shutil

import pytest

import boxscribe
from boxscribe.errors import InfrastructureError, InputError
from boxscribe.training.engine import single_process
from tests.schemas.datasets import flip_bit
from tests.training.people import write_dataset


def checksums(run):
    return {name: checksum for name, checksum in run.manifest.checksums.items() if name != "run.json"}


def interrupt_after_two_epochs(monkeypatch):
    """Return the list to which each finished epoch's number is added. Only the next training is interrupted."""
    seen = []

    def interrupt_once(history, _):
        seen.append(len(history.epochs))
        if seen == [1, 2]:
            raise KeyboardInterrupt

    monkeypatch.setattr(single_process, "record", interrupt_once)
    return seen


@pytest.fixture
def train(tmp_path):
    data = write_dataset(tmp_path / "data")

    def train(dataset=data, overwrite=True, **settings):
        options = {"model": "gsc", "preset": "tiny", "settings": {"epochs": 2, **settings}}
        return boxscribe.train(dataset, tmp_path / "run", overwrite=overwrite, **options)

    return train


def test_a_dataset_that_would_be_deleted_is_refused(train, tmp_path):
    old = train()
    inside = shutil.copytree(tmp_path / "data", tmp_path / "run/evaluations/data")
    with pytest.raises(InputError, match="would delete it"):
        train(inside)
    boxscribe.Dataset.open(inside).verify()
    assert boxscribe.Run.open(tmp_path / "run").verify() == checksums(old)


def test_the_old_run_outlives_a_training_that_diverges(train, tmp_path):
    old = train()
    with pytest.raises(InputError, match="diverged"):
        train(learning_rate=1e30)
    assert boxscribe.Run.open(tmp_path / "run").verify() == checksums(old)


def test_an_interrupted_replacement_is_resumed(train, tmp_path, monkeypatch):
    old = train()
    seen = interrupt_after_two_epochs(monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        train(seed=1)
    assert boxscribe.Run.open(tmp_path / "run").verify() == checksums(old)
    assert train(seed=1).verify() != checksums(old)
    assert seen == [1, 2, 2]


def test_a_second_training_into_the_folder_is_refused(train, monkeypatch):
    def compete(*_):
        with pytest.raises(InfrastructureError, match="Another"):
            train(seed=1)
        competed.append(True)

    competed = []
    monkeypatch.setattr("boxscribe.schemas.output_guards.LEASE_SECONDS", 1)
    monkeypatch.setattr(single_process, "record", compete)
    assert train(epochs=1).settings.optimization.seed == 0
    assert competed


@pytest.mark.parametrize(
    ("name", "epochs", "warning"),
    [("vocabulary.json", [1, 2, 2], "made again"), ("checkpoints/checkpoint.safetensors", [1, 2, 1, 2], "starts over")],
)
def test_an_unfinished_run_that_is_damaged_is_repaired(train, tmp_path, monkeypatch, caplog, name, epochs, warning):
    expected = train().verify()
    shutil.rmtree(tmp_path / "run")
    seen = interrupt_after_two_epochs(monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        train(overwrite=False)
    flip_bit(tmp_path / "run" / name)
    assert (train(overwrite=False).verify(), seen) == (expected, epochs)
    assert warning in caplog.text
