"""What training does only for many rows, with the limits lowered."""

import logging
import time

import pytest
import torch

import boxscribe
from boxscribe import progress
from boxscribe.errors import InputError
from boxscribe.storage.location import Location
from boxscribe.training.data import row_ranges, stored_targets
from boxscribe.training.data.loader import first_rows
from boxscribe.training.data.stored_rows import StoredRows
from boxscribe.training.data.vocabulary import Vocabulary, VocabularyConfig
from boxscribe.training.engine import loop, metrics_log, spec
from tests.training.people import write_dataset
from tests.training.specimens import recipe


@pytest.fixture(autouse=True)
def _small_limits(monkeypatch):
    monkeypatch.setattr(row_ranges, "_GROUP_ROWS", 7)
    monkeypatch.setattr(spec, "CACHED_ROWS", 20)


@pytest.fixture
def dataset(tmp_path):
    return write_dataset(tmp_path / "data")


def test_the_vocabulary_of_several_processes_is_that_of_one(dataset):
    stored = StoredRows(row_ranges.row_groups(spec.row_ranges([dataset], "train")), "counting")
    config = VocabularyConfig(min_count=2)
    assert Vocabulary.count(stored, config) == Vocabulary.count(list(dataset.rows("train")), config)


def test_stored_targets_are_the_trimmed_rows_and_are_written_once(dataset, tmp_path, monkeypatch):
    def shorten(_, row):
        return boxscribe.Row(**vars(row) | {"sentence_tokens": row.sentence_tokens[:3]})

    monkeypatch.setattr(spec.SupportedTargets, "__call__", shorten)
    plain, folder = recipe(dataset, "bifocal"), Location.of(tmp_path / "targets")
    stored = plain.with_stored_targets(folder)
    assert stored.rewrite is None
    for split in ("train", "valid"):
        assert first_rows(stored.shards(split), 99) == list(map(plain.rewrite, dataset.rows(split)))

    (folder / "train/000003.parquet").remove()
    written = []
    monkeypatch.setattr(
        stored_targets,
        "rows_to_arrow",
        lambda rows, to=stored_targets.rows_to_arrow: written.append(len(rows)) or to(rows),
    )
    plain.with_stored_targets(folder)
    assert written == [7]


def test_a_flipped_bit_in_the_stored_targets_is_found(dataset, tmp_path):
    stored = recipe(dataset, "bifocal").with_stored_targets(Location.of(tmp_path / "targets"))
    file = tmp_path / "targets/train/000001.parquet"
    content = bytearray(file.read_bytes())
    content[40] ^= 1
    file.write_bytes(content)
    with pytest.raises(InputError, match=r"000001.parquet is damaged"):
        first_rows(stored.shards("train"), 99)


def test_a_long_epoch_logs_its_steps_and_leaves_no_work_files(dataset, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(metrics_log, "_STEP_SECONDS", 0)
    monkeypatch.setattr(metrics_log, "_SILENT_SECONDS", -1)
    with caplog.at_level(logging.INFO):
        run = boxscribe.train(dataset, tmp_path / "run", model="bifocal", preset="tiny", settings={"epochs": 3})
    assert "  step 12 of 12" in caplog.messages
    assert not [name for name in run.location.files() if name.startswith(("targets", "step", "checkpoints"))]


def test_a_slow_stage_says_how_much_is_left(monkeypatch, caplog):
    monkeypatch.setattr(progress, "INTERVAL_SECONDS", 0.01)
    with caplog.at_level(logging.INFO), progress.Progress("counting", 4000) as counted:
        counted.advance(1000)
        while not any("left" in message for message in caplog.messages):
            time.sleep(0.01)
    assert caplog.messages[-1].startswith("  counting: 1,000 of 4,000 rows, about 0:00:")


def test_a_full_gpu_is_bad_input(dataset, tmp_path, monkeypatch):
    def fail(*_):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")

    monkeypatch.setattr(loop, "backpropagate", fail)
    with pytest.raises(InputError, match=r"out of memory.*accumulate.*batch_size"):
        boxscribe.train(dataset, tmp_path / "run", model="gsc", preset="tiny")
