"""A team that runs `boxscribe run` month after month, with dumps from a server on loopback."""

import bz2
import json
from pathlib import Path

import boxscribe
from boxscribe.demo.dump import write_dump
from boxscribe.storage.location import Location

CONFIG = """
out = "{out}"
{top}
[datasets.en]
dumps = "enwiki"
mirror = "{mirror}"
thresholds = {{ drift_in_vocabulary = 0.5 }}

[models.planner]
model = "gsc"
datasets = "en"
preset = "tiny"
{model}
"""
QUICK = "set = { epochs = 3 }\nmax_rows = 16\ngate.tolerance.dld = 100\ngate.minimum.dld = 0"
GOOD = "set = { epochs = 6 }"
WORSE = "set = { epochs = 1, learning_rate = 2e-4 }\ngate.minimum = {}"


class Team:
    def __init__(self, cli, server, folder):
        self.cli, self.server, self.folder = cli, server, folder
        self.out, self.config = str(folder / "out"), folder / "config.toml"

    def publish(self, month, people, edit=lambda xml: xml):
        file = Location.of(self.folder / "dump.bz2")
        write_dump(file, "en", people)
        self.server.add_export(f"2026-{month:02}-01", [bz2.compress(edit(bz2.decompress(file.read_bytes())))])

    def configure(self, model=QUICK, top=""):
        self.config.write_text(CONFIG.format(out=self.out, top=top, mirror=self.server.url, model=model))
        return self.config

    def run(self, *flags, model=QUICK, top=""):
        result = self.cli("run", self.configure(model, top), *flags)
        self.summary, self.log = json.loads(result.out), result.err
        parts = (self.summary["datasets"].get("en", {}), self.summary["models"].get("planner", {}))
        return result.code, *(part.get("outcome") for part in parts)

    def statuses(self):
        return [version["status"] for version in json.loads(self.cli("models", "list", self.out, "--json").out)]

    def served(self):
        return boxscribe.Run.open(f"{self.out}/models/planner").location.name

    def kept(self, folder):
        files = (Location.of(self.out) / folder).files()
        return [file.split("/")[0] for file in files if file.endswith(("run.json", "manifest.json", "dump.json"))]

    def path(self, name):
        return Path(self.out) / name


def snapshot(folder):
    """Every file and folder with the time of its last change."""
    return {path: path.stat().st_mtime_ns for path in (folder, *folder.rglob("*"))}
