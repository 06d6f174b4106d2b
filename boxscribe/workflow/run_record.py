"""Keep a registry's summary.json true from the start of a run to its end, however it ends."""

import datetime
import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from boxscribe.errors import BoxscribeError, InfrastructureError
from boxscribe.schemas.lock import Lock, locked
from boxscribe.storage.location import Location, writing
from boxscribe.workflow.summary import SUMMARY, DatasetSummary, Failure, ModelSummary, Summary, now
from boxscribe.workflow.termination import is_sigterm

_log = logging.getLogger(__name__)

LOCK = "lock"

UNFINISHED = Failure(
    section=None,
    message="The run has not ended: it is still running, or was killed. `boxscribe status` says which.",
    exit_code=InfrastructureError.exit_code,
)
"""The last failure of a summary until its run ends, as a run that is killed can write nothing more."""


@dataclass
class RunRecord:
    """What a run has done so far. Only the holder of the lock writes it."""

    registry: Location
    lock: Lock
    started: datetime.datetime
    datasets: dict[str, DatasetSummary] = field(default_factory=dict)
    models: dict[str, ModelSummary] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    ended: datetime.datetime | None = None

    @property
    def summary(self) -> Summary:
        return Summary(
            datasets=self.datasets,
            models=self.models,
            failures=self.failures if self.ended else [*self.failures, UNFINISHED],
            deleted=self.deleted,
            started=self.started,
            ended=self.ended,
        )

    def save(self) -> None:
        self.lock.confirm()
        self.summary.write(self.registry / SUMMARY)

    @contextmanager
    def section(self, key: str) -> Iterator[None]:
        """Save what is known, and then record an error of the block as the failure of this table of the config."""
        self.save()
        try:
            yield
        except Exception as error:
            if is_sigterm(error):  # The signal ended a child process too, which failed the cleaning up.
                raise KeyboardInterrupt from error
            self.failures.append(logged_failure(error, key))


def logged_failure(error: Exception, key: str) -> Failure:
    if not isinstance(error, BoxscribeError | OSError):
        _log.error("".join(traceback.format_exception(error)).rstrip())
    failure = Failure.of(error, key)
    _log.error(f"boxscribe: [{key}] {failure.message}")
    return failure


def is_registry(folder: Location) -> bool:
    """Whether a run has begun in this folder."""
    return (folder / LOCK).is_folder() or (folder / SUMMARY).is_file()


@contextmanager
def recording(registry: Location, lock_seconds: float, started: datetime.datetime) -> Iterator[RunRecord]:
    """Hold the registry's lock for a block, and store its outcome, which may be an error or an interrupt."""
    with writing(registry, "Choose another `out`."), locked(registry / LOCK, lock_seconds) as lock:
        record = RunRecord(registry, lock, started)
        try:
            record.save()
            yield record
        except BaseException as error:
            record.failures.append(Failure.of(error))
            record.ended = now()
            with suppress(OSError, BoxscribeError):  # The lock is lost or the store is down, which the error says.
                record.save()
            raise
        record.ended = now()
        record.save()
