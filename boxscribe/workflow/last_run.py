"""Tell how a registry's last run ended, or that it is running, from its summary and its lease. Nothing here writes."""

import datetime
from dataclasses import dataclass
from typing import Literal

from boxscribe.schemas.base import StrictModel
from boxscribe.schemas.lock import Lease
from boxscribe.storage.atomic_files import numbered, numbers_in
from boxscribe.storage.damage import noting_damage
from boxscribe.storage.location import Location
from boxscribe.workflow.run_record import LOCK, UNFINISHED
from boxscribe.workflow.summary import SUMMARY, Summary, now


class LastRun(StrictModel):
    state: Literal["passed", "failed", "running", "killed", "unknown"]
    """A run was killed if it left no outcome, and its heartbeats have stopped. Without a summary, it is unknown."""
    started: datetime.datetime | None = None
    ended: datetime.datetime | None = None
    """For a run that was killed, its last heartbeat. For a summary without times, when it was written."""
    exit_code: int | None = None
    holder: str | None = None
    """The process and host of a run that is running or was killed."""
    reasons: list[str] = []
    """What has failed, drifted, or been refused or skipped."""


@dataclass(frozen=True)
class _Heartbeat:
    """The last heartbeat of a run that hasn't released the lock."""

    holder: str
    at: datetime.datetime
    is_alive: bool


def last_run(registry: Location) -> LastRun:
    with noting_damage() as found:
        # A run writes its summary only while it has the lease. So if that is the same after, the two belong together.
        summary, heartbeat = _summary(registry), _heartbeat(registry / LOCK)
        while (again := _summary(registry)) != summary:
            summary, heartbeat = again, _heartbeat(registry / LOCK)
    if found.damage:
        return LastRun(state="unknown", reasons=[found.damage])
    open_run = summary if summary and summary.started and not summary.ended else Summary()
    unfinished = LastRun(state="killed", started=open_run.started, reasons=_reasons(open_run))
    if heartbeat and heartbeat.is_alive:
        return unfinished.model_copy(update={"state": "running", "holder": heartbeat.holder})
    if heartbeat and not (summary and summary.ended):
        return unfinished.model_copy(update={"ended": heartbeat.at, "holder": heartbeat.holder})
    if open_run.started:
        return unfinished
    if summary is None:
        return LastRun(state="unknown", reasons=[f"{registry / SUMMARY} is missing"])
    return LastRun(
        state="passed" if summary.passed else "failed",
        started=summary.started,
        ended=summary.ended or _modified(registry / SUMMARY),
        exit_code=summary.exit_code,
        reasons=_reasons(summary),
    )


def _summary(registry: Location) -> Summary | None:
    return Summary.read(registry / SUMMARY) if (registry / SUMMARY).is_file() else None


def _heartbeat(folder: Location) -> _Heartbeat | None:
    while numbers := numbers_in(folder):
        file = numbered(folder, numbers[-1])
        try:
            lease, at = Lease.read(file), _modified(file)
        except FileNotFoundError:
            if numbers_in(folder) == numbers:
                raise
            continue  # Another run has just taken the lock.
        is_alive = not lease.is_over and (now() - at).total_seconds() <= lease.seconds
        return None if lease.released else _Heartbeat(lease.holder, at, is_alive)
    return None


def _modified(file: Location) -> datetime.datetime:
    at: datetime.datetime = file.attempt(lambda filesystem, path: filesystem.modified(path))
    return at.astimezone(datetime.UTC).replace(microsecond=0)


def _reasons(summary: Summary) -> list[str]:
    datasets = (
        f"[datasets.{name}] version {dataset.version} {dataset.outcome}"
        for name, dataset in summary.datasets.items()
        if not dataset.passed
    )
    models = (
        f"[models.{name}] {f'version {model.version} ' if model.version else ''}{model.outcome}: {model.reason}"
        for name, model in summary.models.items()
        if model.outcome in ("refused", "skipped")
    )
    failures = (
        f"[{failure.section}] {failure.message}" if failure.section else failure.message
        for failure in summary.failures
        if failure != UNFINISHED
    )
    return [*datasets, *models, *failures]
