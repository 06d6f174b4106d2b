"""Adds up CPU time, so that a build can say what its template pages cost."""

import time


class Stopwatch:
    """Counts the thread's CPU time within `with` blocks, which don't nest."""

    def __init__(self) -> None:
        self.seconds = 0.0

    def __enter__(self) -> None:
        self._start = time.thread_time()

    def __exit__(self, *_: object) -> None:
        self.seconds += time.thread_time() - self._start
