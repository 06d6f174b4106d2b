"""`bifocal` on E2E, beside the challenge's baseline and its winner."""

import csv
from collections.abc import Collection, Sequence
from statistics import fmean

import boxscribe
from benchmarks.public.bench import Bench, markdown, verdicts
from benchmarks.public.e2e_facts import dropped_and_added, names_in
from boxscribe import Dataset
from boxscribe.comparison.systems import read_systems
from boxscribe.schemas.rows import SPLITS, Field
from boxscribe.training.evaluation.external import SystemOutput

SETTINGS = {
    "epochs": 6,
    "batch_size": 64,
    "trim_targets": False,
    "max_target_tokens": 70,
    "max_output_tokens": 70,
    "checkpoint_steps": 500,
}
_PUBLISHED = {"TGen": "tgen.tsv", "Slug": "slug.tsv"}


def table(bench: Bench) -> str:
    dataset = bench.dataset("e2e")
    names = {name for split in SPLITS for row in dataset.rows(split) for name in names_in(row.fields)}
    runs = {"`bifocal`": bench.run("e2e-bifocal", exact_references(bench, dataset, names), "bifocal", SETTINGS)}
    systems = {name: bench.find("e2e/system_outputs", file) for name, file in _PUBLISHED.items()} | runs
    report = boxscribe.compare(dataset, list(systems.values()), out=bench.out / "e2e.html", overwrite=True)
    outputs = read_systems(dataset, list(systems.values()), "test", None).values()
    on_dev = {name: boxscribe.evaluate(run, dataset, split="valid").scores for name, run in runs.items()}
    rows = [
        [
            name,
            f"{on_dev[name]['official_bleu']:.2f}" if name in on_dev else "",
            f"{evaluation.scores['official_bleu']:.2f}",
            *_wrong_facts(output, names),
            f"{evaluation.unsupported_sentences:.1f}%",
        ]
        for name, evaluation, output in zip(systems, report.systems.values(), outputs, strict=True)
    ]
    columns = ["System", "Dev", "Test", "Drops a fact", "Adds a fact", "Unsupported"]
    return markdown("E2E", columns, rows, verdicts(report, list(systems), ours=runs))


def _wrong_facts(output: SystemOutput, names: Collection[str]) -> list[str]:
    """The shares of outputs that drop a fact, and that add one."""
    pairs = zip(output.examples, output.predictions, strict=True)
    faults = [dropped_and_added(example.row.fields, one.text, names) for example, one in pairs]
    return [f"{fmean(map(bool, of_kind)):.1%}" for of_kind in zip(*faults, strict=True)]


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
