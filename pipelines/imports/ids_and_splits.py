"""The first pass over a source, which raises every error before anything is written, and assigns ids and splits."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from boxscribe.errors import InputError
from boxscribe.pipelines.imports.base import SourceRow
from boxscribe.schemas.rows import Split, split_of

_HASH_DIGITS = 16


def assign_ids_and_splits(rows: Iterable[SourceRow], source: object, resplit: bool) -> list[tuple[str, Split]]:
    """Choose the id and the split of each row that isn't rejected.

    The id is the source's own, or a hash of the row, with `-2` for its second copy.
    """
    split_rows = _new_splits if resplit else _given_splits
    copies: Counter[str] = Counter()
    assigned = []
    for shared_id, split in split_rows(_with_shared_ids(rows)):
        copies[shared_id] += 1
        assigned.append((shared_id if copies[shared_id] == 1 else f"{shared_id}-{copies[shared_id]}", split))
    if not assigned:
        raise InputError(f"{source} has no row with both a text and a table. Check the files and the text's column.")
    return assigned


def _with_shared_ids(rows: Iterable[SourceRow]) -> Iterator[tuple[SourceRow, str]]:
    seen = set()
    for row in rows:
        if row.reject_reason:
            continue
        if row.id == "":
            raise InputError(f"{row.place} has no id. Give every row one, or import without ids.")
        if row.id in seen:
            earlier = next(other.place for other in rows if other.id == row.id)
            raise InputError(
                f"{row.place} repeats the id '{row.id}' of {earlier}. Make ids distinct, or import without them."
            )
        if row.id:
            seen.add(row.id)
        yield row, row.id or _hash(f"{_table_text(row)}\n{row.text}").hex()[:_HASH_DIGITS]


def _given_splits(rows: Iterable[tuple[SourceRow, str]]) -> Iterator[tuple[str, Split]]:
    first_place: dict[bool, str] = {}
    for row, shared_id in rows:
        first_place.setdefault(row.split is not None, row.place)
        if len(first_place) > 1:
            raise InputError(
                f"{first_place[True]} is in a split, but {first_place[False]} is in none. Give every row one, by "
                "its file's name or a column 'split', or pass --resplit."
            )
        yield shared_id, row.split or split_of(shared_id)


def _new_splits(rows: Iterable[tuple[SourceRow, str]]) -> Iterator[tuple[str, Split]]:
    """Keep together the rows that share a table or a text, directly or through other rows.

    Each such group goes to the split of its smallest id, so the order of the rows doesn't matter.
    """
    from scipy.sparse import coo_array, csgraph  # It is slow to import.

    ids, twins, first_with = [], [], dict[bytes, int]()
    for number, (row, shared_id) in enumerate(rows):
        ids.append(shared_id)
        twins += [first_with.setdefault(_hash(text.lower())[:12], number) for text in (_table_text(row), row.text)]
    links = coo_array((np.ones(len(twins)), (np.arange(len(ids)).repeat(2), twins)), shape=(len(ids), len(ids)))
    groups = csgraph.connected_components(links, directed=False)[1].tolist()
    smallest_id = dict(sorted(zip(groups, ids, strict=True), reverse=True))
    return zip(ids, (split_of(smallest_id[group]) for group in groups), strict=True)


def _table_text(row: SourceRow) -> str:
    return "\n".join(f"{field.entity or ''}\t{field.key}\t{field.value}" for field in row.fields)


def _hash(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()
