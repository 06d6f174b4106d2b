"""However a run ends, its registry says how."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

import boxscribe
from boxscribe.schemas.lock import locked
from boxscribe.storage.location import Location
from boxscribe.workflow.summary import Summary

CONFIG = 'out = "out"\n[datasets.en]\ndumps = "{dump}"\n'
STALLING = """
import signal, sys, time
from boxscribe.cli import main
from boxscribe.workflow import runner

def stall(registry, name, *others, update=runner.update_dataset):
    if name == "en":
        return update(registry, name, *others)
    print("stalled", file=sys.stderr, flush=True)
    time.sleep(600)

signal.signal(signal.SIGINT, signal.default_int_handler)
runner.update_dataset = stall
main()
"""


@pytest.fixture
def config(dump, tmp_path):
    """The config of a registry whose last run went well."""
    file = tmp_path / "config.toml"
    file.write_text(CONFIG.format(dump=dump))
    assert boxscribe.run(file).passed
    return file


def stored(config):
    return Summary.read(Location.of(config.parent / "out/summary.json"))


def last_run(config):
    return boxscribe.status(config.parent / "out").last_run


@contextmanager
def stalled_run(config, dump):
    """A run in another process, which has finished one dataset and hangs in the next."""
    config.write_text(config.read_text() + f'[datasets.slow]\ndumps = "{dump}"')
    command = [sys.executable, "-c", STALLING, "run", config]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert "stalled\n" in iter(process.stderr.readline, "")
            yield process
        finally:
            process.kill()


def test_a_summary_has_its_times(config):
    handler, summary = signal.getsignal(signal.SIGTERM), boxscribe.run(config)
    assert summary == stored(config)
    assert summary.started <= summary.ended
    assert signal.getsignal(signal.SIGTERM) == handler


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("enwiki.xml", "gone.xml", "gone.xml"),
        ("dumps =", "dump =", "unknown setting"),
        ("[datasets.en]", "[datasets.en", "isn't valid TOML"),
    ],
)
def test_a_run_that_stops_before_its_work_says_so(cli, config, old, new, message):
    config.write_text(config.read_text().replace(old, new))
    result, summary = cli("run", config), stored(config)
    assert (result.code, summary.exit_code, last_run(config).state) == (2, 2, "failed")
    assert [message in failure.message for failure in summary.failures] == [True]
    assert summary.started <= summary.ended
    assert json.loads(result.out)["ended"]


@pytest.mark.parametrize(("old", "new", "code"), [("", "", 3), ("enwiki.xml", "gone.xml", 3), ("dumps =", "d =", 2)])
def test_a_run_without_the_lock_leaves_the_holders_summary(cli, config, old, new, code):
    before = stored(config)
    config.write_text(config.read_text().replace(old, new))
    with locked(Location.of(config.parent / "out/lock"), 5):
        assert cli("run", config).code == code
    assert stored(config) == before


def test_a_run_that_lost_the_lock_leaves_its_successors_summary(cli, config, monkeypatch):
    theirs = stored(config)

    def lose_the_lock(registry, *_):
        (registry / "lock/000099.json").write_bytes((registry / "lock/000002.json").read_bytes())
        theirs.write(registry / "summary.json")
        raise KeyboardInterrupt

    monkeypatch.setattr("boxscribe.workflow.runner.update_dataset", lose_the_lock)
    assert (cli("run", config).code, stored(config)) == (3, theirs)


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_an_interrupted_run_says_so_and_frees_the_lock(config, dump, number, code):
    with stalled_run(config, dump) as process:
        process.send_signal(number)
        printed = json.loads(process.communicate(timeout=120)[0])
    summary = stored(config)
    assert (process.returncode, summary.exit_code, printed["failures"][0]["exit_code"]) == (code, code, code)
    assert (list(summary.datasets), "interrupted" in summary.failures[0].message) == (["en"], True)
    assert last_run(config).state == "failed"


def test_a_killed_run_is_told_from_a_running_one(cli, config, dump):
    with stalled_run(config, dump) as process:
        running = cli("status", config.parent / "out")
    assert (running.code, "Last run: running, started " in running.out) == (0, True)
    assert (stored(config).ended, stored(config).exit_code) == (None, 3)

    killed = cli("status", config.parent / "out")
    assert (killed.code, "Last run: killed" in killed.out, f"process {process.pid}" in killed.out) == (1, True, True)
    assert (cli("run", config).code, last_run(config).state) == (0, "passed")


@pytest.mark.parametrize(("silence", "state"), [(30, "running"), (90, "killed")])
def test_a_run_on_another_host_is_alive_until_its_lease_runs_out(config, silence, state):
    """It is a run of the first release, whose summaries have no times."""
    file, lease = config.parent / "out/lock/000001.json", {"holder": "process 7 on far", "token": "a", "seconds": 60}
    (config.parent / "out/summary.json").write_text('{"format_version": 1}')
    file.write_text(json.dumps(lease))
    os.utime(file, (time.time() - silence,) * 2)
    assert (last_run(config).state, last_run(config).holder) == (state, "process 7 on far")
