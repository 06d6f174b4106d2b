import os
import signal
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


def test_of_runs_that_start_together_one_gets_in(folder):
    start, end = threading.Barrier(6), threading.Barrier(6)

    def contend(_):
        start.wait()
        try:
            with locked(folder, 10):
                end.wait(120)
                return True
        except InfrastructureError:
            end.wait(120)
            return False

    with ThreadPoolExecutor(6) as pool:
        assert sum(pool.map(contend, range(6))) == 1


def test_a_killed_holders_lock_expires(folder, caplog):
    with holder(folder, 1):
        pass
    with locked(folder, 10) as lock:
        lock.confirm()
    assert caplog.messages[0].startswith("Waiting up to 1 s")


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
