"""The files that a release stored, and the calls that made them. Paths are relative to their folder.

Weights aren't kept. Each run has seeded random ones, which are drawn again from their names and shapes.
"""

import dataclasses
import hashlib
import json
import re
import tarfile
import zlib
from functools import partial
from pathlib import Path

import numpy as np
import safetensors.numpy

import boxscribe

RELEASES = Path(__file__).with_name("releases")
MODELS = ["seq2seq", "bifocal", "mei", "lebret", "encdec", "ncp", "transformer", "gsc", "realizer"]
SETTINGS = {"epochs": 1, "max_target_tokens": 12}
TABLE = {"name": "Ada Quill", "birth_date": "May 2, 1931", "birth_place": "Eastmere", "occupation": ["poet", "editor"]}
PLAN = "article_title: Ada Quill | birth_date: May 2 1931 | occupation: poet"

DATASETS = {
    "built": partial(boxscribe.build, "dump.xml.bz2"),
    "limited": partial(boxscribe.build, "dump.xml.bz2", pack="pack.toml", entities="all", limit=9),
    "imported": partial(
        boxscribe.import_dataset, "table", "products.csv", lang="en", text_column="text", id_column="sku"
    ),
    "filtered": partial(boxscribe.filter_dataset, "built", min_coverage=0.7),
}
RUNS = {
    **{model: partial(boxscribe.train, "built", model=model, preset="tiny", settings=SETTINGS) for model in MODELS},
    "tuned": partial(boxscribe.train, "built", init_from="runs/bifocal", settings={"epochs": 2}, max_rows=20),
}
CONFIG = """\
version = 1
out = "registry"
keep = 3
lock_seconds = 5

[datasets.en]
dumps = ["dump.xml.bz2"]
lang = "en"
pack = "pack.toml"
entities = "people"
workers = 1
limit = 1000
allow-damaged = true
beam_options = []
thresholds = { hole_in_sentence = 0.02 }

[models.planner]
model = "gsc"
datasets = "en"
preset = "tiny"
set = { epochs = 1, max_target_tokens = 12 }
init_from = "current"
infobox = "*"
exclude_infobox = ["football*"]
max_rows = 30
workers = 1
gpus_per_worker = 0
min_workers = 1
accumulate = 2
wait = 300
backend = "gloo"
unchecked = false
split = "valid"
gate = { tolerance = { dld = 1.0 }, minimum = { recall = 0.0 } }
"""


def rows_digest(dataset):
    """A hash of the columns that format 1 has."""
    columns = "id lang page_id revision_id revised title infobox sentence sentence_tokens selection coverage flags"
    rows = [
        [
            [getattr(row, column) for column in columns.split()],
            [dataclasses.astuple(field)[:6] for field in row.fields],
            [dataclasses.astuple(mention)[:4] for mention in row.plan],
        ]
        for row in boxscribe.Dataset.open(dataset).rows()
    ]
    return hashlib.sha256(json.dumps(rows, default=str).encode()).hexdigest()


def outputs(run):
    """What a run makes of a table and of the first rows of a dataset."""
    given = [PLAN if run == "runs/realizer" else TABLE, *list(boxscribe.Dataset.open("built").rows("train"))[:3]]
    return [prediction.sentence or " ".join(prediction.tokens) for prediction in boxscribe.describe(run, given)]


def draw_weights(shapes_file):
    weights = {
        name: np.random.RandomState(zlib.crc32(name.encode())).normal(0, 0.3, shape).astype(dtype)
        for name, (dtype, shape) in json.loads(shapes_file.read_text()).items()
    }
    content = safetensors.numpy.save(weights)
    shapes_file.with_name("weights.safetensors").write_bytes(content)
    # The stored checksums are those of the trained weights, which would make these look damaged.
    checksum = re.compile(r'(?<=")(weights_sha256|weights\.safetensors)": "\w+')
    for file in filter(Path.exists, map(shapes_file.with_name, ("lineage.json", "run.json"))):
        file.write_text(checksum.sub(rf'\1": "{hashlib.sha256(content).hexdigest()}', file.read_text()))


def unpack(release, folder):
    with tarfile.open(RELEASES / release / "stored.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    for shapes_file in list(folder.rglob("shapes.json")):
        draw_weights(shapes_file)
        shapes_file.unlink()
