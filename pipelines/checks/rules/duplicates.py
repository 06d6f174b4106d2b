"""Checks for duplicate rows across shards. None marks the first copy, so dropping the marked rows deduplicates."""

import numpy as np

from boxscribe.pipelines.checks.base import ERROR, ERROR_IF_COMMON, spanning_check
from boxscribe.pipelines.checks.batch import Mask
from boxscribe.pipelines.checks.row_hashes import BLANK, Keys
from boxscribe.schemas.ragged import Integers
from boxscribe.schemas.rows import SPLITS


@spanning_check(
    ERROR,
    meaning="A row has the id of an earlier row.",
    remedy="Make the dataset again from input in which each id stands once.",
)
def duplicate_id(keys: Keys) -> Mask:
    return is_repeat(keys["id"])


@spanning_check(
    ERROR_IF_COMMON,
    meaning="A row's sentence or whole table also stands in an earlier split (train, valid, test).",
    remedy="Drop these rows, or make new splits with `import --resplit`. Else scores reward what a model memorised.",
)
def split_leakage(keys: Keys) -> Mask:
    leaked = np.zeros(len(keys), np.bool_)
    for split in range(1, len(SPLITS)):
        here, earlier = keys["split"] == split, keys["split"] < split
        for content in keys["sentence"], keys["table"]:
            leaked[here] |= np.isin(content[here], content[earlier & (content != BLANK)])
    return leaked


def is_repeat(hashes: Integers) -> Mask:
    """Mark every occurrence of a hash but its first."""
    repeated = np.ones(len(hashes), np.bool_)
    repeated[np.unique(hashes, return_index=True)[1]] = False
    return repeated
