"""Checks for exact and near duplicates. None marks the first copy, so dropping the marked rows deduplicates."""

from collections.abc import Sequence

import numpy as np

from boxscribe.pipelines.audit.minhash import CONTENTS, Content, near_pairs
from boxscribe.pipelines.checks.base import WARNING, spanning_check
from boxscribe.pipelines.checks.batch import Mask
from boxscribe.pipelines.checks.row_hashes import BLANK, Keys, are_references
from boxscribe.pipelines.checks.rules.duplicates import split_leakage
from boxscribe.schemas.rows import SPLITS

_DROP = "Drop these rows, or they count twice in training and in scores."
_LOOK = "Compare a few with their twins. Drop them if they are copies, and keep them if they only follow a formula."


@spanning_check(WARNING, meaning="An earlier row of the same split has the same sentence.", remedy=_DROP)
def duplicate_sentence(keys: Keys) -> Mask:
    return _same(keys, "sentence")


@spanning_check(WARNING, meaning="An earlier row of the same split has the same table.", remedy=_DROP)
def duplicate_table(keys: Keys) -> Mask:
    return _same(keys, "table")


@spanning_check(WARNING, meaning="An earlier row of the same split has nearly the same sentence.", remedy=_LOOK)
def near_duplicate_sentence(keys: Keys) -> Mask:
    return _near(keys, ["sentence"], across_splits=False)


@spanning_check(WARNING, meaning="An earlier row of the same split has nearly the same table.", remedy=_LOOK)
def near_duplicate_table(keys: Keys) -> Mask:
    return _near(keys, ["table"], across_splits=False)


@spanning_check(WARNING, meaning="A row of an earlier split has nearly the same sentence or table.", remedy=_LOOK)
def near_split_leakage(keys: Keys) -> Mask:
    return _near(keys, CONTENTS, across_splits=True)


COMPARED: dict[str, Sequence[Content]] = {
    duplicate_sentence.name: ["sentence"],
    duplicate_table.name: ["table"],
    near_duplicate_sentence.name: ["sentence"],
    near_duplicate_table.name: ["table"],
    near_split_leakage.name: CONTENTS,
    split_leakage.name: CONTENTS,
}
"""For each check of duplicates, the parts of a row that it compares."""


def _same(keys: Keys, content: Content) -> Mask:
    repeated = np.zeros(len(keys), np.bool_)
    for split in range(len(SPLITS)):
        rows = np.flatnonzero((keys["split"] == split) & (keys[content] != BLANK))
        _, firsts, which = np.unique(keys[content][rows], return_index=True, return_inverse=True)
        first = rows[firsts[which]]
        repeated[rows] = (rows != first) & ~are_references(keys, rows, first)
    return repeated


def _near(keys: Keys, contents: Sequence[Content], across_splits: bool) -> Mask:
    near = np.zeros(len(keys), np.bool_)
    for content in contents:
        for later, earlier in near_pairs(keys, content):
            is_wanted = (keys["split"][later] != keys["split"][earlier]) == across_splits
            near[later[is_wanted & ~are_references(keys, later, earlier)]] = True
    return near
