"""CPU time and peak memory of `check`, `check --suite` and `audit` as the rows grow.

    python -m benchmarks.audit_scale DATASET [--rows 100000 1000000]

The rows are copies of a real dataset's. Each copy gives every long word an ending of its own, so the vocabulary grows
with the rows, and most rows are no duplicates.
"""

import argparse
import itertools
import json
import string
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.measuring import measure
from boxscribe.languages.date_finder import DateFinder
from boxscribe.languages.pack import Pack
from boxscribe.pipelines.writer.shards import PART_ROWS, PartWriter, publish
from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.manifest import Counts, Shard
from boxscribe.schemas.rows import SPLITS
from boxscribe.storage.location import Location

_TEXTS = ("title", "fields", "value", "tokens", "sentence", "sentence_tokens")
# Short rows stay the same in every copy, and a word that the labels match to a shorter one no longer does.
_ALLOWED = ("--threshold", "split_leakage=1", "--threshold", "false_match=1")
# Nearly every row misses the first expectation, which is the worst case for memory.
_EXPECTATIONS = {
    "expect_column_values_to_be_between": {"column": "coverage", "min_value": 1, "mostly": 0},
    "expect_column_values_to_match_regex": {"column": "sentence", "regex": "[a-z]", "mostly": 0.9},
    "expect_column_values_to_not_be_null": {"column": "page_id", "mostly": 0},
}


def generate(seed: Dataset, out: Location, rows: int) -> Dataset:
    shards: list[Shard] = []
    copies, written = _copies(seed), 0
    while written < rows:
        with PartWriter(out, len(shards)) as part:
            end = written + PART_ROWS
            while written < min(end, rows):
                copy = next(copies).slice(0, rows - written)
                part.add_rows(copy)
                written += len(copy)
        shards += part.shards()
    by_split = {split: sum(shard.rows for shard in shards if shard.split == split) for split in SPLITS}
    counts = Counts(pages=rows, rows=by_split, rejects={}, skipped={})
    manifest = seed.manifest.model_copy(update={"shards": shards, "reject_shards": [], "counts": counts})
    return publish(out, manifest, seed.pack_text())


def _copies(seed: Dataset) -> Iterator[pa.Table]:
    months = "|".join(DateFinder(Pack.load(seed.pack_text(), seed.location)).month_names.values())
    batches = [batch for shard in seed.shards() for batch in seed.batches(shard)]
    for ending in map("".join, itertools.product(string.ascii_lowercase, repeat=3)):
        for batch in batches:
            rows = pa.Table.from_struct_array(_with_ending(batch.to_struct_array(), ending, months))
            yield rows.set_column(0, "id", pc.binary_join_element_wise(rows["id"], ending, "-"))


def _with_ending(column: pa.Array, ending: str, months: str) -> pa.Array:
    if pa.types.is_struct(column.type):
        parts = zip(column.type, column.flatten(), strict=True)
        changed = [_with_ending(part, ending, months) if member.name in _TEXTS else part for member, part in parts]
        return pa.StructArray.from_arrays(changed, fields=list(column.type))
    if pa.types.is_list(column.type):
        return pa.ListArray.from_arrays(column.offsets, _with_ending(column.values, ending, months), column.type)
    coded = column.dictionary_encode()
    texts = pc.replace_substring_regex(coded.dictionary, r"\pL{5,}", rf"\0{ending}")
    return pc.replace_substring_regex(texts, f"({months}){ending}", r"\1").take(coded.indices)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset", type=Dataset.open)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    arguments = parser.parse_args()
    print("| Command | Rows | CPU time | Peak memory |\n|---|--:|--:|--:|")
    for rows in arguments.rows:
        with tempfile.TemporaryDirectory() as folder:
            dataset = generate(arguments.dataset, Location.of(folder) / "dataset", rows)
            suite = Path(folder, "suite.json")
            expectations = [{"type": name, "kwargs": kwargs} for name, kwargs in _EXPECTATIONS.items()]
            suite.write_text(json.dumps({"name": "scale", "expectations": expectations}))
            commands = {"check": [], "check --suite": [str(suite)], "audit": ["--out", f"{folder}/report.html"]}
            for command, options in commands.items():
                words = [*command.split(), *options, dataset.location.url, *_ALLOWED]
                usage = measure([sys.executable, "-m", "boxscribe", *words])
                memory = f"{usage.peak_bytes / 1e6:,.0f} MB"
                print(f"| `{command}` | {rows:,} | {usage.cpu_seconds:.0f} s | {memory} |", flush=True)


if __name__ == "__main__":
    main()
