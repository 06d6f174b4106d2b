"""The pieces of work. Each keeps its result in a run's folder, so doing one again costs next to nothing."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import boxscribe
from benchmarks.papers.frequency import FrequencyPlanner
from boxscribe.options import TrainOptions
from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.rows import Split
from boxscribe.storage.location import Location
from boxscribe.training.data.subset import RowFilter
from boxscribe.training.inference.run import Run
from boxscribe.training.train import run_training

FREQUENCY = "frequency"


@dataclass(frozen=True)
class Bench:
    datasets: Mapping[str, Dataset]
    out: Location
    split: Split

    @property
    def runs(self) -> Location:
        return self.out / "runs"


@dataclass(frozen=True)
class Training:
    name: str
    dataset: str
    rows: RowFilter
    model: str
    settings: Mapping[str, Any]
    parent: "Training | None" = None

    @property
    def needs(self) -> Sequence["Training"]:
        return [self.parent] if self.parent else []

    def do(self, bench: Bench) -> int:
        """Train, and return the number of training rows."""
        dataset = bench.datasets[self.dataset]
        if self.model != FREQUENCY:
            options = TrainOptions(
                self.rows.apply(dataset),
                bench.runs / self.name,
                model=self.model,
                preset="cpu",
                settings=self.settings,
                init_from=self.parent.run(bench) if self.parent else None,
                unchecked=True,
            )
            run_training(options)
        return self.rows.apply(dataset).manifest.counts.rows["train"]

    def run(self, bench: Bench) -> Run:
        return Run.open(bench.runs / self.name)


@dataclass(frozen=True)
class Scoring:
    system: Training
    max_rows: int
    domain: str = ""
    infobox: Sequence[str] = ()
    planner: Training | None = None

    @property
    def name(self) -> str:
        return f"outputs of {self.label}"

    @property
    def label(self) -> str:
        parts = {"after": self.planner and self.planner.name, "on": self.domain}
        return "-".join([self.system.name, *(f"{word}-{name}" for word, name in parts.items() if name)])

    @property
    def needs(self) -> Sequence[Training]:
        return [self.system, self.planner] if self.planner else [self.system]

    def rows(self, bench: Bench) -> Dataset:
        return RowFilter(self.infobox, max_rows={bench.split: self.max_rows}).apply(bench.datasets[self.system.dataset])

    def file(self, bench: Bench) -> Location:
        return bench.out / "outputs" / f"{self.label}.jsonl"

    def do(self, bench: Bench) -> int:
        """Write the system's outputs to their file, and return their number."""
        rows = self.rows(bench)
        if self.system.model == FREQUENCY:
            planner = FrequencyPlanner.fit(self.system.rows.apply(bench.datasets[self.system.dataset]))
            plans = {
                row.id: [{"field": m, "token": w} for m, w in planner.plan(row.table)] for row in rows.rows(bench.split)
            }
            outputs = "".join(
                json.dumps({"id": row_id, "plan": plan}) + "\n" for row_id, plan in plans.items()
            ).encode()
        else:
            run = self.planner.run(bench) if self.planner else None
            evaluation = boxscribe.evaluate(self.system.run(bench), rows, split=bench.split, planner=run)
            outputs = evaluation.predictions.read_bytes()
        self.file(bench).write_bytes(outputs)
        return rows.manifest.counts.rows[bench.split]


Task = Training | Scoring
