"""Check a training run's request for GPUs before Ray starts."""

import torch

from boxscribe.errors import InputError
from boxscribe.options import Resources


def check_gpus(resources: Resources) -> None:
    """Refuse a share of a GPU that no worker can have, or more GPUs than a private cluster would find here."""
    gpus, flag = resources.gpus_per_worker, f"--gpus-per-worker {resources.gpus_per_worker or 0:g}"
    if gpus is not None and not 0 <= gpus <= 1:
        raise InputError(f"{flag}: give 0 to 1. For more GPUs, raise --workers.")
    if resources.backend == "nccl":
        if gpus not in (None, 1):
            raise InputError(f"--backend nccl needs a whole GPU for each worker, not {flag}. Use gloo.")
        gpus, flag = 1, "--backend nccl"
    if not resources.address and gpus and resources.fewest_workers > torch.cuda.device_count() * int(1 / gpus):
        raise InputError(
            f"--workers {resources.workers} with {flag} needs more than the "
            f"{torch.cuda.device_count()} GPUs that PyTorch finds here. Ask for fewer, or give an --address."
        )
