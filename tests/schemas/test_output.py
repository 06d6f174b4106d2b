import itertools
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager

import pytest
from fsspec.implementations.memory import MemoryFileSystem

from boxscribe.errors import InfrastructureError, InputError
from boxscribe.registry.store import VersionStore
from boxscribe.schemas import output_guards
from boxscribe.schemas.lock import locked
from boxscribe.schemas.output import Output
from boxscribe.schemas.output_marker import LOCK, OUTPUT_MARKER
from boxscribe.storage.location import Location
from tests.schemas.kills import killed_after

OWNED = ["done.json", "data"]
FILES = {"old": ["data/both", "data/old"], "new": ["data/both", "data/new"]}

WRITER = """
import sys, time
from boxscribe.schemas import output_guards
from boxscribe.schemas.output import Output
from boxscribe.storage.location import Location

output_guards.LEASE_SECONDS = float(sys.argv[2])
with Output.open(Location.of(sys.argv[1]), "thing", ["done.json", "data"], [], True).writing("new") as folder:
    (folder / "data/new").write_text("new")
    print("writing", flush=True)
    time.sleep(600)
"""


@pytest.fixture(params=["disk", "memory", pytest.param("s3", marks=pytest.mark.integration)])
def folder(request, tmp_path):
    if request.param == "s3":
        return Location.of(request.getfixturevalue("s3"))
    return Location.of(tmp_path / "out" if request.param == "disk" else f"memory://{uuid.uuid4()}")


@pytest.fixture
def out(tmp_path):
    make(Location.of(tmp_path / "out"), "old")
    return Location.of(tmp_path / "out")


def make(folder, name, overwrite=False, inputs=()):
    """A command that writes the output `name`. It returns the files that it had to write."""
    output, written = Output.open(folder, "thing", OWNED, inputs, overwrite), []
    if not output.is_finished(name):
        with output.writing(name) as target:
            written = [file for file in FILES[name] if not (target / file).exists()]
            for file in (*written, "done.json"):
                (target / file).write_text(name)
    return written


def visible(folder):
    return {name: (folder / name).read_bytes().decode() for name in folder.files() if not name.startswith(".")}


def whole(name):
    return dict.fromkeys([*FILES[name], "done.json"], name)


def hidden(folder):
    return [name for name in folder.files() if name.startswith(".")]


@contextmanager
def another_command(folder, lease_seconds):
    command = [sys.executable, "-c", WRITER, folder.url, str(lease_seconds)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "writing\n"
            yield
        finally:
            process.kill()


def test_a_replacement_leaves_the_new_output_and_the_users_own_files(folder):
    make(folder, "old")
    (folder / "notes.txt").write_text("mine")
    make(folder, "new", overwrite=True)
    assert (visible(folder), hidden(folder)) == (whole("new") | {"notes.txt": "mine"}, [OUTPUT_MARKER])
    assert (make(folder, "new"), make(folder, "new", overwrite=True)) == ([], FILES["new"])


def test_a_failed_replacement_leaves_the_old_output_and_is_resumed(folder):
    def fail():
        with Output.open(folder, "thing", OWNED, [], True).writing("new") as target:
            (target / "data/both").write_text("new")
            raise InputError("bad input")

    make(folder, "old")
    with pytest.raises(InputError, match="bad input"):
        fail()
    assert (visible(folder), make(folder, "old")) == (whole("old"), [])
    with pytest.raises(InputError, match="--overwrite"):
        make(folder, "new")
    assert make(folder, "new", overwrite=True) == ["data/new"]
    assert visible(folder) == whole("new")


def test_a_kill_at_any_step_leaves_no_mixture_and_the_same_command_finishes(folder):
    seen = []
    for changes in itertools.count():
        out = folder / str(changes)
        make(out, "old")
        with killed_after(changes) as refused:
            make(out, "new", overwrite=True)
        left = visible(out)
        seen.append(left.get("done.json"))
        assert seen[-1] is None or left == whole(seen[-1])
        written = make(out, "new", overwrite=True)
        assert seen[-1] is not None or written == []
        assert (visible(out), hidden(out)) == (whole("new"), [OUTPUT_MARKER])
        if not refused:
            break
    assert [state for state, _ in itertools.groupby(seen)] == ["old", None, "new"]


def test_what_was_staged_for_other_input_is_not_mixed_in(out):
    with killed_after(4):
        make(out, "new", overwrite=True)
    assert ".replacement/data/both" in hidden(out)
    make(out, "old", overwrite=True)
    assert (visible(out), hidden(out)) == (whole("old"), [OUTPUT_MARKER])


def test_a_command_that_failed_before_it_wrote_anything_leaves_the_folder_free(folder):
    with pytest.raises(InputError, match="bad"), Output.open(folder, "thing", OWNED, [], False).writing("old"):
        raise InputError("bad input")
    assert make(folder, "new") == FILES["new"]


def test_overwrite_gets_past_a_damaged_marker(out):
    (out / OUTPUT_MARKER).write_text("{")
    (out / "done.json").write_text('{"format_version": 1, "fingerprint": "old"}')
    make(out, "new", overwrite=True)
    assert visible(out) == whole("new")


def test_a_finished_output_is_only_read(folder):
    make(folder, "old")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("create", "remove", "move_to"):
            patch.setattr(Location, name, lambda *_: pytest.fail("wrote to a finished output"))
        assert make(folder, "old") == []


def test_an_input_that_would_be_replaced_is_refused(folder):
    make(folder, "old")
    for source in (folder / "data/old", folder / "data", folder):
        with pytest.raises(InputError, match="command reads"):
            make(folder, "new", overwrite=True, inputs=[source])
    assert (visible(folder), hidden(folder)) == (whole("old"), [OUTPUT_MARKER])


@pytest.mark.parametrize(
    ("link", "target", "source", "folder"),
    [
        pytest.param("link", "out/data/old", "link", "out", id="the input is a link into the output"),
        pytest.param("link", "out", "link/data/old", "out", id="the input is below a link to the output"),
        pytest.param("link", "out", "out/data/old", "link", id="the output is a link"),
        pytest.param("link", "out", "link", "out", id="the input is a link to the output"),
        pytest.param("out/data/link", "mine/table", "out/data/link", "out", id="the input is a link in the output"),
        pytest.param("out/data/link", "mine", "out/data/link/table", "out", id="the input is below such a link"),
        pytest.param("mine/link", "out/data/old", "mine", "out", id="a file of the input is a link"),
    ],
)
def test_links_dont_hide_an_input(out, tmp_path, link, target, source, folder):
    Location.of(tmp_path / "mine/table").write_text("mine")
    (tmp_path / link).symlink_to(tmp_path / target)
    with pytest.raises(InputError, match="command reads"):
        make(Location.of(tmp_path / folder), "new", overwrite=True, inputs=[Location.of(tmp_path / source)])
    assert (out / "data/old").is_file()


def test_an_input_beside_what_is_replaced_is_kept(out):
    (out / "data.csv").write_text("mine")
    make(out, "new", overwrite=True, inputs=[out / "data.csv", out.parent])
    assert visible(out) == whole("new") | {"data.csv": "mine"}


def test_of_a_linked_folder_only_the_link_is_replaced(out, tmp_path):
    (tmp_path / "out/data").rename(tmp_path / "shared")
    (tmp_path / "out/data").symlink_to(tmp_path / "shared")
    make(out, "new", overwrite=True)
    assert (visible(out), Location.of(tmp_path / "shared").files()) == (whole("new"), ["both", "old"])


def test_only_the_holder_of_a_registrys_lock_writes_its_versions_and_nobody_overwrites_them(folder):
    store = VersionStore.of(folder, "datasets", "en")
    store.prepare()
    with locked(folder / "lock", 3600):
        make(store.folder(1), "old")
        with pytest.raises(InputError, match="registry's versions"):
            make(store.folder(1), "new", overwrite=True)
    before = folder.files()
    places = [store.folder(1), store.folder(2), store.folder(1) / "below", store.location]
    for out, overwrite in itertools.product(places, [True, False]):
        with pytest.raises(InputError, match=r"registry's versions.*outside the registry"):
            make(out, "new", overwrite)
    assert (folder.files(), visible(store.folder(1))) == (before, whole("old"))


def test_a_link_doesnt_hide_a_registrys_version(tmp_path):
    store = VersionStore.of(Location.of(tmp_path), "models", "writer")
    store.prepare()
    (store.folder(1) / "done.json").write_text("old")
    (tmp_path / "latest").symlink_to(store.folder(1).path)
    with pytest.raises(InputError, match="registry's versions"):
        make(Location.of(tmp_path / "latest"), "new", overwrite=True)


@pytest.mark.parametrize(("name", "overwrite"), [("new", False), ("old", False), ("old", True)])
def test_a_second_command_is_told_of_the_first(tmp_path, name, overwrite):
    folder = Location.of(tmp_path)
    with another_command(folder, 10), pytest.raises(InfrastructureError, match=r"is writing .*: process \d+ on"):
        make(folder, name, overwrite)
    assert visible(folder) == {"data/new": "new"}


def test_a_killed_command_leaves_the_old_output_and_is_resumed_without_waiting(out):
    with another_command(out, 120):
        assert make(out, "old") == []
    assert visible(out) == whole("old")
    began = time.monotonic()
    assert make(out, "new", overwrite=True) == ["data/both"]
    assert time.monotonic() - began < 60
    assert (visible(out), hidden(out)) == (whole("new"), [OUTPUT_MARKER])


def test_a_killed_commands_lock_is_cleared_from_a_finished_output(out):
    with another_command(out, 120):
        pass
    assert (out / LOCK).exists()
    assert (make(out, "old"), (out / LOCK).exists()) == ([], False)


def test_a_command_that_lost_its_lock_swaps_nothing(out, monkeypatch):
    def lose_the_lock():
        with Output.open(out, "thing", OWNED, [], True).writing("new") as target:
            (target / "done.json").write_text("new")
            (out / LOCK).remove()

    monkeypatch.setattr(output_guards, "LEASE_SECONDS", 3600)
    with pytest.raises(InfrastructureError, match="lost its lock"):
        lose_the_lock()
    assert visible(out) == whole("old")


def test_a_store_that_ignores_conditional_writes_holds_outputs_and_keeps_a_second_command_out(monkeypatch):
    pipe, folder = MemoryFileSystem.pipe_file, Location.of(f"memory://{uuid.uuid4()}")
    monkeypatch.setattr(MemoryFileSystem, "pipe_file", lambda self, path, value, **_: pipe(self, path, value))
    monkeypatch.setattr(output_guards, "LEASE_SECONDS", 5)
    with Output.open(folder, "thing", OWNED, [], False).writing("old"), pytest.raises(InfrastructureError):
        make(folder, "old")
    make(folder, "old")
    make(folder, "new", overwrite=True)
    assert (visible(folder), hidden(folder)) == (whole("new"), [OUTPUT_MARKER])
