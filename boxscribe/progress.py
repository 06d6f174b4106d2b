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
        self._note = ""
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

    def update(self, label: str, done: int, note: str) -> None:
        """Say where the work stands. Another label begins another stage, with its own estimate of the time left."""
        if label != self._label:
            self._began, self._done_before = time.monotonic(), done
        self._label, self._done, self._note = label, done, note

    def refresh(self) -> None:
        """Called before each report. A subclass whose work is done elsewhere finds out here how far that is."""

    def _report(self) -> None:
        while not self._ended.wait(INTERVAL_SECONDS):
            self.refresh()
            note = f" ({self._note})" if self._note else ""
            _log.info(f"  {self._label}: {self._status(time.monotonic() - self._began)}{note}")

    def _status(self, seconds: float) -> str:
        if self._total is None:
            return self._amount() or f"{_duration(seconds)} so far"
        new, left = self._done - self._done_before, self._total - self._done
        return self._amount() + (f", about {_duration(seconds * left / new)} left" if new > 0 and left > 0 else "")

    def _amount(self) -> str:
        scale, unit = (1_000_000, "MB") if self._unit == "bytes" else (1, self._unit)
        if self._total is None:
            return f"{self._done // scale:,} {unit}" if self._done else ""
        return f"{self._done // scale:,} of {self._total // scale:,} {unit}"


def _duration(seconds: float) -> str:
    return str(datetime.timedelta(seconds=round(seconds)))
