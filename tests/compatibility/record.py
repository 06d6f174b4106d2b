"""Record what the installed release offers and stores: `python -m tests.compatibility.record NAME`."""

import contextlib
import hashlib
import json
import re
import shutil
import sys
import tarfile
import tempfile
from importlib.resources import files
from pathlib import Path

import safetensors.numpy

import boxscribe
from boxscribe.demo.dump import Location, write_dump
from tests.compatibility import interface, stored


def record(release):
    release.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_inputs()
        for name, make in stored.DATASETS.items():
            boxscribe.check(make(name))
        for name, train in stored.RUNS.items():
            replace_weights(Path(train(f"runs/{name}").location.path))
        replace_weights(Path(boxscribe.run("config.toml").models["planner"].path))
        Path("sentences.txt").write_text(
            "".join(f"{row.sentence}\n" for row in stored.DATASETS["built"]("built").rows("test"))
        )
        archive(release / "stored.tar.xz", folder)

        results = {
            "rows": {name: stored.rows_digest(name) for name in stored.DATASETS},
            "outputs": {name: stored.outputs(f"runs/{name}") for name in stored.RUNS},
        }
        keys = (key for command in interface.JSON_COMMANDS for key in interface.json_keys(command))
        lines = {*interface.python_interface(), *interface.command_line(), *keys}
    (release / "results.json").write_text(json.dumps(results, indent=2, ensure_ascii=False) + "\n")
    (release / "interface.txt").write_text("".join(f"{line}\n" for line in sorted(lines)))


def write_inputs():
    write_dump(Location.of("dump.xml.bz2"), "en", people=60)
    Path("config.toml").write_text(stored.CONFIG)
    Path("table.json").write_text(json.dumps(stored.TABLE))
    products = (f"k{size},Kettle {size},{size} l,The Kettle {size} holds {size} l.\n" for size in range(1, 21))
    Path("products.csv").write_text("sku,name,volume,text\n" + "".join(products))

    Path("packs").mkdir()
    for file in Path(str(files("boxscribe"))).parent.glob("[bp]*/languages/*.toml"):
        shutil.copy(file, "packs")
    boxscribe.draft_pack("dump.xml.bz2", "packs/drafted.toml")
    Path("pack.toml").write_text(Path("packs/en.toml").read_text() + "\n# Edited.\n")


def replace_weights(run):
    weights = safetensors.numpy.load_file(run / "weights.safetensors")
    (run / "shapes.json").write_text(json.dumps({name: [str(one.dtype), one.shape] for name, one in weights.items()}))
    stored.draw_weights(run / "shapes.json")


def archive(file, folder):
    """Without weights and logs, and without the names of this machine and its folders."""
    with tempfile.TemporaryDirectory() as copy, tarfile.open(file, "w:xz") as tar:
        shutil.copytree(folder, copy, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.safetensors", "tensorboard"))
        for text in (*Path(copy).rglob("*.json"), *Path(copy).rglob("*.md"), *Path(copy).rglob("*.toml")):
            text.write_text(re.sub(r'("holder": ")[^"]*', r"\1example", text.read_text().replace(folder, "/example")))
        for verdict in Path(copy).rglob("checks/result.json"):  # It names the manifest, whose paths have changed.
            sha256 = hashlib.sha256((verdict.parents[1] / "manifest.json").read_bytes()).hexdigest()
            verdict.write_text(re.sub(r'(?<="manifest_sha256": ")\w+', sha256, verdict.read_text()))
        tar.add(copy, ".")


if __name__ == "__main__":
    record(stored.RELEASES / sys.argv[1])
