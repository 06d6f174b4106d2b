"""Run decoding tasks on the GPUs or CPUs of a Ray cluster, with the resources of the training workers."""

import itertools
import time
import uuid
from collections.abc import Iterable, Iterator
from typing import Any

import ray
from ray import cloudpickle

from boxscribe.errors import BoxscribeError, InfrastructureError
from boxscribe.options import Device, Resources
from boxscribe.training.inference.tasks import Result, Task
from boxscribe.training.ray_train import capacity

_POLL_SECONDS = 1
_STALLED_SECONDS = 1800
"""After so long without a result, beyond `wait`, the workers are given up. A task takes a few minutes at most."""

_tasks: dict[str, Task[Any, Any]] = {}
"""In a worker's process, the task that it last ran, which keeps its model loaded."""


def map_on_workers(task: Task[Any, Result], items: Iterable[Any], resources: Resources) -> Iterator[Result]:
    """Yield the results as they come. Ray runs a task again elsewhere if its worker or node is lost."""
    deadline = time.monotonic() + resources.wait
    bundle = capacity.worker_resources(resources, deadline)
    capacity.wait_for_workers(resources, bundle, deadline)
    # By default, a process that has used a GPU ends with its task.
    remote = ray.remote(num_cpus=bundle["CPU"], num_gpus=bundle.get("GPU", 0), max_calls=0)(_run)
    shared = uuid.uuid4().hex, ray.put(cloudpickle.dumps(task)), "cuda" if "GPU" in bundle else "cpu"
    waiting = (remote.remote(*shared, item) for item in items)
    running, last = list(itertools.islice(waiting, resources.workers)), time.monotonic()
    while running:
        done, running = ray.wait(running, timeout=_POLL_SECONDS)
        running += itertools.islice(waiting, len(done))
        yield from map(_result, done)
        last = time.monotonic() if done else last
        if (seconds := time.monotonic() - last) > resources.wait + _STALLED_SECONDS:
            raise InfrastructureError(f"No worker has decoded anything for {seconds:.0f} s. The same command resumes.")


def _run(name: str, pickled: bytes, device: Device, item: Any) -> Any:
    if name not in _tasks:
        _tasks.clear()
        _tasks[name] = cloudpickle.loads(pickled)
    return _tasks[name](item, device)


def _result(reference: Any) -> Any:
    try:
        return ray.get(reference)
    except ray.exceptions.RayError as error:
        if isinstance(cause := getattr(error, "cause", None), BoxscribeError):
            raise cause from None
        raise InfrastructureError(f"A worker failed to decode: {error}\nThe same command resumes.") from error
