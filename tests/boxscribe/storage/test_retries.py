"""Locations on a real S3 server, when the network fails, the server refuses, or another process writes."""

import os
import random
import time
import traceback
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from boxscribe.errors import AccessError, InputError, StorageError
from boxscribe.schemas.dataset import is_corruption
from boxscribe.storage import remote_files, retries
from boxscribe.storage.location import Location
from boxscribe.storage.retries import with_retries

CONTENT = random.Random(0).randbytes(1_000_000)
OPERATIONS = {
    "exists": lambda file: file.exists(),
    "is_file": lambda file: file.is_file(),
    "size": lambda file: file.size(),
    "files": lambda file: Location(file.url.rpartition("/")[0]).files(),
    "read_bytes": lambda file: file.read_bytes(),
    "sha256": lambda file: file.sha256(),
    "write": lambda file: file.write_bytes(CONTENT),
    "remove": lambda file: Location(f"{file.url}.other").remove(),
}


@pytest.fixture
def file(s3):
    location = Location.of(s3) / "a file [1]"
    location.write_bytes(CONTENT)
    return location


@pytest.fixture
def other_process(bucket):
    from s3fs import S3FileSystem

    return S3FileSystem(skip_instance_cache=True)


@pytest.mark.parametrize("status", [None, 503])
def test_every_operation_survives_an_outage(file, relay, status):
    for name, operation in OPERATIONS.items():
        expected, relay.faults = operation(file), 0
        relay.go_away(3, status)
        assert (operation(file), relay.faults) == (expected, 3), name


def test_a_long_outage_is_never_taken_for_a_missing_file(file, relay, monkeypatch):
    monkeypatch.setenv("BOXSCRIBE_PATIENCE", "0.05")
    relay.go_away()
    assert not file.filesystem.isfile(file.path)
    for operation in OPERATIONS.values():
        with pytest.raises(StorageError, match=r"kept failing for 0\.05 s") as failure:
            operation(file)
        assert failure.value.exit_code == 3


def test_a_download_resumes_where_it_was_cut_off(file, relay, monkeypatch):
    monkeypatch.setattr(remote_files, "READ_AHEAD_BYTES", 250_000)
    with file.open() as stream:
        start = stream.read(600_000)
        relay.cuts["down"], relay.bytes_down = 1, 0
        assert start + stream.read() == CONTENT
    assert relay.faults == 1
    assert relay.bytes_down < len(CONTENT)


@pytest.mark.parametrize("small_upload_bytes", [1 << 30, 1000], ids=["at once", "in parts"])
def test_an_upload_that_was_cut_off_is_sent_again(s3, relay, monkeypatch, small_upload_bytes):
    monkeypatch.setattr(remote_files, "SMALL_UPLOAD_BYTES", small_upload_bytes)
    relay.cuts["up"] = 2
    (Location.of(s3) / "file").write_bytes(CONTENT)
    assert relay.faults == 2
    assert (Location.of(s3) / "file").read_bytes() == CONTENT


def test_a_failed_write_leaves_the_old_file(file):
    def fail_halfway():
        with file.create() as stream:
            stream.write(b"new")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail_halfway()
    assert file.read_bytes() == CONTENT


def test_an_outage_within_parquet_is_not_corruption(file, relay, monkeypatch):
    monkeypatch.setenv("BOXSCRIBE_PATIENCE", "0")
    with file.create() as stream:
        pq.write_table(pa.table({"bytes": [CONTENT]}), stream)
    with file.open() as stream:
        parquet = pq.ParquetFile(stream)
        relay.go_away()
        with pytest.raises(StorageError) as failure:
            list(parquet.iter_batches(use_threads=False))
    assert not is_corruption(failure.value)


def test_two_versions_of_a_file_are_never_spliced(file, other_process, monkeypatch):
    monkeypatch.setattr(remote_files, "READ_AHEAD_BYTES", 1000)
    with file.open() as stream:
        stream.read(10)
        other_process.pipe_file(file.path, CONTENT[::-1])
        with pytest.raises(StorageError, match="was replaced while it was being read"):
            stream.read()


def test_another_process_s_writes_are_seen_at_once(s3, other_process):
    folder = Location.of(s3)
    for name in "changed", "removed":
        (folder / name).write_text("old")
    assert folder.files() == ["changed", "removed"]
    other_process.pipe({f"{folder.path}/changed": b"longer", f"{folder.path}/added": b""})
    other_process.rm_file(f"{folder.path}/removed")
    assert folder.filesystem.size(f"{folder.path}/changed") == 6
    assert [(folder / name).is_file() for name in ("added", "removed")] == [True, False]
    assert (folder / "changed").read_bytes() == b"longer"


def test_a_folder_made_in_a_web_console_is_empty(s3, other_process):
    other_process.call_s3("put_object", Bucket="bucket", Key=f"{s3.rpartition('/')[2]}/inner/", Body=b"")
    assert Location.of(s3).files() == []


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"AWS_SECRET_ACCESS_KEY": "an-outdated-secret"}, "access is denied"),
        ({"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None}, "there are no credentials"),
    ],
)
def test_a_refusal_is_bad_input_at_once(file, s3_environment, tmp_path, caplog, variables, message):
    s3_environment(HOME=str(tmp_path), **variables)
    for operation in OPERATIONS.values():
        with pytest.raises(AccessError, match=message) as refusal:
            operation(file)
        assert os.environ.get("AWS_ACCESS_KEY_ID", "unset") not in "".join(traceback.format_exception(refusal.value))
    assert not caplog.records


def test_a_missing_bucket_is_not_a_missing_file(bucket):
    assert not Location.of(f"{bucket}/absent").exists()
    with pytest.raises(FileNotFoundError):
        Location.of(f"{bucket}/absent").read_bytes()
    with pytest.raises(AccessError, match="no such bucket"):
        Location.of("s3://absent/folder").exists()
    with pytest.raises(AccessError, match="isn't valid"):
        Location.of("s3://no bucket/folder").exists()


@pytest.mark.parametrize(
    ("status", "expected", "tries"),
    [(401, AccessError, 1), (403, AccessError, 1), (404, FileNotFoundError, 1), (429, StorageError, 2)],
)
def test_the_errors_that_gcsfs_makes_of_a_status(monkeypatch, status, expected, tries):
    validate_response = pytest.importorskip("gcsfs.retry", reason="the gcs extra isn't installed").validate_response
    monkeypatch.setenv("BOXSCRIBE_PATIENCE", "0.2")
    tried = []

    def request():
        tried.append(status)
        validate_response(status, b'{"error": {"message": "No"}}', "bucket/file")

    with pytest.raises(expected):
        with_retries(request, "gs://bucket/file")
    assert min(len(tried), 2) == tries


def test_the_backoff_doubles_and_the_timeout_starts_at_the_first_failure(monkeypatch, caplog):
    attempts, waits = [], []

    def slow_upload():
        attempts.append(None)
        raise ConnectionResetError("lost https://ida:pass@host/file?signature=abc")

    monkeypatch.setenv("BOXSCRIBE_PATIENCE", "60")
    monkeypatch.setattr(retries, "time", SimpleNamespace(monotonic=lambda: 1000 * bool(attempts) + sum(waits)))
    monkeypatch.setattr(time, "sleep", waits.append)
    monkeypatch.setattr(random, "uniform", max)
    with pytest.raises(StorageError, match="kept failing for 60 s"):
        with_retries(slow_upload, "file")
    assert (waits, len(attempts)) == ([0.5, 1, 2, 4, 8, 16, 20, 8.5], 9)
    assert caplog.messages[0] == "file: lost https://host/file. Trying again for up to 60 s"


@pytest.mark.parametrize("value", ["soon", "-1", "nan"])
def test_the_retry_timeout_is_a_number_of_seconds(monkeypatch, value):
    monkeypatch.setenv("BOXSCRIBE_PATIENCE", value)
    with pytest.raises(InputError, match="a number of seconds"):
        Location.of("memory://file").exists()
