"""The commands of docs/storage.md, on an emulator of Google Cloud Storage."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from boxscribe.demo.dump import write_dump
from boxscribe.storage.location import Location
from tests.manuals import documented
from tests.pipelines.fetch.server import serving
from tests.servers import gcs_server

pytestmark = pytest.mark.integration


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    """Run a command in a process of its own, as gcsfs reads some of its settings when it is imported."""
    folder = tmp_path_factory.mktemp("gcs")
    with gcs_server(folder) as variables:
        environment = os.environ | variables | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}

        def run(command, code=0):
            result = subprocess.run(["bash", "-ec", command], env=environment, capture_output=True, text=True)
            assert result.returncode == code, result.stderr
            return result

        yield run


def test_a_dataset_and_a_run_in_a_bucket(shell, tmp_path):
    write_dump(Location.of(tmp_path / "dump.bz2"), "en", people=200)
    manual = "\n".join(documented("storage.md", "boxscribe fetch"))
    lines = manual.replace("s3://", "gs://").replace("frwiki", "enwiki").splitlines()  # The test mirror's one wiki.
    [export] = [line for line in lines if line.startswith("export ")]
    commands = {line.split()[1]: line for line in lines if line.startswith("boxscribe ")}
    with serving() as wikimedia:
        wikimedia.add_classic("20250101", [(tmp_path / "dump.bz2").read_bytes()])
        # These keep the download on this machine, and the model small. Two workers make Ray store the checkpoints.
        commands["fetch"] += f" --mirror {wikimedia.url}"
        commands["train"] += " --preset tiny --set epochs=2 --workers 2"
        commands["evaluate"] += " --json"
        results = {name: shell(f"{export}\n{command}") for name, command in commands.items()}
    assert list(results) == ["fetch", "build", "check", "train", "evaluate"]
    assert "epoch 2/2" in results["train"].stderr
    assert json.loads(results["evaluate"].stdout)["bleu"] > 0


def test_a_missing_bucket_is_bad_input(shell, tmp_path):
    write_dump(Location.of(tmp_path / "dump.bz2"), "en", people=5)
    assert "no such bucket" in shell(f"boxscribe build {tmp_path}/dump.bz2 --out gs://absent/en", code=2).stderr
