"""What differs between a CPU and a GPU: the precision, and how batches get there."""

from collections.abc import Iterable, Iterator
from typing import Literal

import torch
from torch import Tensor

from boxscribe.training.data.loader import LocalBatch

Precision = Literal["auto", "float32", "bfloat16"]


def autocast(device: torch.device, precision: Precision) -> torch.autocast:
    """Choose the precision: `auto` is bfloat16 on a GPU that supports it. Weights and gradients stay in float32."""
    native = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    enabled = precision == "bfloat16" or (precision == "auto" and native)
    return torch.autocast(device.type, torch.bfloat16, enabled)


def prefetch(local_batches: Iterable[LocalBatch], device: torch.device) -> Iterator[LocalBatch]:
    """Copy batches from pinned memory on a stream of their own.

    No step waits for the GPU, so the host runs ahead of it, and a batch is copied while the step before it computes.
    """
    if device.type != "cuda":
        yield from local_batches
        return
    computing, copying = torch.accelerator.current_stream(device), torch.Stream(device)

    def upload(tensor: Tensor) -> Tensor:
        uploaded = tensor.pin_memory().to(device, non_blocking=True)
        uploaded.record_stream(computing)  # Or the next copy could take its memory while a step still reads it.
        return uploaded

    for local_batch in local_batches:
        with copying:
            uploaded = local_batch.map(upload)
        computing.wait_stream(copying)
        yield uploaded
