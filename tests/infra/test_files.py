"""Checks of the image, the Slurm script and the example config that need no Docker, Slurm or cluster."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from importlib.metadata import version
from pathlib import Path

import pytest
import typer.main
import yaml

from boxscribe.cli import app
from boxscribe.storage.location import Location
from boxscribe.training.engine.single_process import MAX_THREADS
from boxscribe.workflow.config import Config
from boxscribe.workflow.preflight import validate_config
from tests.servers import program

ROOT = Path(__file__).parents[2]
DOCKERFILE, SLURM = ROOT / "infra/Dockerfile", ROOT / "infra/slurm/retrain.sbatch"
RAYJOB, CONFIG = ROOT / "infra/kubernetes/rayjob.yaml", ROOT / "infra/kubernetes/config.toml"


def commands(name, file):
    """The arguments of each call of a program, with a number in place of each variable."""
    lines = re.findall(rf"^ *(?:entrypoint: env \S+ )?{name} ([^|&#\n]*)", file.read_text(), re.MULTILINE)
    assert lines
    return [shlex.split(re.sub(r"\$\w+", "1", line)) for line in lines]


def limits(group):
    return group["template"]["spec"]["containers"][0]["resources"]["limits"]


def parse(command, arguments):
    while hasattr(command, "commands"):
        command, arguments = command.commands[arguments[0]], arguments[1:]
    command.make_context(command.name, arguments)


@pytest.mark.parametrize("file", [RAYJOB, SLURM, ROOT / "docs/schedule.md"], ids=lambda file: file.name)
def test_each_boxscribe_command_exists(file):
    for arguments in commands("boxscribe", file):
        parse(typer.main.get_command(app), arguments)


@pytest.mark.parametrize(("linter", "file"), [("hadolint", DOCKERFILE), ("shellcheck", SLURM)])
def test_a_linter_finds_nothing(linter, file):
    result = subprocess.run([program(linter), file], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "")


def test_the_images_build_context_gives_a_complete_wheel(tmp_path):
    context = tmp_path / "context"
    context.mkdir()
    for name in re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE):
        if (ROOT / name).is_dir():  # Docker copies a link as a link.
            shutil.copytree(ROOT / name, context / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / name, context)
    subprocess.run([sys.executable, "-m", "hatchling", "build", "--target=wheel"], cwd=context, check=True)

    (wheel,) = (context / "dist").iterdir()
    with zipfile.ZipFile(wheel) as archive:
        packed = sorted(name for name in archive.namelist() if ".dist-info/" not in name)
    folders = os.walk(context / "boxscribe", followlinks=True)
    assert packed == sorted(
        str(Path(folder, file).relative_to(context)) for folder, _, files in folders for file in files
    )


def test_the_versions_are_the_pinned_ones():
    assert f"_sdk:{version('apache-beam')} " in DOCKERFILE.read_text()
    assert yaml.safe_load(RAYJOB.read_text())["spec"]["rayClusterSpec"]["rayVersion"] == version("ray")


def test_the_config_is_valid_and_fits_the_cluster():
    config = Config.read(Location.of(CONFIG))
    validate_config(config)
    (group,) = yaml.safe_load(RAYJOB.read_text())["spec"]["rayClusterSpec"]["workerGroupSpecs"]
    gpus = group["maxReplicas"] * int(limits(group)["nvidia.com/gpu"])
    assert {model.train.workers * model.train.gpus_per_worker for model in config.models.values()} == {gpus}


def test_each_gpu_has_the_cpus_and_memory_to_load_its_batches():
    [group] = yaml.safe_load(RAYJOB.read_text())["spec"]["rayClusterSpec"]["workerGroupSpecs"]
    pod, job = limits(group), dict(re.findall(r"#SBATCH --(\S+)=(\S+)", SLURM.read_text()))
    for sizes in (
        (pod["cpu"], pod["memory"], pod["nvidia.com/gpu"]),
        (job["cpus-per-task"], job["mem"], job["gpus-per-node"]),
    ):
        cpus, gibibytes, gpus = (int(size.rstrip("Gi")) for size in sizes)
        assert cpus / gpus == MAX_THREADS
        assert gibibytes / gpus >= 32


def test_the_rayjobs_command_has_the_heads_threads():
    job = yaml.safe_load(RAYJOB.read_text())["spec"]
    assert f"OMP_NUM_THREADS={limits(job['rayClusterSpec']['headGroupSpec'])['cpu']} " in job["entrypoint"]
