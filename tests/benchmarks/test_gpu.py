import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from boxscribe.training.models import MODELS

ROOT = Path(__file__).parents[2]
WITHOUT = """
import runpy, sys
from importlib.machinery import PathFinder

find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest: None if name in {modules} else find(name, *rest)
runpy.run_module("benchmarks.gpu", run_name="__main__")
"""


def test_every_model_takes_a_step_where_only_pytorch_numpy_and_pyarrow_are_installed():
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    absent = {re.match(r"[\w-]+", line)[0] for line in dependencies} - {"torch", "numpy", "pyarrow"}
    modules = [
        module
        for module, distributions in packages_distributions().items()
        if {name.lower().replace("_", "-") for name in distributions} <= absent
    ]
    assert {"pydantic", "regex", "typer"} <= set(modules)
    script = WITHOUT.format(modules=modules)
    command = [sys.executable, "-c", script, "--preset=tiny", "--batch-size=2", "--steps=1"]
    table = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True).stdout
    assert all(f"`{name}`" in table for name in MODELS)
