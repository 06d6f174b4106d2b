import hashlib
import pickle

import pytest

from boxscribe.errors import CheckFailedError, InputError
from boxscribe.schemas.check_results import Finding, Verdict
from boxscribe.schemas.dataset import MANIFEST, PACK, VERDICT, Dataset
from boxscribe.storage.location import Location
from tests.schemas.datasets import edit_manifest, flip_bit, invented_row, write_dataset

ROWS = [invented_row(number) for number in range(4)]


@pytest.fixture
def dataset(tmp_path):
    return write_dataset(tmp_path, [("train", ROWS[:2]), ("test", ROWS[2:3]), ("train", ROWS[3:])])


def store_verdict(dataset, *errors):
    findings = [
        Finding(name=name, severity="error", count=1, share=1, examples=[], meaning="", remedy="") for name in errors
    ]
    Verdict(
        passed=not errors,
        findings=findings,
        rows=4,
        manifest_sha256=dataset.manifest_sha256(),
        thresholds={},
        checks_version=1,
    ).write(dataset.location / VERDICT)


def test_rows_stream_by_split_in_the_manifests_order(dataset):
    assert list(dataset.rows()) == ROWS
    assert list(dataset.rows("train")) == [ROWS[0], ROWS[1], ROWS[3]]
    assert list(dataset.rows("valid")) == []


def test_without_a_manifest_there_is_no_dataset(dataset):
    (dataset.location / MANIFEST).remove()
    with pytest.raises(InputError, match="is not a dataset"):
        Dataset.open(dataset.location)


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda file: file.remove(), id="missing"),
        pytest.param(lambda file: file.write_bytes(file.read_bytes()[:100]), id="cut short"),
        pytest.param(lambda file: file.write_bytes(b"PAR1" + bytes(96) + file.read_bytes()[100:]), id="corrupt"),
        pytest.param(flip_bit, id="one bit"),
    ],
)
def test_a_damaged_shard_is_named(dataset, damage):
    damage(dataset.location / dataset.shards()[0].path)
    with pytest.raises(InputError, match=r"part-0\.parquet can't be read"):
        list(dataset.rows())


@pytest.mark.parametrize(
    "read",
    [
        pytest.param(lambda dataset: dataset.verify(), id="verify"),
        pytest.param(lambda dataset: dataset.sample(1), id="sample"),
        pytest.param(lambda dataset: next(dataset.batches(dataset.shards()[0], ["id"])), id="another column"),
        pytest.param(lambda dataset: next(dataset.span(dataset.shards()[0], range(1))), id="span"),
    ],
)
def test_a_flipped_bit_is_noticed_by_every_way_of_reading_a_newly_opened_dataset(dataset, read):
    read(dataset)
    flip_bit(dataset.location / dataset.shards()[0].path)
    with pytest.raises(InputError, match=r"part-0\.parquet can't be read .*checksum"):
        read(Dataset.open(dataset.location))


def test_damage_in_one_split_leaves_the_others_readable(dataset):
    flip_bit(dataset.location / dataset.shards("train")[0].path)
    dataset.verify("test")
    assert list(dataset.rows("test")) == [ROWS[2]]


def test_a_shard_is_hashed_once_however_often_and_wherever_it_is_read(dataset, monkeypatch):
    hashed, sha256 = [], Location.sha256
    monkeypatch.setattr(Location, "sha256", lambda file: hashed.append(file.name) or sha256(file))
    list(dataset.rows("test"))
    dataset.verify()
    for reader in (dataset, Dataset.open(dataset), pickle.loads(pickle.dumps(dataset))):
        reader.verify()
        assert list(reader.rows()) == ROWS
    assert hashed == ["part-1.parquet", "part-0.parquet", "part-2.parquet"]


def test_a_dataset_that_is_replaced_while_it_is_read_is_not_mixed_with_the_new_one(dataset):
    dataset.verify()
    write_dataset(dataset.location, [("train", [invented_row(1000), invented_row(123456)])])
    with pytest.raises(InputError, match="has changed while it was in use"):
        next(dataset.rows())


def test_a_changed_pack_is_named(dataset):
    (dataset.location / PACK).write_text('lang = "en"')
    dataset = edit_manifest(dataset, settings={"pack_sha256": hashlib.sha256(b'lang = "en"').hexdigest()})
    assert dataset.pack_text() == 'lang = "en"'
    flip_bit(dataset.location / PACK)
    for read in (dataset.pack_text, dataset.verify):
        with pytest.raises(InputError, match=r"pack\.toml was edited or is damaged"):
            read()


def test_a_missing_pack_is_named(dataset):
    (dataset.location / PACK).remove()
    with pytest.raises(InputError, match=r"pack\.toml is missing"):
        dataset.pack_text()


def test_only_a_passing_verdict_opens_the_gate(dataset):
    with pytest.raises(CheckFailedError, match="hasn't been checked"):
        dataset.require_passed()
    store_verdict(dataset, "duplicate_id")
    with pytest.raises(CheckFailedError, match=r"failed its checks \(duplicate_id\)"):
        dataset.require_passed()
    store_verdict(dataset)
    dataset.require_passed()


def test_a_verdict_lapses_when_the_manifest_changes(dataset):
    store_verdict(dataset)
    assert dataset.verdict() is not None
    assert edit_manifest(dataset, licence="other").verdict() is None


def test_the_gate_closes_when_a_shard_changes(dataset):
    store_verdict(dataset)
    (dataset.location / dataset.shards()[1].path).write_bytes(b"")
    with pytest.raises(CheckFailedError, match="has changed since it was checked"):
        dataset.require_passed()


def test_a_sample_depends_on_the_ids_alone(tmp_path):
    rows = [invented_row(number) for number in range(2500)]
    whole = write_dataset(tmp_path / "whole", [("train", rows)])
    parts = write_dataset(tmp_path / "parts", [("test", rows[:999:-1]), ("valid", []), ("train", rows[:1000])])
    drawn = whole.sample(40)
    assert drawn == parts.sample(40) == parts.sample(60)[:40]
    assert 10 < sum(row.page_id < 1250 for row in drawn) < 30
    assert sorted(row.page_id for row in parts.sample(5000, "train")) == list(range(1000))


@pytest.mark.parametrize("size", [0, -1, 2.5, "3", True])
def test_a_sample_needs_a_number_of_rows(tmp_path, size):
    with pytest.raises(InputError, match="1 or more"):
        write_dataset(tmp_path, []).sample(size)
