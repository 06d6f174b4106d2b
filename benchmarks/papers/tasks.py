"""The pieces of work. Each keeps its result in a run's folder, so doing one again costs next to nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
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
    runs: Location
    split: Split


@dataclass(frozen=True)
class Result:
    """What was trained on or scored."""

    rows: int
    scores: Mapping[str, float] = field(default_factory=dict)
    intervals: Mapping[str, tuple[float, float]] = field(default_factory=dict)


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

    def do(self, bench: Bench) -> Result:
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
        return Result(self.rows.apply(dataset).manifest.counts.rows["train"])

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
        parts = {"scores of": self.system.name, "after": self.planner and self.planner.name, "on": self.domain}
        return " ".join(f"{word} {name}" for word, name in parts.items() if name)

    @property
    def needs(self) -> Sequence[Training]:
        return [self.system, self.planner] if self.planner else [self.system]

    def do(self, bench: Bench) -> Result:
        dataset = bench.datasets[self.system.dataset]
        scored = RowFilter(self.infobox, max_rows={bench.split: self.max_rows}).apply(dataset)
        if self.system.model == FREQUENCY:
            planner = FrequencyPlanner.fit(self.system.rows.apply(dataset))
            return Result(scored.manifest.counts.rows[bench.split], planner.scores(scored.rows(bench.split)))
        run = self.planner.run(bench) if self.planner else None
        evaluation = boxscribe.evaluate(self.system.run(bench), scored, split=bench.split, planner=run)
        return Result(evaluation.rows, evaluation.scores, evaluation.intervals)


Task = Training | Scoring
