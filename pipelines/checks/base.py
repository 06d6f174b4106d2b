"""The three kinds of check. Each decorator turns a function into a check that bears the function's name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from boxscribe.pipelines.checks.batch import Integers, Mask, RowBatch
from boxscribe.pipelines.checks.row_hashes import Keys
from boxscribe.pipelines.checks.tolerant_reader import Reading
from boxscribe.schemas.check_results import Finding

EXAMPLES = 10

BROKEN = 0.0
"""The threshold of a defect that is an error wherever it occurs."""
WIDESPREAD = 0.01
"""The threshold of a defect that is a warning in a few rows, and an error in many."""
NOTABLE = 1.0
"""The threshold of a defect that is only ever a warning."""


@dataclass(frozen=True)
class Check:
    """One kind of defect. It is an error where its share is over `threshold`, and else a warning."""

    name: str
    threshold: float
    meaning: str
    remedy: str

    def finding(self, count: int, share: float, examples: Sequence[str], threshold: float) -> Finding:
        return Finding(
            name=self.name,
            severity="error" if share > threshold else "warning",
            count=count,
            share=share,
            examples=list(examples[:EXAMPLES]),
            meaning=self.meaning,
            remedy=self.remedy,
        )


@dataclass(frozen=True)
class RowCheck(Check):
    """Measures each row by itself. A row is sound where its measure is within `bounds`, both included."""

    measure: Callable[[RowBatch], Integers | Mask]
    bounds: tuple[int, int]


@dataclass(frozen=True)
class SpanningCheck(Check):
    """Compares all rows of the dataset by their keys, and marks those at fault."""

    find: Callable[[Keys], Mask]


@dataclass(frozen=True)
class FileCheck(Check):
    """Names the files, or the parts of the manifest, that are at fault."""

    find: Callable[[Reading], list[str]]


def row_check(
    threshold: float, meaning: str, remedy: str, bounds: tuple[int, int] = (0, 0)
) -> Callable[[Callable[[RowBatch], Integers | Mask]], RowCheck]:
    return lambda measure: RowCheck(measure.__name__, threshold, meaning, remedy, measure, bounds)


def spanning_check(threshold: float, meaning: str, remedy: str) -> Callable[[Callable[[Keys], Mask]], SpanningCheck]:
    return lambda find: SpanningCheck(find.__name__, threshold, meaning, remedy, find)


def file_check(threshold: float, meaning: str, remedy: str) -> Callable[[Callable[[Reading], list[str]]], FileCheck]:
    return lambda find: FileCheck(find.__name__, threshold, meaning, remedy, find)
