"""Room for workers in a Ray cluster.

Room is asked for with placement groups. So it is Ray's scheduler that says what fits, an autoscaler sees what is
wanted, and nothing stays reserved for a driver that was killed.
"""

import logging
import math
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import ray
from ray.util import get_placement_group, placement_group, placement_group_table, remove_placement_group

from boxscribe.errors import InfrastructureError
from boxscribe.messages import counted
from boxscribe.options import Resources
from boxscribe.training.ray_train.cluster import is_private

_log = logging.getLogger(__name__)

Bundle = Mapping[str, float]
"""What one worker takes, by Ray's names of resources."""

_MAX_THREADS = 8
_SCHEDULING_SECONDS = 3
"""Enough for Ray to grant room that is free."""


@dataclass(frozen=True)
class PendingWorkers:
    """Standing requests for the workers that a training lacks. Any process of the job may open, ask or close them."""

    place: Bundle
    count: int
    name: str = field(default_factory=lambda: uuid.uuid4().hex)

    def open(self) -> None:
        for name in self._names():
            placement_group([dict(self.place)], name=name)

    def granted(self) -> int:
        return sum(placement_group_table(get_placement_group(name))["state"] == "CREATED" for name in self._names())

    def close(self) -> None:
        for name in self._names():
            with suppress(ValueError):  # It was never opened.
                remove_placement_group(get_placement_group(name))

    def _names(self) -> list[str]:
        return [f"{self.name}-{number}" for number in range(self.count)]


def worker_resources(resources: Resources, deadline: float) -> Bundle:
    """Workers share out a private cluster's cores and GPUs, and take one of each elsewhere.

    Ray sets their threads to match.
    """
    cpus, gpus = 1.0, 1 if resources.backend == "nccl" else resources.gpus_per_worker
    if is_private():
        there = ray.cluster_resources()
        cpus = min(there["CPU"] / resources.workers, _MAX_THREADS)
        if gpus is None:
            gpus = 1 / math.ceil(resources.workers / there["GPU"]) if there.get("GPU") else 0
    elif gpus is None:
        if not ray.cluster_resources().get("GPU"):  # Its nodes may not have joined yet.
            with _holding_room(resources, {"CPU": cpus}, deadline):
                pass
        gpus = min(ray.cluster_resources().get("GPU", 0), 1)
    return {name: _requestable(amount) for name, amount in {"CPU": cpus, "GPU": gpus}.items() if amount}


def wait_for_capacity(resources: Resources, place: Bundle, deadline: float) -> int:
    """The number of workers that can start, once that is enough."""
    fewest = resources.fewest_workers
    with _holding_room(resources, place, deadline):
        others = PendingWorkers(place, resources.workers - fewest)
        try:
            others.open()
            enough = time.monotonic() + _SCHEDULING_SECONDS
            while (granted := others.granted()) < others.count and time.monotonic() < enough:
                time.sleep(0.1)
            return fewest + granted
        finally:
            others.close()


def describe(workers: int, place: Bundle) -> str:
    return f"{counted(workers, 'worker')} with {_amounts(place)}{' each' * (workers > 1)}"


@contextmanager
def _holding_room(resources: Resources, place: Bundle, deadline: float) -> Iterator[None]:
    """For the fewest workers that will do: all of it or none, so that two trainings can't block each other."""
    group = placement_group([dict(place)] * resources.fewest_workers)
    wanted = describe(resources.fewest_workers, place)
    try:
        if not group.wait(_SCHEDULING_SECONDS):
            _log.info(f"  waiting up to {resources.wait:g} s for room for {wanted}")
            while not group.wait(1):  # In short waits, which Ctrl-C can end.
                if time.monotonic() > deadline:
                    raise InfrastructureError(
                        f"After {resources.wait:g} s, the Ray cluster has no room for {wanted}. {_inventory()} "
                        "Add nodes, lower --workers or --min-workers, or raise --wait: the run will resume."
                    )
        yield
    finally:
        remove_placement_group(group)


def _inventory() -> str:
    nodes = counted(sum(node["Alive"] for node in ray.nodes()), "node")
    total, free = ({"CPU": 0, "GPU": 0} | there for there in (ray.cluster_resources(), ray.available_resources()))
    return f"It has {nodes} with {_amounts(total)}, of which {_amounts(free)} are free."


def _amounts(resources: Bundle) -> str:
    return " and ".join(counted(resources[name], name) for name in ("CPU", "GPU") if name in resources)


def _requestable(amount: float) -> float:
    """Ray takes whole numbers, or fractions below 1. Rounded up, they wouldn't all fit."""
    return math.floor(amount) if amount >= 1 else math.floor(amount * 1000) / 1000
