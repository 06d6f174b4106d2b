"""Hashes of each row's id, sentence and table: all that the checks across shards hold in memory."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from boxscribe.pipelines.checks.batch import Mask, RowBatch
from boxscribe.pipelines.checks.hashing import hash_texts
from boxscribe.schemas.ragged import Integers
from boxscribe.schemas.rows import SPLITS

KEY = np.dtype([("split", np.int8), *((name, np.uint64) for name in ("id", "table_id", "sentence", "table"))])
"""The split's index in `SPLITS`, and 64-bit hashes. Among a million rows, the odds of one collision are 3e-8."""

BLANK = 0
"""The hash of content that is never compared: an empty text, a table of one field, or no `table_id`."""

Keys = NDArray[np.void]


def keys_of(batch: RowBatch) -> Keys:
    fields = batch.fields
    cells = pc.binary_join_element_wise(fields.field("key"), fields.field("value"), "\t", null_handling="replace")
    tables = pa.ListArray.from_arrays(np.append(fields.start_L, len(cells)), cells)
    keys = np.empty(len(batch.rows), KEY)
    keys["split"] = SPLITS.index(batch.split)
    keys["id"] = hash_texts(batch.rows["id"])
    keys["table_id"] = hash_texts(batch.rows["table_id"]) if "table_id" in batch.rows.schema.names else BLANK
    keys["sentence"] = hash_texts(pc.utf8_lower(batch.sentences))
    keys["table"] = np.where(fields.length_L > 1, hash_texts(pc.utf8_lower(pc.binary_join(tables, "\n"))), BLANK)
    return keys


def are_references(keys: Keys, these: Integers, those: Integers) -> Mask:
    """Mark the pairs of rows that are references of one table, and so are no duplicates of each other."""
    table_ids = keys["table_id"]
    return np.asarray((table_ids[these] == table_ids[those]) & (table_ids[these] != BLANK))
