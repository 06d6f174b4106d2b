"""`bifocal` on E2E, beside the challenge's baseline and its winner."""

import csv
from collections.abc import Collection, Sequence

import boxscribe
from benchmarks.public.bench import Bench
from benchmarks.public.e2e_facts import dropped_and_added
from boxscribe import Dataset
from boxscribe.schemas.rows import Field


def exact_references(bench: Bench, dataset: Dataset, names: Collection[str]) -> Dataset:
    """The training references that say their table's facts and no others, with the whole dev set."""
    folder = bench.out / "files" / "e2e-exact"
    folder.mkdir(parents=True, exist_ok=True)
    exact = (row for row in dataset.rows("train") if not any(dropped_and_added(row.fields, row.sentence, names)))
    for name, rows in (("trainset.csv", exact), ("devset.csv", dataset.rows("valid"))):
        with (folder / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("mr", "ref"), *((_meaning(row.fields), row.sentence) for row in rows)])
    return bench.checked(boxscribe.import_dataset("e2e", folder, bench.out / "e2e-exact", lang="en"))


def _meaning(fields: Sequence[Field]) -> str:
    return ", ".join(f"{field.key}[{field.value}]" for field in fields)


def table(bench: Bench) -> str:
    return ""
