"""Where the pieces of a decoding job run: here, or through `ray_train.placement` on a cluster's workers."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol, TypeVar

from boxscribe.options import Device

Item = TypeVar("Item")
Result = TypeVar("Result")

Task = Callable[[Item, Device | None], Result]
"""A function of a piece of work, and of the device to use, if one is set. It must be safe to pickle and to repeat."""


class TaskMap(Protocol):
    def __call__(self, task: Task[Any, Result], items: Iterable[Any], /) -> Iterator[Result]:
        """Yield the task's result for each item, in any order."""


def map_here(task: Task[Item, Result], items: Iterable[Item], device: Device | None = None) -> Iterator[Result]:
    return (task(item, device) for item in items)
