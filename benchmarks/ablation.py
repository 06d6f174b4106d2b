"""Measure what each CPU fast path gains, by switching it off. Prints Markdown.

A gain is the share of a training step's time that the path saves while all the others are on: the median over the
batches, with its 95% confidence interval.
"""

import gc
import itertools
import random
from collections.abc import Collection
from functools import partial
from typing import Annotated, Any
from unittest.mock import patch

import numpy as np
import torch
import typer
from torch import nn

from benchmarks.training_speed import make_loop, seconds, train
from boxscribe.schemas.dataset import Dataset
from boxscribe.training.data.loader import LocalBatch, Worker
from boxscribe.training.engine.loop import Loop
from boxscribe.training.models.cpu import FAST_PATHS, onednn
from boxscribe.training.models.layers.attention import AdditiveAttention, WeightedSum
from boxscribe.training.models.layers.output import OutputLayer
from boxscribe.training.models.layers.rnn import SegmentRnn

# For each path, the layers that it replaces, or the module that it lives in.
PATHS: dict[str, set[Any]] = {
    "Output layer in one buffer": {OutputLayer},
    "oneDNN products": {onednn},
    "Encoder GRU": {SegmentRnn},
    "Deferred gradients": {nn.GRUCell, WeightedSum},
    "tanh by the sigmoid": {AdditiveAttention},
    "All": {*FAST_PATHS, onednn},
}


def main(
    dataset: str,
    model: Annotated[
        list[str] | None, typer.Option(help="May be repeated.", show_default="seq2seq, bifocal, ncp")
    ] = None,
    batches: Annotated[int, typer.Option(min=2)] = 60,
) -> None:
    torch.set_num_threads(1)
    data, models = Dataset.open(dataset), model or ["seq2seq", "bifocal", "ncp"]
    columns = [gains(make_loop(data, name), batches) for name in models]
    print(f"| Path | {' | '.join(f'`{name}`' for name in models)} |\n|---|{'--:|' * len(models)}")
    for path in PATHS:
        print(f"| {path} | {' | '.join(column.get(path, '') for column in columns)} |")


def gains(loop: Loop, batches: int) -> dict[str, str]:
    """Time the model without each path that it uses. The variants take turns at each batch, in a random order."""
    used: set[Any] = {type(layer) for layer in loop.model.modules()}
    if OutputLayer in used:
        used.add(onednn)
    variants = {"": set(), **{path: parts for path, parts in PATHS.items() if parts & used}}
    epochs = itertools.chain.from_iterable(loop.stream.epoch(epoch, Worker()) for epoch in itertools.count())
    taken: dict[str, list[float]] = {path: [] for path in variants}
    gc.freeze()  # A full collection would take as long as a step.
    for local_batch in itertools.islice(epochs, batches):
        train(loop, local_batch)  # Warms up: oneDNN builds a kernel for each new shape.
        for path in random.sample(list(variants), len(variants)):
            taken[path].append(seconds_without(variants[path], loop, local_batch))
    with_all = np.array(taken.pop(""))
    return {path: median_with_interval(1 - with_all / without) for path, without in taken.items()}


def seconds_without(parts: Collection[Any], loop: Loop, local_batch: LocalBatch) -> float:
    others = {layer: path for layer, path in FAST_PATHS.items() if layer not in parts}
    with (
        patch.dict(FAST_PATHS, others, clear=True),
        patch.object(onednn, "ENABLED", onednn.ENABLED and onednn not in parts),
    ):
        return seconds(partial(train, loop, local_batch))


def median_with_interval(shares: np.ndarray) -> str:
    resampled = np.median(np.random.default_rng(0).choice(shares, (1000, len(shares))), axis=1)
    return f"{np.median(shares):.1%} ± {196 * resampled.std():.1f}"


if __name__ == "__main__":
    typer.run(main)
