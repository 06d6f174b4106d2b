"""Tasks in order of importance, a few at a time, each in a process with one thread."""

import multiprocessing
import signal
import sys
import time
from collections.abc import Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from contextlib import redirect_stderr
from io import StringIO

import pyarrow as pa
import torch

from benchmarks.papers.tasks import Bench, Task


def with_needs(tasks: Iterable[Task]) -> dict[str, Task]:
    """By name, each once, and after all that it needs."""
    ordered: dict[str, Task] = {}
    for task in tasks:
        ordered |= with_needs(task.needs) | {task.name: task}
    return ordered


def work_through(
    tasks: Iterable[Task], bench: Bench, jobs: int, seconds: float
) -> Generator[tuple[str, int], None, None]:
    """Each task's name and rows as it ends, until the time is up. A failure costs only the tasks that need that one."""
    waiting, deadline = with_needs(tasks), time.monotonic() + seconds
    done: set[str] = set()
    running: dict[Future[tuple[int, float]], str] = {}
    others = multiprocessing.active_children()
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _start_worker)
    try:
        while (left := deadline - time.monotonic()) > 0:
            ready = [name for name, task in waiting.items() if all(need.name in done for need in task.needs)]
            for name in ready[: jobs - len(running)]:
                running[pool.submit(_do, waiting.pop(name), bench)] = name
            if not running:
                return
            for future in wait(running, min(left, 60), FIRST_COMPLETED).done:
                name = running.pop(future)
                if error := future.exception():
                    print(f"{name} failed: {error!r}", file=sys.stderr)
                    continue
                result, cpu_seconds = future.result()
                print(f"{cpu_seconds:5.0f} CPU s  {name}", file=sys.stderr)
                done.add(name)
                yield name, result
    finally:
        # A training that is cut off resumes from its last epoch.
        for worker in set(multiprocessing.active_children()).difference(others):
            worker.terminate()
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    torch.set_num_threads(1)
    pa.set_cpu_count(1)


def _do(task: Task, bench: Bench) -> tuple[int, float]:
    """Two trainings' lines would mingle, and each run's history.json has them."""
    began = time.process_time()
    with redirect_stderr(StringIO()):
        return task.do(bench), time.process_time() - began
