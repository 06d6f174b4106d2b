"""Training on Ray, and the run that comes of it. Each start of Ray Train takes many seconds, so there are few."""

import itertools
import json
import re
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import psutil
import pytest
import safetensors.torch
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import boxscribe
import boxscribe.training.train
from boxscribe import evaluate
from boxscribe.errors import CheckFailedError, InfrastructureError, InputError
from boxscribe.messages import LOGGER
from boxscribe.storage.location import Location
from boxscribe.training.data.loader import Worker
from boxscribe.training.engine.loop import Loop
from boxscribe.training.engine.spec import TrainSpec
from boxscribe.training.history import History
from boxscribe.training.inference.run import Run
from tests.training.people import people, table, write_dataset
from tests.training.specimens import CPU

EPOCHS = 16
OPTIONS = {"model": "bifocal", "preset": "tiny", "settings": {"epochs": EPOCHS, "patience": EPOCHS, "batch_size": 45}}
SCRIPT = f"""
import sys
import boxscribe
try:
    boxscribe.train(sys.argv[2:], sys.argv[1], workers=2, **{OPTIONS})
except KeyboardInterrupt:
    sys.exit(130)
"""


@pytest.fixture(scope="module")
def datasets(tmp_path_factory):
    """91 rows in batches of 45: two workers' shares are uneven, and in one step a worker has none."""
    folder = tmp_path_factory.mktemp("datasets")
    return [write_dataset(folder / "en"), write_dataset(folder / "fr", lang="fr", train=[27], test=[])]


@pytest.fixture(scope="module")
def interrupted(datasets, tmp_path_factory):
    """Two workers on a cluster of their own, started among files named like our packages, and Ctrl-C after epoch 3."""
    folder = tmp_path_factory.mktemp("interrupted")
    for name in ("training.py", "schemas.py"):
        (folder / name).write_text("raise RuntimeError('the wrong module')")
    command = [sys.executable, "-P", "-c", SCRIPT, "run", *(dataset.location.url for dataset in datasets)]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as driver:
        lines = list(itertools.takewhile(lambda line: "epoch  3" not in line, driver.stderr))
        assert driver.poll() is None, "".join(lines)
        processes = psutil.Process(driver.pid).children(recursive=True)
        sockets = [one for process in processes for one in process.net_connections()]
        driver.send_signal(signal.SIGINT)
        stdout, stderr = driver.communicate()
    _, alive = psutil.wait_procs(processes, timeout=10)
    return SimpleNamespace(
        out=folder / "run",
        finished=(folder / "run/run.json").exists(),
        code=driver.returncode,
        stdout=stdout,
        lines=[*lines, *stderr.splitlines()],
        hosts={address.ip for one in sockets for address in (one.laddr, one.raddr) if address},
        alive=[process for process in alive if process.status() != psutil.STATUS_ZOMBIE],
    )


@pytest.fixture(scope="module")
def resumed(datasets, interrupted):
    first = History.read(Location.of(interrupted.out / "history.json")).epochs[0]
    with redirect_stderr(StringIO()) as stderr, mock.patch.object(LOGGER, "propagate", False):
        run = boxscribe.train(datasets, Location.of(interrupted.out), **OPTIONS)
    return SimpleNamespace(run=run, first_epoch=first, stderr=stderr.getvalue())


@pytest.fixture
def run(resumed, tmp_path):
    """A copy, to damage at will."""
    return Run.open(shutil.copytree(resumed.run.location.url, tmp_path / "copy"))


@pytest.fixture
def no_ray(monkeypatch):
    monkeypatch.setattr(boxscribe.training.train, "ray_cluster", lambda _: pytest.fail("Ray was started"))


def test_ctrl_c_ends_every_process(interrupted):
    assert (interrupted.code, interrupted.finished, interrupted.alive) == (130, False, [])


def test_the_private_cluster_stays_on_loopback(interrupted):
    assert {host.removeprefix("::ffff:") for host in interrupted.hosts} - {"::1"} == {"127.0.0.1"}


def test_prints_only_progress(interrupted):
    assert interrupted.stdout == ""
    assert interrupted.lines[0] == "Training bifocal (tiny) on 91 rows with 2 workers\n"
    assert all(re.match(r"  (epoch +\d+/16 .* BLEU|waiting|step) ", line) for line in interrupted.lines[1:])


def test_begun_on_ray_and_resumed_in_the_process_it_ends_like_one_uninterrupted_worker(datasets, resumed):
    run = resumed.run
    history = History.read(run.location / "history.json")
    assert history.epochs[0] == resumed.first_epoch, "it started afresh"
    assert "resuming" in resumed.stderr

    alone = Loop(TrainSpec(datasets, run.settings, run.predictor.codec), Worker(), CPU)
    *_, expected = alone.run()
    for ours, theirs in zip(history.epochs, expected.epochs, strict=True):
        assert (ours.loss, ours.valid.loss) == pytest.approx((theirs.loss, theirs.valid.loss), rel=1e-3)
    weights = safetensors.torch.load((run.location / "weights.safetensors").read_bytes())
    torch.testing.assert_close(weights, alone.best_weights, atol=0.01, rtol=0)


def test_the_run_folder(run, datasets):
    folder = Path(run.location.url)
    assert not (folder / "checkpoints").exists()
    assert (run.model_name, run.task, run.langs) == ("bifocal", "sentence", ["en", "fr"])
    assert run.pack_text("fr") == datasets[1].pack_text()
    events = EventAccumulator(str(folder / "tensorboard")).Reload()
    assert [event.step for event in events.Scalars("valid/bleu")] == list(range(3, 3 * EPOCHS + 1, 3))


def test_a_run_loads_from_any_file_system_without_ray(run):
    script = f"""
import sys, fsspec
from boxscribe.schemas.rows import Field, Table
from boxscribe.training.inference.run import Run
fsspec.filesystem("memory").put({run.location.url!r}, "/run", recursive=True)
print(*Run.open("memory://run").predict([Table("en", [Field("article_title", "Zed", ["Zed"])])]), "ray" in sys.modules)
"""
    [expected] = run.predict([table(article_title="Zed")])
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == f"{expected} False\n"


def test_evaluation_scores_its_predictions_once(run, datasets, monkeypatch):
    evaluation = evaluate(run, datasets[0])
    rows = list(datasets[0].rows("test"))
    assert [json.loads(line) for line in evaluation.predictions.read_bytes().splitlines()] == [
        {"id": row.id, "reference": row.sentence, "prediction": prediction.sentence, "tokens": list(prediction.tokens)}
        for row, prediction in zip(rows, run.predict(row.table for row in rows), strict=True)
    ]
    assert (list(evaluation.scores), evaluation.rows) == (["bleu", "nist", "rouge4", "parent"], 12)
    assert evaluation.scores["bleu"] > 50
    assert "tok:none" in evaluation.signature
    assert evaluate(run, datasets[0], split="valid").rows == 9

    monkeypatch.setattr(Run, "predict", lambda *_: pytest.fail("it wasn't cached"))
    assert evaluate(run, datasets[0]) == evaluation


@pytest.mark.parametrize(("split", "message"), [("test", "no rows in its test split"), ("dev", "--split dev: unknown")])
def test_evaluation_needs_rows(run, datasets, split, message):
    with pytest.raises(InputError, match=message):
        evaluate(run, datasets[1], split=split)


def test_another_language_is_refused(run):
    with pytest.raises(InputError, match="trained on en, fr, not on 'de'"):
        list(run.predict([table("de", name="x")]))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("weights.safetensors", b"cut", "damaged"),
        ("vocabulary.json", None, "missing"),
        ("run.json", None, "not a finished run"),
        ("run.json", b'{"format_version": 2}', "Upgrade"),
    ],
)
def test_a_damaged_run_is_explained(run, name, content, message):
    file = run.location / name
    file.write_bytes(content) if content else file.remove()
    with pytest.raises(InputError, match=message):
        list(Run.open(run.location).predict([people(1)[0].table]))


@pytest.mark.usefixtures("no_ray")
class TestBeforeRayStarts:
    def test_a_finished_run_is_returned(self, run, datasets):
        assert boxscribe.train(datasets, run.location, workers=5, **OPTIONS) == run

    def test_other_settings_are_not_mixed_in(self, run, datasets):
        with pytest.raises(InputError, match="--overwrite"):
            boxscribe.train(datasets, run.location, model="bifocal", preset="tiny")

    @pytest.mark.parametrize(("passed", "message"), [(None, "hasn't been checked"), (False, "failed its checks")])
    def test_a_dataset_must_have_passed_unless_told_otherwise(self, tmp_path, passed, message):
        arguments = [write_dataset(tmp_path / "data", passed=passed)], Location.of(tmp_path / "run")
        with pytest.raises(CheckFailedError, match=message):
            boxscribe.train(*arguments, model="gsc")
        with pytest.raises(pytest.fail.Exception, match="Ray was started"):
            boxscribe.train(*arguments, model="gsc", unchecked=True, workers=2)

    @pytest.mark.parametrize(
        ("train", "options", "message"),
        [
            ([0], {}, "no rows in its train split"),
            ([1], {"workers": 0}, "--workers"),
            ([1], {"gpus_per_worker": 2}, "raise --workers"),
            ([1], {"gpus_per_worker": 1, "workers": 999}, "GPUs that PyTorch finds"),
            ([1], {"workers": 2, "min_workers": 3}, "--min-workers 3"),
            ([1], {"min_workers": 0}, "--min-workers 0"),
            ([1], {"accumulate": 0}, "--accumulate 0"),
            ([1], {"wait": -1}, "--wait -1"),
            ([1], {"wait": float("nan")}, "--wait nan"),
            ([1], {"backend": "mpi"}, "Choose from: gloo, nccl"),
            ([1], {"backend": "nccl", "gpus_per_worker": 0.5}, "whole GPU"),
            ([1], {"backend": "nccl", "workers": 999}, "nccl needs more than the"),
            ([1], {"address": "ray://127.0.0.1:10001"}, "takes no URL"),
            ([1], {"settings": {"epoch": 1}}, "unknown setting"),
        ],
    )
    def test_bad_input_leaves_no_folder(self, tmp_path, train, options, message):
        dataset = write_dataset(tmp_path / "data", train=train)
        with pytest.raises(InputError, match=message):
            boxscribe.train([dataset], Location.of(tmp_path / "run"), model="gsc", **options)
        assert not (tmp_path / "run").exists()


def test_a_cluster_that_does_not_answer(datasets, tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "ray", raising=False)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(InfrastructureError, match=f"reach the Ray cluster at {address}"):
            boxscribe.train(datasets, Location.of(tmp_path), address=address, **OPTIONS)
