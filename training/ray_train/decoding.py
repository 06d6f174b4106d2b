"""Run decoding tasks on the GPUs or CPUs of a Ray cluster, with the resources of the training workers."""

import itertools
import logging
import time
from collections.abc import Iterable, Iterator
from typing import Any

import ray

from boxscribe.errors import BoxscribeError, InfrastructureError
from boxscribe.options import Device, Resources
from boxscribe.training.inference.tasks import Result, Task
from boxscribe.training.ray_train import capacity
from boxscribe.training.ray_train.head_watch import is_head_lost

_log = logging.getLogger(__name__)

_POLL_SECONDS = 1
_STALLED_SECONDS = 1800
"""After so long without a result, beyond `wait`, the workers are given up. A task takes a few minutes at most."""


class _Worker:
    """An actor, which keeps its GPU and its loaded model from one item to the next."""

    def __init__(self, task: Task[Any, Any], device: Device) -> None:
        self._task, self._device = task, device

    def run(self, item: Any) -> Any:
        return self._task(item, self._device)


def map_on_workers(task: Task[Any, Result], items: Iterable[Any], resources: Resources) -> Iterator[Result]:
    """Yield the results as they come. The item of a worker that is lost goes to another, while there is one."""
    deadline = time.monotonic() + resources.wait
    bundle = capacity.worker_resources(resources, deadline)
    count, waiting = capacity.wait_for_workers(resources, bundle, deadline), iter(items)
    first = list(itertools.islice(waiting, count))
    actor = ray.remote(num_cpus=bundle["CPU"], num_gpus=bundle.get("GPU", 0))(_Worker)
    workers = [actor.remote(task, "cuda" if "GPU" in bundle else "cpu") for _ in first]
    try:
        yield from _results(list(workers), itertools.chain(first, waiting), resources.wait + _STALLED_SECONDS)
    finally:
        for worker in () if is_head_lost() else workers:
            ray.kill(worker)


def _results(idle: list[Any], waiting: Iterator[Any], patience: float) -> Iterator[Any]:
    running: dict[Any, tuple[Any, Any]] = {}
    last = time.monotonic()
    while True:
        for item in itertools.islice(waiting, len(idle)):
            worker = idle.pop()
            running[worker.run.remote(item)] = worker, item
        if not running:
            return
        if not (done := ray.wait(list(running), timeout=_POLL_SECONDS)[0]):
            if time.monotonic() - last > patience:
                raise InfrastructureError(
                    f"No worker has decoded anything for {patience:g} s. The same command resumes."
                )
            continue
        (worker, item), last = running.pop(done[0]), time.monotonic()
        try:
            result = ray.get(done[0])
        except ray.exceptions.RayError as error:
            if isinstance(cause := getattr(error, "cause", None), BoxscribeError):
                raise cause from None
            if not (isinstance(error, ray.exceptions.RayActorError) and (idle or running)):
                raise InfrastructureError(f"A worker failed to decode: {error}\nThe same command resumes.") from error
            _log.warning("  a decoding worker was lost, and the others go on")
            waiting = itertools.chain([item], waiting)
        else:
            idle.append(worker)
            yield result
