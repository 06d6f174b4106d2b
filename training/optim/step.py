"""One step of training, the same on one worker and on many."""

import math
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Literal, cast

import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from boxscribe.training.bounds import Count, Natural, NonNegative, Positive
from boxscribe.training.data.codec import Tensors
from boxscribe.training.data.loader import LocalBatch
from boxscribe.training.models.base import Loss, Model
from boxscribe.training.models.cpu import fast_paths
from boxscribe.training.optim.devices import Precision, autocast


@dataclass(frozen=True)
class Optimization:
    epochs: Count = 20
    step_budget: Natural = 0
    """Training ends with the epoch that reaches this many steps, which bounds a preset's time. 0 sets no limit."""
    patience: Count = 5
    validation_rows: Natural = 0
    """The size of the sample of each dataset's validation split on which an epoch is scored. 0 takes all."""
    batch_size: Count = 32
    """Rows in a step, over all workers."""
    learning_rate: Positive = 1e-3
    schedule: Literal["constant", "cosine"] = "constant"
    weight_decay: NonNegative = 0.0
    max_gradient_norm: Positive = 5.0
    checkpoint_steps: Count = 2000
    seed: Natural = 0
    precision: Precision = "auto"
    compile: bool = False


_WARMUP_FRACTION = 0.03


def learning_rate(config: Optimization, step: int, steps: int) -> float:
    """Return the learning rate. It depends on the step alone, so that a checkpoint needs no scheduler state."""
    if config.schedule == "constant":
        return config.learning_rate
    warmup = min(1.0, (step + 1) / (_WARMUP_FRACTION * steps))
    return config.learning_rate * warmup * (1 + math.cos(math.pi * step / steps)) / 2


def make_optimizer(model: nn.Module, config: Optimization) -> torch.optim.Optimizer:
    groups = [
        {"params": [weight for weight in model.parameters() if weight.ndim > 1], "weight_decay": config.weight_decay},
        {"params": [weight for weight in model.parameters() if weight.ndim <= 1], "weight_decay": 0.0},
    ]
    return torch.optim.AdamW(groups, config.learning_rate, fused=True)


def backpropagate(
    model: nn.Module, local_batch: LocalBatch, device: torch.device, precision: Precision = "auto"
) -> Tensor:
    """Take the gradient of the global batch's loss per token. Returns its summed loss and its number of tokens."""
    parallel = model if isinstance(model, DistributedDataParallel) else None
    sums_2 = torch.zeros(2, device=device)

    def forward(batch: Tensors) -> Tensor:
        with autocast(device, precision), fast_paths(cast(Model, parallel.module if parallel else model)):
            loss: Loss = model(batch.to(device))
        sums_2.add_(torch.stack([loss.total.detach(), loss.tokens.float()]), alpha=local_batch.weight)
        return loss.total

    with parallel.no_sync() if parallel else nullcontext():
        for batch in local_batch.earlier:
            torch.autograd.backward(forward(batch))
    total = forward(local_batch.batch)
    if parallel:
        dist.all_reduce(sums_2)
    # DDP averages the workers' gradients, and we want their sum.
    workers, tokens = dist.get_world_size() if parallel else 1, sums_2[1]
    if local_batch.earlier:  # Their gradients were taken before the tokens were counted.
        torch._foreach_mul_([weight.grad for weight in model.parameters() if weight.grad is not None], workers / tokens)
    torch.autograd.backward(local_batch.weight * workers * total / tokens)
    return sums_2


def update(model: nn.Module, optimizer: torch.optim.Optimizer, rate: float, max_gradient_norm: float) -> None:
    nn.utils.clip_grad_norm_(model.parameters(), max_gradient_norm, foreach=True)
    for group in optimizer.param_groups:
        group["lr"] = rate
    optimizer.step()
    optimizer.zero_grad()
