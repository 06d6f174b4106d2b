"""The summary of what a `boxscribe run` did."""

import datetime
import signal
from typing import Literal, Self

from boxscribe.errors import BoxscribeError, CheckFailedError, InfrastructureError
from boxscribe.redaction import redact
from boxscribe.schemas.base import StrictModel, VersionedJson
from boxscribe.schemas.rows import Split
from boxscribe.workflow.termination import is_sigterm

SUMMARY = "summary.json"

Scores = dict[str, dict[str, float]]
"""Scores by dataset, and then by metric."""
DatasetOutcome = Literal["accepted", "unchanged", "failed checks", "drifted"]
Action = Literal["fetch", "build", "check", "train", "gate", "keep", "stop"]


class Failure(StrictModel):
    """An error that ended a dataset's or a model's work, or the whole run."""

    section: str | None
    message: str
    exit_code: int

    @classmethod
    def of(cls, error: BaseException, section: str | None = None) -> Self:
        if not isinstance(error, Exception):
            number = signal.SIGTERM if is_sigterm(error) else signal.SIGINT
            message = "The run was interrupted by Ctrl-C or SIGTERM. Run it again, which resumes it."
            return cls(section=section, message=message, exit_code=128 + number)
        code = error.exit_code if isinstance(error, BoxscribeError) else InfrastructureError.exit_code
        return cls(section=section, message=redact(str(error) or repr(error)), exit_code=code)


class DatasetSummary(StrictModel):
    outcome: DatasetOutcome
    version: int
    path: str
    rows: dict[Split, int]
    findings: dict[str, int]
    drift: dict[str, int] = {}
    not_compared: list[str] = []
    """The checks of drift that were left out, as the current version has other labels."""
    label_version: int | None = None

    @property
    def passed(self) -> bool:
        return self.outcome in ("accepted", "unchanged")


class OlderLabels(StrictModel):
    """The scores of a candidate and of the current model on the dataset that the current model learned from."""

    label_version: int
    scores: dict[str, float] = {}
    baseline: dict[str, float] = {}
    """Both are empty if that dataset is gone, or has no rows in the split."""


class ModelSummary(StrictModel):
    outcome: Literal["promoted", "unchanged", "refused", "skipped"]
    reason: str = ""
    version: int | None = None
    """The version that matches the config and the data."""
    path: str | None = None
    current: int | None = None
    scores: Scores = {}
    """Its scores by dataset, without the datasets that have no rows in the split."""
    baseline: Scores = {}
    """The scores, on the same rows, of the model that was current."""
    older_labels: dict[str, OlderLabels] = {}
    """The datasets whose labels aren't those that the baseline learned, so that `scores` has an advantage over it."""
    split: Split | None = None
    """The split that the scores are from."""
    damage: list[str] = []
    """What is wrong with each version that was needed and is damaged, and so was passed over."""


class Step(StrictModel):
    """Something that a run would do or leave, and why."""

    section: str
    action: Action
    reason: str


class Summary(VersionedJson):
    """The result of `run`, which is also stored in the registry as summary.json.

    Attributes:
        datasets: The outcome, version, rows, findings and drift of each dataset, by name.
        models: The outcome, version and scores of each model, by name.
        failures: The errors that stopped a dataset or a model, each with its config section and exit code.
        deleted: The folders that the config's `keep` removed.
        started: When the run began. The first release's summaries have no times.
        ended: When it ended. While it runs, and if it was killed, this is None and a failure says so.
        dry_run: Whether the run only looked. It then has a `plan`, and no datasets or models.
        plan: What a real run would fetch, build and train, and why.
    """

    datasets: dict[str, DatasetSummary] = {}
    models: dict[str, ModelSummary] = {}
    failures: list[Failure] = []
    deleted: list[str] = []
    started: datetime.datetime | None = None
    ended: datetime.datetime | None = None
    dry_run: bool = False
    plan: list[Step] = []

    @property
    def exit_code(self) -> int:
        """The highest exit code of any dataset, model or failure, so that a scheduler retries if that could help."""
        stopped = any(not dataset.passed for dataset in self.datasets.values()) or any(
            model.outcome in ("refused", "skipped") for model in self.models.values()
        )
        return max([CheckFailedError.exit_code * stopped, *(failure.exit_code for failure in self.failures)])

    @property
    def passed(self) -> bool:
        """Whether nothing failed, drifted, was refused or was skipped."""
        return self.exit_code == 0


def now() -> datetime.datetime:
    return datetime.datetime.now(datetime.UTC).replace(microsecond=0)
