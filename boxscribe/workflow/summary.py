"""What a `boxscribe run` did."""

from typing import Literal, Self

from boxscribe.errors import BoxscribeError, CheckFailedError, InfrastructureError
from boxscribe.redaction import redact
from boxscribe.schemas.base import StrictModel, VersionedJson
from boxscribe.schemas.rows import Split

Scores = dict[str, dict[str, float]]
DatasetOutcome = Literal["accepted", "unchanged", "failed checks", "drifted"]


class Failure(StrictModel):
    """An error that ended a dataset's or a model's work, or the whole run."""

    section: str | None
    message: str
    exit_code: int

    @classmethod
    def of(cls, error: Exception, section: str | None = None) -> Self:
        code = error.exit_code if isinstance(error, BoxscribeError) else InfrastructureError.exit_code
        return cls(section=section, message=redact(str(error) or repr(error)), exit_code=code)


class DatasetSummary(StrictModel):
    outcome: DatasetOutcome
    version: int
    path: str
    rows: dict[Split, int]
    findings: dict[str, int]
    drift: dict[str, int] = {}

    @property
    def passed(self) -> bool:
        return self.outcome in ("accepted", "unchanged")


class ModelSummary(StrictModel):
    outcome: Literal["promoted", "unchanged", "refused", "skipped"]
    reason: str = ""
    version: int | None = None
    """The one that the config and the data ask for."""
    path: str | None = None
    current: int | None = None
    scores: Scores = {}
    """By dataset. One that has no rows in the split has no scores."""
    baseline: Scores = {}
    """The scores, on the same rows, of the model that was current."""


class Summary(VersionedJson):
    datasets: dict[str, DatasetSummary] = {}
    models: dict[str, ModelSummary] = {}
    failures: list[Failure] = []
    deleted: list[str] = []

    @property
    def exit_code(self) -> int:
        """The highest that any part calls for, so that a scheduler tries again if that could help."""
        stopped = any(not dataset.passed for dataset in self.datasets.values()) or any(
            model.outcome in ("refused", "skipped") for model in self.models.values()
        )
        return max([CheckFailedError.exit_code * stopped, *(failure.exit_code for failure in self.failures)])

    @property
    def passed(self) -> bool:
        return self.exit_code == 0
