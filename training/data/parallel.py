"""Prepare data in other processes and threads, beside the work that uses it."""

import gc
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

import torch
from torch.utils.data import DataLoader, Dataset

Item = TypeVar("Item")
Result = TypeVar("Result")

_MAX_PROCESSES = 16


def available_processes() -> int:
    """One process for each core on Linux. Elsewhere none, as forking isn't safe there."""
    return min(len(os.sched_getaffinity(0)), _MAX_PROCESSES) if sys.platform == "linux" else 0


def map_in_processes(
    function: Callable[[Item], Result], items: Iterable[Item], processes: int, pin_memory: bool = False
) -> Iterator[Result]:
    """`map`, in order and in bounded memory. Without processes, all is done in this one.

    The processes are forked, so `function` isn't pickled and a program needs no `__main__` guard. They must not use a
    GPU or a remote store: `items` are read here, and sent to them.
    """
    if not processes:
        return map(function, items)
    loader = DataLoader(
        _Calls(function),
        batch_size=None,
        sampler=items,
        num_workers=processes,
        collate_fn=lambda result: result,
        pin_memory=pin_memory,
        multiprocessing_context="fork",
        worker_init_fn=partial(_begin_process, os.getpid()),
        generator=torch.Generator(),  # Or it would draw from the program's random state.
    )
    return iter(loader)


def _begin_process(parent: int, _: int) -> None:
    def end_with_parent() -> None:
        # PyTorch's own watchdog leaves the process waiting for ever to send a large result.
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
    gc.freeze()  # Or each collection would walk, and so copy, all that was inherited.


def read_ahead(items: Iterable[Item], count: int) -> Iterator[Item]:
    """Yield the items, while a thread fetches the next `count`. None of them may be None."""
    iterator, thread = iter(items), ThreadPoolExecutor(1)
    try:
        pending = deque(thread.submit(next, iterator, None) for _ in range(count))
        while (item := pending.popleft().result()) is not None:
            pending.append(thread.submit(next, iterator, None))
            yield item
    finally:
        thread.shutdown(wait=False, cancel_futures=True)


class _Calls(Dataset[Any]):
    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._function = function

    def __getitem__(self, item: Any) -> Any:
        return self._function(item)
