"""Estimate the memory of a step of the `gpu` preset, and the bytes that it moves, without a GPU. Prints Markdown.

The tensors of a step in bfloat16 are counted on the CPU for two small batches, and their difference is scaled up.
"""

import argparse
import dataclasses
import itertools
import weakref
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from boxscribe.schemas.dataset import Dataset
from boxscribe.training.config import resolve_settings
from boxscribe.training.data.batch import Batch
from boxscribe.training.data.encoding import EncodedRow
from boxscribe.training.data.loader import LocalBatch
from boxscribe.training.models.base import Model
from boxscribe.training.optim.step import backpropagate

_ROWS = 3000
_SMALL_BATCH = 8


class Bytes(TorchDispatchMode):
    """Counts the peak of the tensors that operations make, and all that they read and write."""

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.peak = self.moved = 0
        self._live = weakref.WeakKeyDictionary[torch.UntypedStorage, int]()

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = op(*args, **(kwargs or {}))
        if not (op.is_view or op is torch.ops.aten._unsafe_view.default):
            read, written = ([one for one in tree_leaves(side) if torch.is_tensor(one)] for side in (args, result))
            self.moved += sum(min(one.nbytes, one.untyped_storage().nbytes()) for one in read + written)
            self._live.update((one.untyped_storage(), one.untyped_storage().nbytes()) for one in written)
            self.peak = max(self.peak, sum(self._live.values()))
        return result


def steps(model: Model, row: EncodedRow) -> int:
    return len(row.plan_T if model.task == "plan" else row.sentence_T)


def bytes_a_row(model: Model, rows: Sequence[EncodedRow], row: EncodedRow) -> tuple[float, float]:
    """What one more such row adds to the peak and to the bytes moved, in a batch as wide as the widest table."""
    counts = []
    widest = max((other for other in rows if steps(model, other) <= steps(model, row)), key=len)
    for size in (_SMALL_BATCH, 2 * _SMALL_BATCH):
        with Bytes() as count:
            backpropagate(model, LocalBatch(Batch.of([widest, *[row] * (size - 1)])), torch.device("cpu"), "bfloat16")
        model.zero_grad()
        counts.append(count)
    return (counts[1].peak - counts[0].peak) / _SMALL_BATCH, (counts[1].moved - counts[0].moved) / _SMALL_BATCH


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--models", nargs="+", default=["bifocal", "gsc"])
    arguments = parser.parse_args()

    sample = list(itertools.islice(Dataset.open(arguments.dataset).rows("train"), _ROWS))
    print("| Model | Weights | Peak, longest rows | Moved, median rows |\n|---|--:|--:|--:|")
    for name in arguments.models:
        settings = resolve_settings(name, "gpu")
        codec, limits = settings.fit_codec(sample), settings.vocabulary
        words, output = limits.sentence_words + limits.table_words, limits.sentence_words
        model = settings.make_model(dataclasses.replace(codec.sizes, keys=limits.keys, words=words, output_size=output))
        rows = sorted(codec.encode(sample), key=partial(steps, model))
        peak, moved = bytes_a_row(model, rows, rows[-1])[0], bytes_a_row(model, rows, rows[len(rows) // 2])[1]
        millions, scale = sum(map(torch.numel, model.parameters())) / 1e6, settings.optimization.batch_size / 1e9
        print(f"| `{name}` | {millions:.0f} million | {peak * scale:.0f} GB | {moved * scale:.0f} GB |", flush=True)


if __name__ == "__main__":
    main()
