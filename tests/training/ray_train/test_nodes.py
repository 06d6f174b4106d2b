"""`boxscribe train` on a Ray cluster of two nodes, from and to S3, while its parts are killed."""

import json
import re
import sys
from contextlib import suppress

import psutil
import pytest
import safetensors.torch
import torch

from boxscribe.options import TrainOptions
from boxscribe.storage.location import Location
from boxscribe.training.history import History
from boxscribe.training.train import run_training
from tests.servers import wait_until
from tests.training.people import write_dataset
from tests.training.ray_train.nodes import descendants, ray_nodes

# More rows than a window holds, in uneven shards: each worker streams its own part, and the last batch is short.
SHARDS, EPOCH_STEPS = [6000, 3, 2300], 65
SETTINGS = {"epochs": 2, "batch_size": 128, "checkpoint_steps": 4, "learning_rate": 0.003}
DROPOUT = {"dropout": 0.2, "word_dropout": 0.1}
NO_DROPOUT = {"dropout": 0, "word_dropout": 0}
STEPS = 2 * EPOCH_STEPS


@pytest.fixture(scope="module")
def shared_nodes(bucket):
    with ray_nodes(2) as cluster:
        yield cluster


@pytest.fixture
def nodes(shared_nodes):
    """Two nodes and no driver, however an earlier test ended."""
    while len(shared_nodes.nodes) < 2:
        shared_nodes.add_node()
    with shared_nodes.drivers:
        yield shared_nodes


@pytest.fixture(scope="module")
def dataset(bucket):
    return write_dataset(f"{bucket}/people-for-nodes", train=SHARDS, valid=[70, 1])


class TrainingRun:
    """A running `boxscribe train`, and the steps of the checkpoints seen so far."""

    def __init__(self, nodes, dataset, out, settings, *options):
        self.nodes, self.out, self.steps = nodes, Location.of(out), [0]
        self.command = [
            *(sys.executable, "-m", "boxscribe", "train", dataset.location.url, "--out", out),
            *("--model", "lebret", "--preset", "tiny", "--address", nodes.address, "--workers", "2", *options),
            *(f"--set={key}={value}" for key, value in (SETTINGS | settings).items()),
        ]
        self.start()

    def start(self):
        self.driver = self.nodes.drive(self.command)

    def step(self):
        with suppress(FileNotFoundError):
            snapshot = json.loads((self.out / "checkpoints/checkpoint_manager_snapshot.json").read_bytes())
            self.steps.append(snapshot["latest_checkpoint_result"]["metrics"]["step"])
        return self.steps[-1]

    def advance(self):
        """Wait for a further checkpoint."""
        step = self.step()
        self.driver.wait_for(lambda: self.step() > step, "a further checkpoint")

    def assert_midway(self):
        assert 0 < self.step() < STEPS - SETTINGS["checkpoint_steps"]

    def finish(self):
        wait_until(lambda: self.step() >= 0 and self.driver.process.poll() is not None, "the end", seconds=900)
        assert self.driver.process.returncode == 0, self.driver.log
        assert self.steps == sorted(self.steps), "it started afresh"
        return outcome(self.out)


def outcome(out):
    epochs = History.read(out / "history.json").epochs
    losses = [loss for epoch in epochs for loss in (epoch.loss, epoch.valid.loss)]
    assert [epoch.step for epoch in epochs] == [EPOCH_STEPS, STEPS]
    return {"losses": torch.tensor(losses), **safetensors.torch.load((out / "weights.safetensors").read_bytes())}


def contents(folder):
    return {name: (folder / name).read_bytes() for name in folder.files()}


def test_an_elastic_training_run_survives_a_lost_node_and_uses_a_new_one(nodes, dataset, s3):
    options = ("--address", "auto", "--min-workers", "1", "--accumulate", "2")
    run = TrainingRun(nodes, dataset, f"{s3}/run", NO_DROPOUT, *options)
    run.advance()
    nodes.kill_node()
    run.driver.wait_for_log("starting 1 worker")
    run.assert_midway()

    run.advance()
    [[worker]] = nodes.workers()
    worker.suspend()  # Or it would finish before a node has started.
    nodes.add_node()
    worker.resume()
    run.driver.wait_for_log("has capacity for more workers")
    run.assert_midway()
    found = run.finish()
    assert re.findall(r"starting (\d) worker", run.driver.log) == ["2", "1", "2"]

    alone = Location.of(f"{s3}/alone")
    run_training(TrainOptions(dataset, alone, model="lebret", preset="tiny", settings=SETTINGS | NO_DROPOUT))
    torch.testing.assert_close(found, outcome(alone), rtol=0, atol=1e-4)


def test_a_killed_worker_and_a_killed_driver_change_nothing(nodes, dataset, s3):
    expected = TrainingRun(nodes, dataset, f"{s3}/whole", DROPOUT).finish()

    run = TrainingRun(nodes, dataset, f"{s3}/run", DROPOUT)
    run.advance()
    [worker], [_] = nodes.workers()
    worker.kill()
    run.driver.wait_for_log("a worker failed")
    run.assert_midway()

    run.advance()
    started = [*descendants(nodes.head, "ray::TrainController"), *(worker for [worker] in nodes.workers())]
    run.driver.process.kill()
    assert (len(started), psutil.wait_procs(started, timeout=120)[1]) == (3, [])
    run.assert_midway()

    unfinished = contents(run.out)
    assert any(name.endswith("checkpoint.safetensors") for name in unfinished)
    first_log = run.driver.log
    run.start()
    torch.testing.assert_close(run.finish(), expected, rtol=0, atol=0)

    finished = contents(run.out)
    assert [name.partition("/")[0] for name in finished].count("tensorboard") == 2
    assert not any(name.startswith("checkpoints") for name in finished)
    assert "epoch 2/2" in run.driver.log
    written = b"".join([*unfinished.values(), *finished.values(), (first_log + run.driver.log).encode()])
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "RAY_AUTH_TOKEN"):
        assert nodes.environment[name].encode() not in written


def test_a_lack_of_capacity_is_explained(nodes, dataset, s3):
    driver = TrainingRun(nodes, dataset, s3, {}, "--gpus-per-worker", "1", "--wait", "1").driver
    assert driver.process.wait(900) == 3
    message = " ".join(driver.log.split())
    assert "After 1 s, the Ray cluster has no capacity for 2 workers with 1 CPU and 1 GPU each." in message
    assert "It has 3 nodes with 2 CPUs and 0 GPUs, of which 2 CPUs and 0 GPUs are free." in message
    assert "Traceback" not in message
