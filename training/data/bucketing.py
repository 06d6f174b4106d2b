"""Bucket rows by the lengths of their sentences and tables, so that batches need little padding."""

import math

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Indices = NDArray[np.intp]

_POOL_BATCHES = 128
_LENGTH_CLASSES = 10


def bucketed(window: pa.Table, batch_size: int, random: np.random.Generator) -> list[Indices]:
    """Split a window into batches. Only the last batch may be short.

    A batch's position in the list gives its class of sentence length and its rank by table length, whatever the window.
    """
    sentence_N, table_N = _lengths(window)
    batches: list[Indices] = []
    for pool in _chunks(random.permutation(len(window)), _POOL_BATCHES * batch_size):
        by_sentence = pool[np.argsort(sentence_N[pool], kind="stable")]
        for group in _chunks(by_sentence, math.ceil(len(pool) / _LENGTH_CLASSES / batch_size) * batch_size):
            batches += _chunks(group[np.argsort(table_N[group], kind="stable")], batch_size)
    return batches


def _lengths(window: pa.Table) -> tuple[NDArray[np.int32], NDArray[np.intp]]:
    """The number of tokens in each row's sentence, and in its table."""
    fields = window["fields"]
    field_lengths = pc.list_value_length(pc.struct_field(pc.list_flatten(fields), "tokens")).to_numpy()
    table_N = np.bincount(pc.list_parent_indices(fields).to_numpy(), field_lengths, minlength=len(window))
    return pc.list_value_length(window["sentence_tokens"]).to_numpy(), table_N


def _chunks(indices: Indices, size: int) -> list[Indices]:
    return [indices[start : start + size] for start in range(0, len(indices), size)]
