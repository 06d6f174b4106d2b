"""The kinds of check, and the decorators that turn a function into a check of the same name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, Self, TypeVar

from boxscribe.pipelines.checks.batch import Mask, RowBatch
from boxscribe.pipelines.checks.row_hashes import Keys
from boxscribe.pipelines.checks.tolerant_reader import TolerantReader
from boxscribe.schemas.ragged import Integers

MAX_EXAMPLES = 10

ERROR, ERROR_IF_COMMON, WARNING = 0.0, 0.01, 1.0
"""The usual thresholds: a defect is an error wherever it occurs, in over 1% of the rows, or never."""

Find = TypeVar("Find")


@dataclass(frozen=True)
class Measurement:
    """How much of a defect a check found. A `count` of 0 gives no finding."""

    count: int = 0
    share: float = 0.0
    examples: Sequence[str] = ()


@dataclass(frozen=True)
class Check(Generic[Find]):
    """One kind of defect, and the function that finds it. It is an error if its share is over `threshold`."""

    name: str
    threshold: float
    meaning: str
    remedy: str
    find: Find
    of_first_sentences: bool = False
    """Whether it is surely a defect only in Wikipedia's first sentences. In other text it only warns."""

    @classmethod
    def define(
        cls, threshold: float, meaning: str, remedy: str, of_first_sentences: bool = False
    ) -> Callable[[Find], Self]:
        return lambda find: cls(find.__name__, threshold, meaning, remedy, find, of_first_sentences)  # type: ignore[attr-defined]


class RowCheck(Check[Callable[[RowBatch], Integers | Mask]]):
    """A check of single rows. It marks each defective row of a batch, with True or with a count of its defects."""


class SpanningCheck(Check[Callable[[Keys], Mask]]):
    """A check across shards. It compares the hashes of all rows, and marks the defective rows."""


class FileCheck(Check[Callable[[TolerantReader], list[str]]]):
    """A check of files. It names the defective files, or the defective parts of the manifest."""


row_check, spanning_check, file_check = RowCheck.define, SpanningCheck.define, FileCheck.define
