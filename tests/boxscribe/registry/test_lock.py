import errno
import os
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from fsspec.implementations.memory import MemoryFileSystem

from boxscribe.errors import InfrastructureError, InputError
from boxscribe.schemas.lock import locked
from boxscribe.storage.location import Location

HOLDER = """
import signal, sys, time
from boxscribe.schemas.lock import locked
from boxscribe.storage.location import Location

signal.signal(signal.SIGINT, signal.SIG_IGN)  # As in a script's background job.
with locked(Location.of(sys.argv[1]), float(sys.argv[2])):
    print("holding", flush=True)
    while True:
        time.sleep(0.05)
"""


@contextmanager
def holder(folder, seconds):
    command = [sys.executable, "-c", HOLDER, folder.url, str(seconds)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "holding\n"
            yield process
        finally:
            process.kill()


def test_a_live_holder_keeps_others_out(folder):
    with locked(folder, 10), pytest.raises(InfrastructureError, match=f"holds.*process {os.getpid()}"):  # noqa: SIM117
        with locked(folder, 10):
            pass


def test_a_released_lock_is_taken_without_waiting_and_leaves_one_file(folder, caplog):
    for _ in range(3):
        with locked(folder, 3600):
            pass
    assert (caplog.messages, folder.files()) == ([], ["000003.json"])


@pytest.mark.parametrize("temporary", [False, True])
def test_of_runs_that_start_together_one_gets_in(folder, temporary):
    start, end = threading.Barrier(6), threading.Barrier(6)

    def contend(_):
        start.wait()
        try:
            with locked(folder, 10, temporary):
                end.wait(120)
                return True
        except InfrastructureError:
            end.wait(120)
            return False

    with ThreadPoolExecutor(6) as pool:
        assert sum(pool.map(contend, range(6))) == 1


def test_the_lock_of_a_holder_that_was_killed_on_another_machine_expires(folder, caplog, monkeypatch):
    with holder(folder, 1):
        pass
    monkeypatch.setattr(socket, "gethostname", lambda: "elsewhere")
    with locked(folder, 10) as lock:
        lock.confirm()
    assert caplog.messages[0].startswith("Waiting up to 1 s")


@pytest.mark.parametrize("is_reaped", [True, False])
def test_the_lock_of_a_holder_that_was_killed_on_this_machine_is_taken_at_once(tmp_path, caplog, is_reaped):
    folder = Location.of(tmp_path)
    with holder(folder, 60) as killed:
        killed.kill()
        os.waitid(os.P_PID, killed.pid, os.WEXITED | os.WNOWAIT)
        if is_reaped:
            killed.wait()
        with locked(folder, 10):
            assert (caplog.messages, folder.files()) == ([], ["000002.json"])


def test_a_temporary_lock_leaves_nothing(folder):
    with locked(folder / "lock", 10, temporary=True):
        assert folder.files() == ["lock/000001.json"]
    assert not (folder / "lock").exists()


def test_a_temporary_lock_is_lost_although_the_next_holder_has_left_nothing(tmp_path):
    folder = Location.of(tmp_path / "lock")
    with locked(folder, 3600, temporary=True) as lock:
        folder.remove()
        with pytest.raises(InfrastructureError, match="has lost its lock"):
            lock.confirm()


def test_a_damaged_temporary_lock_expires(tmp_path):
    folder = Location.of(tmp_path / "lock")
    (folder / "000001.json").write_text("")
    with locked(folder, 0.5, temporary=True) as lock:
        assert lock.number == 2


def test_a_temporary_lock_needs_no_hard_links(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "link", refuse)
    with locked(Location.of(tmp_path), 1, temporary=True), pytest.raises(InfrastructureError, match="is writing"):  # noqa: SIM117
        with locked(Location.of(tmp_path), 1, temporary=True):
            pass


def test_a_holder_that_was_frozen_stops_when_it_wakes(tmp_path):
    folder = Location.of(tmp_path)
    with holder(folder, 1) as frozen:
        frozen.send_signal(signal.SIGSTOP)
        with locked(folder, 10) as lock:
            frozen.send_signal(signal.SIGCONT)
            assert "InfrastructureError: This run sent no heartbeat" in frozen.communicate(timeout=120)[1]
            lock.confirm()


def test_a_store_that_ignores_conditional_writes_is_refused(monkeypatch):
    pipe = MemoryFileSystem.pipe_file
    monkeypatch.setattr(MemoryFileSystem, "pipe_file", lambda self, path, value, **_: pipe(self, path, value))
    with pytest.raises(InputError, match="ignores conditional writes"), locked(Location.of("memory://lax"), 1):
        pass
