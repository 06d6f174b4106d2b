"""Log the progress of a long stage, so that a scheduler's log is never silent for long."""

import datetime
import logging
import threading
import time
from typing import Self

_log = logging.getLogger(__name__)

INTERVAL_SECONDS = 20


class Progress:
    """A context manager that logs a line at every interval until its block ends. A short block logs nothing."""

    def __init__(self, label: str, total: int | None = None, unit: str = "rows", done: int = 0) -> None:
        self._label, self._total, self._unit = label, total, unit
        self._done = self._done_before = done
        self._ended = threading.Event()

    def __enter__(self) -> Self:
        self._began = time.monotonic()
        self._thread = threading.Thread(target=self._report, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._thread.join()

    def advance(self, count: int = 1) -> None:
        self._done += count

    def _report(self) -> None:
        while not self._ended.wait(INTERVAL_SECONDS):
            _log.info(f"  {self._label}: {self._status(time.monotonic() - self._began)}")

    def _status(self, seconds: float) -> str:
        if self._total is None:
            return f"{self._done:,} {self._unit}" if self._done else f"{_duration(seconds)} so far"
        status, new = f"{self._done:,} of {self._total:,} {self._unit}", self._done - self._done_before
        left = self._total - self._done
        return f"{status}, about {_duration(seconds * left / new)} left" if new and left > 0 else status


def _duration(seconds: float) -> str:
    return str(datetime.timedelta(seconds=round(seconds)))
