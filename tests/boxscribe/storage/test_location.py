import hashlib
import io
import pickle
from pathlib import Path

import pytest

from boxscribe.errors import InputError
from boxscribe.storage.location import Location, is_partial


@pytest.fixture(params=["local", "memory"])
def folder(request, tmp_path):
    location = Location.of(tmp_path / "a [b]" if request.param == "local" else f"memory://{tmp_path.name}")
    yield location
    location.remove()


def test_files_are_written_listed_read_and_removed(folder):
    (folder / "b/deep.txt").write_text("é")
    (folder / "a.bin").write_bytes(b"abc")
    assert folder.files() == ["a.bin", "b/deep.txt"]
    assert (folder / "b/deep.txt").read_bytes() == "é".encode()
    assert ((folder / "a.bin").size(), (folder / "a.bin").sha256()) == (3, hashlib.sha256(b"abc").hexdigest())
    (folder / "b").remove()
    (folder / "never there").remove()
    assert folder.files() == ["a.bin"]


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    folder = Location.of(tmp_path)

    def fail_halfway():
        with (folder / "file").create() as file:
            file.write(b"new")
            raise KeyboardInterrupt

    (folder / "file").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        fail_halfway()
    assert folder.files() == ["file"]
    assert (folder / "file").read_bytes() == b"old"


def test_an_open_file_can_be_read_from_any_position(folder):
    (folder / "file").write_bytes(bytes(range(200)) * 1000)
    with (folder / "file").open() as file:
        assert (file.read(2), file.tell()) == (bytes([0, 1]), 2)
        assert (file.seek(-3, io.SEEK_END), file.read()) == (199_997, bytes([197, 198, 199]))
        assert (file.seek(100_005), file.read(1), file.tell()) == (100_005, bytes([5]), 100_006)


def test_a_name_is_never_taken_for_a_pattern(folder):
    for name in "run1/file", "run[1]/file":
        (folder / name).write_text(name)
    (folder / "run[1]").remove()
    assert folder.files() == ["run1/file"]


def test_a_file_being_written_is_known_as_partial(tmp_path):
    folder = Location.of(tmp_path)
    with (folder / "file").create():
        assert [is_partial(name) for name in folder.files()] == [True]
    assert [is_partial(name) for name in folder.files()] == [False]


def test_a_relative_path_means_the_same_in_another_process(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    location = pickle.loads(pickle.dumps(Location.of("out")))
    assert Path(location.path) == tmp_path / "out"
    assert Location.of(f"file://{tmp_path}/out") == location


def test_secrets_in_a_url_are_not_shown():
    location = Location("https://ida:secret@files.example/dump.bz2?signature=abc")
    assert (str(location), location.name) == ("https://files.example/dump.bz2", "dump.bz2")


def test_an_unknown_kind_of_url_is_bad_input():
    with pytest.raises(InputError, match="nosuch://bucket: can't open this kind of URL"):
        Location.of("nosuch://bucket")


def test_a_file_is_moved_over_another_or_into_a_new_folder(folder):
    (folder / "a").write_text("new")
    (folder / "b").write_text("old")
    (folder / "a").move_to(folder / "b")
    (folder / "b").move_to(folder / "deep/c")
    assert (folder.files(), (folder / "deep/c").read_bytes()) == (["deep/c"], b"new")


def test_the_parents_end_at_the_bucket_or_below_the_root():
    assert [parent.url for parent in Location("s3://bucket/a/b").parents] == ["s3://bucket/a", "s3://bucket"]
    assert [parent.url for parent in Location("/a/b/c").parents] == ["/a/b", "/a"]


def test_a_location_is_within_its_folders_but_not_a_similar_name_or_another_file_system(folder):
    file = folder / "data/part"
    assert [file.is_within(folder / name) for name in ("data", "data/part", "dat")] == [True, True, False]
    assert not Location.of("memory://data/part").is_within(Location.of("/data"))
