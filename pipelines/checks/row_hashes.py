"""Hashes of each row's id, sentence and table: all that the checks across shards hold in memory."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from boxscribe.pipelines.checks.batch import RowBatch
from boxscribe.pipelines.checks.hashing import hash_texts
from boxscribe.schemas.rows import SPLITS

KEY = np.dtype([("split", np.int8), ("id", np.uint64), ("sentence", np.uint64), ("table", np.uint64)])
"""The split's index in `SPLITS`, and 64-bit hashes. Among a million rows, the odds of one collision are 3e-8."""

BLANK = 0
"""The hash of content that is never compared: an empty text, or a table of fewer than two fields."""

Keys = NDArray[np.void]


def keys_of(batch: RowBatch) -> Keys:
    fields = batch.fields
    cells = pc.binary_join_element_wise(fields.field("key"), fields.field("value"), "\t", null_handling="replace")
    tables = pa.ListArray.from_arrays(np.append(fields.start_L, len(cells)), cells)
    keys = np.empty(len(batch.rows), KEY)
    keys["split"] = SPLITS.index(batch.split)
    keys["id"] = hash_texts(batch.rows["id"])
    keys["sentence"] = hash_texts(pc.utf8_lower(batch.sentences))
    keys["table"] = np.where(fields.length_L > 1, hash_texts(pc.utf8_lower(pc.binary_join(tables, "\n"))), BLANK)
    return keys
