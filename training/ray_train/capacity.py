"""Wait until the Ray cluster has the CPUs and GPUs for the training workers.

Capacity is requested with placement groups. So Ray's scheduler decides what fits, an autoscaler sees the demand, and
nothing stays reserved for a driver that was killed.
"""

import logging
import math
import socket
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import ray
from ray.util import get_placement_group, placement_group, placement_group_table, remove_placement_group
from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy

from boxscribe.errors import InfrastructureError
from boxscribe.messages import counted
from boxscribe.options import Resources
from boxscribe.training.engine.single_process import MAX_THREADS
from boxscribe.training.optim.gpus import gpu_problem, refuse_or_warn
from boxscribe.training.ray_train.cluster import is_private

_log = logging.getLogger(__name__)

Bundle = Mapping[str, float]
"""The resource bundle of one worker: amounts by Ray's resource names."""

_PROBE_SECONDS = 120
_SCHEDULING_SECONDS = 3
"""The time that Ray gets to schedule a placement group on free resources."""


@dataclass(frozen=True)
class PendingWorkers:
    """Pending placement groups for the workers that a training run lacks. Any process of the job can use them."""

    bundle: Bundle
    count: int
    name: str = field(default_factory=lambda: uuid.uuid4().hex)

    def open(self) -> None:
        for name in self._names():
            placement_group([dict(self.bundle)], name=name)

    def granted(self) -> int:
        return sum(placement_group_table(get_placement_group(name))["state"] == "CREATED" for name in self._names())

    def close(self) -> None:
        for name in self._names():
            with suppress(ValueError):  # It was never opened.
                remove_placement_group(get_placement_group(name))

    def _names(self) -> list[str]:
        return [f"{self.name}-{number}" for number in range(self.count)]


def worker_resources(resources: Resources, deadline: float) -> Bundle:
    """Split a private cluster's CPUs and GPUs among the workers, or else give one of each. Threads follow the CPUs.

    A worker with a GPU of a shared cluster gets that GPU's share of its node's CPUs, with which it loads batches.
    """
    cpus, gpus = 1.0, resources.wanted_gpus
    if is_private():
        total = ray.cluster_resources()
        cpus = min(total["CPU"] / resources.workers, MAX_THREADS)
        if gpus is None:
            gpus = 1 / math.ceil(resources.workers / total["GPU"]) if total.get("GPU") else 0
    elif gpus is None:
        if not ray.cluster_resources().get("GPU"):  # Its nodes may not have joined yet.
            with _reserve_minimum(resources, {"CPU": cpus}, deadline):
                pass
        gpus = min(ray.cluster_resources().get("GPU", 0), 1)
    if gpus and (problem := _gpu_problem(resources, _bundle(min(cpus, 1), gpus), deadline)):
        refuse_or_warn(problem, is_wanted=resources.wanted_gpus is not None)
        gpus = 0
    if gpus and not is_private():
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"] and node["Resources"].get("GPU")]
        cpus = min([MAX_THREADS, *(gpus * node["CPU"] / node["GPU"] for node in nodes if node.get("CPU"))])
    return _bundle(cpus, gpus)


def _bundle(cpus: float, gpus: float) -> Bundle:
    return {name: _requestable(amount) for name, amount in {"CPU": cpus, "GPU": gpus}.items() if amount}


def _gpu_problem(resources: Resources, bundle: Bundle, deadline: float) -> str | None:
    """Try the GPUs of the first workers, as Ray also counts those that PyTorch can't use."""
    probe = ray.remote(num_cpus=bundle["CPU"], num_gpus=bundle["GPU"])(_local_gpu_problem)
    with _reserve_minimum(resources, bundle, deadline) as group:
        places = (PlacementGroupSchedulingStrategy(group, index) for index in range(resources.fewest_workers))
        probes = [probe.options(scheduling_strategy=place).remote() for place in places]
        with suppress(ray.exceptions.RayError):  # A node that is lost now is left to the restart loop.
            return next(filter(None, ray.get(probes, timeout=_PROBE_SECONDS)), None)
    return None


def _local_gpu_problem() -> str | None:
    return (problem := gpu_problem()) and f"On {socket.gethostname()}, {problem}"


def wait_for_workers(resources: Resources, bundle: Bundle, deadline: float) -> int:
    """Wait until the minimum number of workers fits, and return how many can start."""
    fewest = resources.fewest_workers
    others = PendingWorkers(bundle, resources.workers - fewest)
    with _reserve_minimum(resources, bundle, deadline), closing(others):
        others.open()
        scheduled_by = time.monotonic() + _SCHEDULING_SECONDS
        while (granted := others.granted()) < others.count and time.monotonic() < scheduled_by:
            time.sleep(0.1)
        return fewest + granted


def describe_workers(workers: int, bundle: Bundle) -> str:
    return f"{counted(workers, 'worker')} with {_amounts(bundle)}{' each' * (workers > 1)}"


@contextmanager
def _reserve_minimum(resources: Resources, bundle: Bundle, deadline: float) -> Iterator[Any]:
    """Reserve the minimum number of workers in one placement group, so that two training runs can't deadlock."""
    group = placement_group([dict(bundle)] * resources.fewest_workers)
    wanted = describe_workers(resources.fewest_workers, bundle)
    try:
        if not group.wait(_SCHEDULING_SECONDS):
            _log.info(f"  waiting up to {resources.wait:g} s for capacity for {wanted}")
            while not group.wait(1):  # Ctrl-C can only interrupt between waits.
                if time.monotonic() > deadline:
                    raise InfrastructureError(
                        f"After {resources.wait:g} s, the Ray cluster has no capacity for {wanted}. {_inventory()} "
                        "Add nodes, lower --workers or --min-workers, or raise --wait: the run will resume."
                    )
        yield group
    finally:
        remove_placement_group(group)


def _inventory() -> str:
    nodes = counted(sum(node["Alive"] for node in ray.nodes()), "node")
    total, free = ({"CPU": 0, "GPU": 0} | found for found in (ray.cluster_resources(), ray.available_resources()))
    return f"It has {nodes} with {_amounts(total)}, of which {_amounts(free)} are free."


def _amounts(resources: Bundle) -> str:
    return " and ".join(counted(resources[name], name) for name in ("CPU", "GPU") if name in resources)


def _requestable(amount: float) -> float:
    """Round down to what Ray accepts: a whole number, or a fraction below 1. Rounded up, the workers wouldn't fit."""
    return math.floor(amount) if amount >= 1 else math.floor(amount * 1000) / 1000
