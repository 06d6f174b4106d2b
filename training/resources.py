"""What a training runs on. None of it is part of a run's identity, so a training may resume on other machines."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

import torch

from boxscribe.errors import InputError

Backend = Literal["nccl", "gloo"]


@dataclass(frozen=True)
class Resources:
    workers: int = 1
    gpus_per_worker: float | None = None
    """None is one where there are GPUs."""
    address: str | None = None
    """Of a Ray cluster to join. None starts a private one."""
    min_workers: int | None = None
    """Train with as few as these while the cluster has no room for all. None is `workers`."""
    accumulate: int = 1
    """The number of passes in which a worker takes its share of a batch."""
    wait: float = 600
    """Seconds to wait for room in the cluster, at the start and after each failure."""
    backend: Backend | None = None
    """None is NCCL where each worker has a whole GPU, and otherwise Gloo."""

    @property
    def fewest_workers(self) -> int:
        return self.min_workers or self.workers

    def check(self) -> None:
        if self.workers < 1:
            raise InputError(f"--workers {self.workers}: give 1 or more.")
        if self.min_workers is not None and not 1 <= self.min_workers <= self.workers:
            raise InputError(f"--min-workers {self.min_workers}: give from 1 to --workers, which is {self.workers}.")
        if self.accumulate < 1:
            raise InputError(f"--accumulate {self.accumulate}: give 1 or more.")
        if not 0 <= self.wait < math.inf:
            raise InputError(f"--wait {self.wait:g}: give a number of seconds, 0 or more.")
        if self.backend not in (None, *get_args(Backend)):
            raise InputError(f"--backend {self.backend}: give nccl or gloo.")
        if self.address and "://" in self.address:
            raise InputError(
                "--address takes no URL, as Ray Train must be started inside the cluster. "
                "Run this on one of its nodes, or through `ray job submit`, and give `auto` or the head's HOST:PORT."
            )
        self._check_gpus()

    def _check_gpus(self) -> None:
        gpus, option = self.gpus_per_worker, f"--gpus-per-worker {self.gpus_per_worker or 0:g}"
        if gpus is not None and not 0 <= gpus <= 1:
            raise InputError(f"{option}: give 0 to 1. For more GPUs, raise --workers.")
        if self.backend == "nccl":
            if gpus not in (None, 1):
                raise InputError(f"--backend nccl needs a whole GPU for each worker, not {option}. Use gloo.")
            gpus, option = 1, "--backend nccl"
        if not self.address and gpus and self.fewest_workers > torch.cuda.device_count() * int(1 / gpus):
            raise InputError(
                f"--workers {self.workers} with {option} needs more than the "
                f"{torch.cuda.device_count()} GPUs that PyTorch finds here. Ask for fewer, or give an --address."
            )
