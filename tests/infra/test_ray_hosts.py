"""The commands of docs/clusters.md, on three separate hosts with Ray's own settings."""

import re
import secrets
from contextlib import suppress

import pytest

from boxscribe.storage.location import Location
from boxscribe.training.history import History
from tests.hosts import separate_hosts
from tests.manuals import documented
from tests.training.people import write_dataset

pytestmark = pytest.mark.integration

STEPS = 100
# Later options override earlier ones. These only fit the work to hosts of one CPU and no GPU.
NODE_SIZE = "--num-cpus 1"
WORK_SIZE = (
    "--preset tiny --set epochs=2 --set batch_size=8 --set checkpoint_steps=2 "
    "--workers 2 --min-workers 1 --gpus-per-worker 0"
)


class Manual:
    """The documented commands by the comment above them, with the placeholders filled in."""

    def __init__(self, head, store):
        self._parts, self.token = {}, secrets.token_hex(32)
        for line in documented("clusters.md", "ray start --head"):
            if line.startswith("#"):
                part = self._parts.setdefault(line.removeprefix("# "), [])
            else:
                part.append(line.replace("HEAD", head.address).replace("s3://bucket", str(store)))

    def script(self, where, options="", token=None):
        lines = "\n".join([*self._parts["On every node"], *self._parts[where]])
        return f"{lines} {options}".replace("=TOKEN", f"={self.token if token is None else token}")

    def train(self, token=None):
        return self.script("On the head, to train", WORK_SIZE, token)


def last_step(run):
    with suppress(FileNotFoundError):
        return max((int(folder.name.removeprefix("step-")) for folder in run.glob("checkpoints/step-*")), default=0)
    return 0


def advance(driver, run):
    """Wait until a further checkpoint is whole, which it is when the next one is begun."""
    step = last_step(run)
    driver.wait_for(lambda: last_step(run) > step + 2, "a further checkpoint")
    assert last_step(run) < STEPS


def test_training_survives_a_cut_link_and_resumes_after_a_lost_head(tmp_path):
    write_dataset(tmp_path / "data/en", train=[400])
    run = tmp_path / "runs/writer"
    with separate_hosts(tmp_path, "head", "first", "second") as (head, first, second):
        manual = Manual(head, tmp_path)
        head.run(manual.script("On the head"))
        for joining in [node.start(manual.script("On each other node", NODE_SIZE)) for node in (first, second)]:
            assert joining.wait() == 0, joining.log

        driver = head.start(manual.train())
        advance(driver, run)
        workers = [worker for node in (first, second) for worker in node.processes("ray::RayTrainWorker")]
        assert len(workers) == 2
        second.cut_off()

        # Ray takes a minute to notice, which is time for these.
        for token, problem in [("", "There is no token"), ("another", "refuses this token")]:
            refused = head.start(manual.train(token).replace("runs/writer", "runs/refused"))
            assert (refused.wait(), problem in refused.log) == (2, True), refused.log
            assert "Set RAY_AUTH_TOKEN" in refused.log

        driver.wait_for_log("starting 1 worker")
        [report] = (run / "errors").iterdir()
        assert re.search(rf"rank \d on second was lost: .*{report}", driver.log), driver.log
        advance(driver, run)

        for server in head.processes("gcs_server"):
            server.kill()
        assert driver.wait() == 3, driver.log
        assert f"The head of the Ray cluster at {head.address}:6379 is lost" in driver.log
        assert not re.search(r"Traceback|\(raylet\)", driver.log), driver.log
        assert re.findall(r"starting (\d) worker", driver.log) == ["2", "1"]
        assert manual.token not in driver.log + report.read_text()

    reached = last_step(run)
    with separate_hosts(tmp_path, "newhead", "third") as (head, node):
        manual = Manual(head, tmp_path)
        head.run(manual.script("On the head"))
        node.run(manual.script("On each other node", NODE_SIZE))
        driver, steps = head.start(manual.train()), []
        driver.wait_for(lambda: steps.append(last_step(run)) or driver.process.poll() is not None, "its end")
        assert driver.wait() == 0, driver.log
    assert min(filter(None, steps)) >= reached - 2, "it started afresh"
    assert History.read(Location.of(run / "history.json")).epochs[-1].step == STEPS


@pytest.mark.slow
def test_a_head_that_falls_silent_is_exit_3_on_another_node(tmp_path):
    write_dataset(tmp_path / "data/en", train=[400])
    with separate_hosts(tmp_path, "head", "node") as (head, node):
        manual = Manual(head, tmp_path)
        head.run(manual.script("On the head"))
        node.run(manual.script("On each other node", NODE_SIZE))
        driver = node.start(f"{manual.train()} --set epochs=100")
        advance(driver, tmp_path / "runs/writer")
        head.cut_off()
        assert driver.wait() == 3, driver.log
        assert f"The head of the Ray cluster at {head.address}:6379 is lost" in driver.log
