"""Decide whether work runs in this process or on Ray's workers."""

import sys
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from boxscribe.options import Resources
from boxscribe.training.inference.tasks import Result, Task, TaskMap, map_here
from boxscribe.training.ray_train.cluster import is_private, ray_cluster


def needs_ray(resources: Resources) -> bool:
    return resources.workers > 1 or _has_cluster(resources)


def task_map_on(resources: Resources) -> TaskMap:
    """Run decoding tasks where training runs. A private cluster would have no more than this process has."""
    return (
        partial(_map_on_cluster, resources) if _has_cluster(resources) else partial(map_here, device=resources.device)
    )


def _has_cluster(resources: Resources) -> bool:
    """Whether there is a cluster to join: one that an address names, or that the calling program has joined."""
    is_connected = "ray" in sys.modules and sys.modules["ray"].is_initialized()
    return bool(resources.address) or (is_connected and not is_private())


def _map_on_cluster(resources: Resources, task: Task[Any, Result], items: Iterable[Any]) -> Iterator[Result]:
    with ray_cluster(resources.address):
        from boxscribe.training.ray_train.decoding import (
            map_on_workers,  # Ray is imported after its environment is set.
        )

        yield from map_on_workers(task, items, resources)
