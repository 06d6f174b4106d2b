import pytest

from boxscribe.errors import InputError
from boxscribe.schemas.output_marker import OUTPUT_MARKER, claim
from boxscribe.storage.location import Location

OWNED = ["manifest.json", "data"]


@pytest.fixture
def folder(tmp_path):
    return Location.of(tmp_path / "out")


@pytest.fixture
def finished(folder):
    claim(folder, "dataset", "first", OWNED, overwrite=False)
    (folder / "data/part").write_text("rows")
    (folder / "manifest.json").write_text('{"format_version": 1, "fingerprint": "first"}')
    (folder / "notes.txt").write_text("mine")
    return folder


def test_the_same_work_is_resumed(finished):
    claim(finished, "dataset", "first", OWNED, overwrite=False)
    assert finished.files() == [OUTPUT_MARKER, "data/part", "manifest.json", "notes.txt"]


def test_other_work_is_kept_unless_overwritten(finished):
    with pytest.raises(InputError, match="--overwrite"):
        claim(finished, "dataset", "second", OWNED, overwrite=False)
    assert (finished / "data/part").exists()


@pytest.mark.parametrize("lost_marker", [False, True])
@pytest.mark.parametrize("fingerprint", ["first", "second"])
def test_overwriting_deletes_only_what_boxscribe_made(finished, fingerprint, lost_marker):
    if lost_marker:
        (finished / OUTPUT_MARKER).remove()
    claim(finished, "dataset", fingerprint, OWNED, overwrite=True)
    assert finished.files() == [OUTPUT_MARKER, "notes.txt"]


def test_another_kind_of_output_is_never_overwritten(finished):
    with pytest.raises(InputError, match="not a boxscribe run"):
        claim(finished, "run", "first", OWNED, overwrite=True)


def test_a_folder_of_the_users_own_is_never_overwritten(folder):
    (folder / "manifest.json").write_text('{"name": "my web app"}')
    with pytest.raises(InputError, match="new or empty folder"):
        claim(folder, "dataset", "first", OWNED, overwrite=True)
    assert folder.files() == ["manifest.json"]


def test_what_a_killed_write_left_is_ignored(folder):
    (folder / f".{OUTPUT_MARKER}.0123.partial").write_text("")
    claim(folder, "dataset", "first", OWNED, overwrite=False)
    assert (folder / OUTPUT_MARKER).is_file()


@pytest.mark.parametrize(("out", "message"), [("file", "is a file"), ("file/below", "can't be written to")])
def test_a_file_is_refused_as_an_output_folder(folder, out, message):
    (folder / "file").write_text("mine")
    with pytest.raises(InputError, match=message):
        claim(folder / out, "dataset", "first", OWNED, overwrite=True)
