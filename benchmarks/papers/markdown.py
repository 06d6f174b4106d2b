"""A table of systems and scores, and its Markdown."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from more_itertools import consecutive_groups, map_reduce

import boxscribe
from benchmarks.papers.tasks import Bench, Scoring
from boxscribe import Evaluation

_HEADLINES = ("bleu", "dld")


@dataclass(frozen=True)
class Scored:
    """A system's evaluation, and the labels of the systems that it leads significantly in BLEU or DLD."""

    evaluation: Evaluation
    leads: Sequence[str] = ()


@dataclass(frozen=True)
class Cell:
    scoring: Scoring
    metric: str

    def text(self, scored: Scored, line_of: Mapping[str, int]) -> str:
        score = f"{scored.evaluation.scores[self.metric]:.{2 if self.metric == 'nist' else 1}f}"
        if self.metric not in _HEADLINES:
            return score
        low, high = scored.evaluation.intervals[self.metric]
        runs = [list(run) for run in consecutive_groups(sorted(line_of[label] for label in scored.leads))]
        led = ", ".join(f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
        return f"{score} ± {(high - low) / 2:.1f}" + f" (> {led})" * bool(led)


@dataclass(frozen=True)
class Line:
    label: str
    cells: Sequence[Cell | None]
    published: str = ""


@dataclass(frozen=True)
class ScoreTable:
    name: str
    title: str
    columns: Sequence[str]
    """The last is that of the published figures."""
    lines: Sequence[Line]
    note: str

    @property
    def scorings(self) -> list[Scoring]:
        return list({cell.scoring.name: cell.scoring for line in self.lines for cell in line.cells if cell}.values())

    def is_complete(self, rows_of: Mapping[str, int]) -> bool:
        return all(scoring.name in rows_of for scoring in self.scorings)

    def compare(self, bench: Bench) -> dict[str, Scored]:
        """Score the systems of each column of BLEU or DLD with `compare`, which also writes its page."""
        cells = [cell for line in self.lines for cell in line.cells if cell and cell.metric in _HEADLINES]
        columns = map_reduce(cells, lambda cell: cell.scoring.domain or cell.metric, lambda cell: cell.scoring)
        scored = {}
        for column, scorings in columns.items():
            rows, files = scorings[0].rows(bench), [scoring.file(bench) for scoring in scorings]
            if len(files) == 1:
                scored[scorings[0].label] = Scored(boxscribe.score(files[0], rows, split=bench.split))
                continue
            report = boxscribe.compare(rows, files, split=bench.split, out=bench.out / f"{self.name}-{column}.html")
            found = [one for one in report.differences if one.significant and one.metric in _HEADLINES]
            leads = [(one.first, one.second) if one.difference > 0 else (one.second, one.first) for one in found]
            for label, evaluation in report.systems.items():
                scored[label] = Scored(evaluation, [lower for higher, lower in leads if higher == label])
        return scored

    def markdown(self, scored: Mapping[str, Scored], rows_of: Mapping[str, int], split: str) -> str:
        numbered = list(enumerate(self.lines, start=1))
        line_of = {cell.scoring.label: number for number, line in numbered for cell in line.cells if cell}
        rows = [["", "System", *self.columns], ["---:", "---", *["---:"] * len(self.columns)]]
        for number, line in numbered:
            cells = (cell.text(scored[cell.scoring.label], line_of) if cell else "" for cell in line.cells)
            rows.append([str(number), line.label, *cells, line.published])
        table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
        return f"### {self.title}\n\n{table}\n\n{self._conditions(rows_of, split)} {self.note}\n"

    def _conditions(self, rows_of: Mapping[str, int], split: str) -> str:
        """From what was done, as a dataset may have fewer rows than the limit."""
        systems = [scoring.system for scoring in self.scorings if not scoring.system.parent]
        epochs = max(system.settings["epochs"] for system in systems)
        trained = " or ".join(dict.fromkeys(f"{rows_of[system.name]:,}" for system in systems))
        scored = " and ".join(dict.fromkeys(f"{rows_of[one.name]:,} {one.domain}".strip() for one in self.scorings))
        return f"Training rows: {trained}. Epochs: {epochs}. Scored on {scored} rows of the {split} split."
