"""The result of a comparison."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from boxscribe.training.evaluation.report import Evaluation
from boxscribe.training.evaluation.significance import UNSUPPORTED, PairedDifference


@dataclass(frozen=True)
class ComparisonReport:
    """Several systems' scores on the same tables, and the differences between them.

    Attributes:
        split: The split that was scored.
        rows: The number of its tables.
        systems: Each system's evaluation, by its name, in the order given.
        differences: For each pair of systems and each metric, the difference and its significance.
    """

    split: str
    rows: int
    systems: Mapping[str, Evaluation]
    differences: Sequence[PairedDifference]

    @property
    def scores(self) -> dict[str, dict[str, float]]:
        """Each system's score in each metric that is tested, by its name."""
        return {
            name: one.scores | ({} if one.unsupported_sentences is None else {UNSUPPORTED: one.unsupported_sentences})
            for name, one in self.systems.items()
        }

    def summary(self) -> dict[str, Any]:
        """Return what `compare --json` prints."""
        return {
            "split": self.split,
            "rows": self.rows,
            "systems": {name: evaluation.summary() for name, evaluation in self.systems.items()},
            "differences": list(map(asdict, self.differences)),
        }
