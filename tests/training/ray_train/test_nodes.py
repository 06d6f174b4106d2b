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
from boxscribe.training import train as job
from boxscribe.training.history import History
from tests.servers import wait_until
from tests.training.people import write_dataset
from tests.training.ray_train.nodes import descendants, ray_nodes

# More rows than a window holds, in uneven shards: each worker streams a lane, and the last batch is short.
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


class Training:
    """The command, and the steps of the checkpoints that were seen meanwhile."""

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

    def says(self, line):
        self.driver.wait_for(lambda: line in self.driver.log, f"it said '{line}'")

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


def test_an_elastic_training_outlives_a_node_and_takes_on_a_new_one(nodes, dataset, s3):
    options = ("--address", "auto", "--min-workers", "1", "--accumulate", "2")
    training = Training(nodes, dataset, f"{s3}/run", NO_DROPOUT, *options)
    training.advance()
    nodes.kill_node()
    training.says("starting 1 worker")
    training.assert_midway()

    training.advance()
    [[worker]] = nodes.workers()
    worker.suspend()  # Or it would finish before a node has started.
    nodes.add_node()
    worker.resume()
    training.says("there is room for more workers")
    training.assert_midway()
    found = training.finish()
    assert re.findall(r"starting (\d) worker", training.driver.log) == ["2", "1", "2"]

    alone = Location.of(f"{s3}/alone")
    job.train(
        TrainOptions(dataset, alone, model="lebret", preset="tiny", settings=SETTINGS | NO_DROPOUT), in_process=True
    )
    torch.testing.assert_close(found, outcome(alone), rtol=0, atol=1e-4)


def test_a_killed_worker_and_a_killed_driver_change_nothing(nodes, dataset, s3):
    expected = Training(nodes, dataset, f"{s3}/whole", DROPOUT).finish()

    training = Training(nodes, dataset, f"{s3}/run", DROPOUT)
    training.advance()
    [worker], [_] = nodes.workers()
    worker.kill()
    training.says("a worker failed")
    training.assert_midway()

    training.advance()
    started = [*descendants(nodes.head, "ray::TrainController"), *(worker for [worker] in nodes.workers())]
    training.driver.process.kill()
    assert (len(started), psutil.wait_procs(started, timeout=120)[1]) == (3, [])
    training.assert_midway()

    unfinished = contents(training.out)
    assert any(name.endswith("checkpoint.safetensors") for name in unfinished)
    first_log = training.driver.log
    training.start()
    torch.testing.assert_close(training.finish(), expected, rtol=0, atol=0)

    finished = contents(training.out)
    assert [name.partition("/")[0] for name in finished].count("tensorboard") == 2
    assert not any(name.startswith("checkpoints") for name in finished)
    assert "epoch 2/2" in training.driver.log
    written = b"".join([*unfinished.values(), *finished.values(), (first_log + training.driver.log).encode()])
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "RAY_AUTH_TOKEN"):
        assert nodes.environment[name].encode() not in written


def test_room_that_cannot_be_had_gives_a_message(nodes, dataset, s3):
    driver = Training(nodes, dataset, s3, {}, "--gpus-per-worker", "1", "--wait", "1").driver
    assert driver.process.wait(900) == 3
    message = " ".join(driver.log.split())
    assert "After 1 s, the Ray cluster has no room for 2 workers with 1 CPU and 1 GPU each." in message
    assert "It has 3 nodes with 2 CPUs and 0 GPUs, of which 2 CPUs and 0 GPUs are free." in message
    assert "Traceback" not in message
