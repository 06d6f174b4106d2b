"""Each check of files catches a dataset damaged in its own way."""

import pyarrow as pa
import pytest

from boxscribe import check
from boxscribe.schemas.dataset import PACK
from boxscribe.schemas.manifest import Damage
from boxscribe.schemas.rows import rows_to_arrow
from tests.pipelines.checks.valid import SMALL_PACK, dataset_with, found
from tests.schemas.datasets import edit_manifest, invented_row, write_dataset

TRAIN = "data/split=train/part-0.parquet"
REJECTS = "rejects/part-0.parquet"


@pytest.fixture
def dataset(tmp_path):
    return dataset_with(tmp_path, size=5)


def edit_first_shard(dataset, **changes):
    first, *others = dataset.shards()
    return edit_manifest(dataset, shards=[first.model_copy(update=changes), *others])


def errors(dataset):
    verdict = check(dataset)
    assert not verdict.passed
    assert {finding.severity for finding in verdict.findings} == {"error"}
    return found(verdict)


@pytest.mark.parametrize("path", [TRAIN, REJECTS])
def test_a_missing_shard(dataset, path):
    (dataset.location / path).remove()
    assert errors(dataset) == {"missing_shard": [path]}


def test_a_dataset_with_nothing_but_its_manifest(dataset):
    for name in "data", "rejects", PACK:
        (dataset.location / name).remove()
    assert errors(dataset).keys() == {"missing_shard", "unreadable_pack"}


def test_a_shard_with_another_checksum(dataset):
    assert errors(edit_first_shard(dataset, sha256="0" * 64)) == {"wrong_checksum": [TRAIN]}


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda content: b"", id="empty"),
        pytest.param(lambda content: content[:-100], id="cut short"),
        pytest.param(lambda content: content[:4] + bytes(200) + content[204:], id="corrupt page"),
        pytest.param(lambda content: content[:-900] + bytes(892) + content[-8:], id="corrupt footer"),
    ],
)
def test_a_shard_that_cant_be_read(dataset, damage):
    file = dataset.location / TRAIN
    file.write_bytes(damage(file.read_bytes()))
    assert errors(dataset) == {"wrong_checksum": [TRAIN], "unreadable_shard": [TRAIN]}


def test_a_shard_whose_text_isnt_utf8(tmp_path):
    table = rows_to_arrow([invented_row(1)]).set_column(0, "id", pa.array([b"\xff"]).view(pa.string()))
    assert errors(dataset_with(tmp_path, table)).keys() == {"unreadable_shard"}


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda table: table.drop_columns("plan"), id="missing column"),
        pytest.param(lambda table: table.append_column("extra", [[1]]), id="extra column"),
        pytest.param(lambda table: table.set_column(0, "id", [[1]]), id="other type"),
    ],
)
def test_a_shard_with_another_schema(tmp_path, change):
    dataset = dataset_with(tmp_path, change(rows_to_arrow([invented_row(1)])))
    assert errors(dataset) == {"wrong_schema": ["data/split=train/part-3.parquet"]}


@pytest.mark.parametrize("content", [b"not = [toml", b"\xff"])
def test_a_damaged_pack(dataset, content):
    (dataset.location / PACK).write_bytes(content)
    assert errors(dataset) == {"unreadable_pack": [PACK]}


def test_a_stray_file_unless_it_is_hidden(dataset):
    for path in "data/split=train/copy.parquet", "data/.DS_Store":
        (dataset.location / path).write_text("")
    assert errors(dataset) == {"stray_file": ["data/split=train/copy.parquet"]}


def test_a_shard_in_another_splits_folder(dataset):
    moved = "data/split=test/part-0.parquet"
    (dataset.location / moved).write_bytes((dataset.location / TRAIN).read_bytes())
    (dataset.location / TRAIN).remove()
    assert errors(edit_first_shard(dataset, path=moved)) == {"misplaced_shard": [moved]}


@pytest.mark.parametrize(
    ("changes", "places"),
    [
        ({"pages": 9}, ["counts.pages"]),
        ({"rows": {"train": 2, "valid": 2, "test": 1}}, ["counts.rows.train", "counts.rows.valid"]),
        ({"rejects": {}, "skipped": {"redirect": 3}}, ["counts.rejects"]),
    ],
)
def test_counts_that_dont_add_up(dataset, changes, places):
    counts = dataset.manifest.counts.model_copy(update=changes)
    assert errors(edit_manifest(dataset, counts=counts)) == {"wrong_count": places}


def test_a_shard_with_more_rows_than_stated(dataset):
    assert errors(edit_first_shard(dataset, rows=2)) == {"wrong_count": ["counts.rows.train", TRAIN]}


def test_an_empty_training_split(tmp_path):
    shards = [("train", []), ("valid", [invented_row(1)]), ("test", [invented_row(2)])]
    assert errors(write_dataset(tmp_path, shards, SMALL_PACK)) == {"empty_training_split": ["train"]}


def test_empty_evaluation_splits_only_warn(tmp_path):
    verdict = check(write_dataset(tmp_path, [("train", [invented_row(1)])], SMALL_PACK))
    assert (verdict.passed, found(verdict)) == (True, {"empty_evaluation_split": ["valid", "test"]})


def test_damage_that_the_build_was_told_to_allow_only_warns(dataset):
    verdict = check(edit_manifest(dataset, damage=[Damage(url="dump.bz2", place="byte 9", problem="cut short")]))
    assert (verdict.passed, found(verdict)) == (True, {"damaged_input": ["dump.bz2, byte 9: cut short"]})
