"""The order in which a recurrent encoder reads a batch, worked out on the host so that no step waits for a GPU."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from boxscribe.training.data.codec import Tensors


@dataclass(frozen=True)
class Packing(Tensors):
    """Rows split into segments. Step t reads token t of every segment that has one, the longest segment first."""

    token_2N: Tensor
    """Indices into the flattened rows, step after step, for the forward and the backward direction."""
    last_2N: Tensor
    """Where in that order each segment ends, and the segment's own index into the flattened `shape`."""
    step_sizes: tuple[int, ...]
    shape: tuple[int, int]
    """The number of rows, and of segments in a row."""

    @classmethod
    def of(cls, length_BM: Tensor, width: int) -> Self:
        """Pack a batch in which row b has segments of `length_BM[b]` tokens, and is padded to `width`."""
        lengths = length_BM.numpy()
        rows, segments = lengths.shape
        starts = lengths.cumsum(1) - lengths + width * np.arange(rows)[:, None]
        order = np.argsort(-lengths.ravel(), kind="stable")[: np.count_nonzero(lengths)]
        start, length = starts.ravel()[order], lengths.ravel()[order]
        step, segment = np.nonzero(np.arange(length[0])[:, None] < length)
        sizes = np.bincount(step)
        tokens = start[segment] + np.stack([step, length[segment] - 1 - step])
        last = np.stack([(sizes.cumsum() - sizes)[length - 1] + np.arange(len(order)), order])
        return cls(torch.from_numpy(tokens), torch.from_numpy(last), tuple(sizes.tolist()), (rows, segments))
