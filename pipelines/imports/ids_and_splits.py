"""The first pass over a source, which raises every error before anything is written, and assigns ids and splits."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from boxscribe.errors import InputError
from boxscribe.pipelines.imports.base import Importer, SourceRow, reference_id
from boxscribe.schemas.rows import Split, split_of

_HASH_DIGITS = 16


@dataclass(frozen=True, slots=True)
class Assigned:
    """A row's id and split. The references of one table share a `table_id`."""

    id: str
    table_id: str
    split: Split


@dataclass(frozen=True, slots=True)
class _Seen:
    """What the first pass keeps of a row. `key` is the source's id, or else a hash of the row."""

    key: str
    has_id: bool
    table_id: str | None
    split: Split | None
    table: bytes
    text: bytes


def assign_ids_and_splits(importer: Importer, resplit: bool) -> list[Assigned]:
    """Choose the ids and the split of each row that isn't rejected.

    The id is the source's own, with `#2` for a second reference, or a hash of the row, with `-2` for its second copy.
    """
    rows = list(_validated(importer, resplit))
    if not rows:
        raise InputError(
            f"{importer.source} has no row with both a text and a table. Check the files and the text's column."
        )
    ids = list(_distinct_ids(rows))
    table_ids = list(_table_ids(rows, ids, importer.finds_references))
    twins = [[row.table for row in rows], [row.text for row in rows]] if resplit else []
    keys = _smallest_keys([row.key for row in rows], [table_ids, *twins])
    return [
        Assigned(row_id, table_id, row.split or split_of(key))
        for row, row_id, table_id, key in zip(rows, ids, table_ids, keys, strict=True)
    ]


def _validated(importer: Importer, resplit: bool) -> Iterator[_Seen]:
    first_place: dict[bool, str] = {}
    first_with_id: dict[str, _Seen] = {}
    texts_with_id: set[tuple[str, bytes]] = set()
    for row in importer:
        if row.reject_reason:
            continue
        if row.id == "":
            raise InputError(f"{row.place} has no id. Give every row one, or import without ids.")
        table = "\n".join(f"{field.entity or ''}\t{field.key}\t{field.value}" for field in row.fields)
        key = row.id or _hash(f"{table}\n{row.text}").hex()[:_HASH_DIGITS]
        seen = _Seen(key, bool(row.id), row.table_id, row.split, _hash(table.lower()), _hash(row.text.lower()))
        seen = replace(seen, split=None) if resplit else seen
        if row.id:
            if (first := first_with_id.setdefault(row.id, seen)) is not seen:
                _require_reference(importer, row, seen, first, is_new_text=(row.id, seen.text) not in texts_with_id)
            texts_with_id.add((row.id, seen.text))
        first_place.setdefault(seen.split is not None, row.place)
        if len(first_place) > 1:
            raise InputError(
                f"{first_place[True]} is in a split, but {first_place[False]} is in none. Give every row one, by "
                "its file's name or a column 'split', or pass --resplit."
            )
        yield seen


def _require_reference(importer: Importer, row: SourceRow, seen: _Seen, first: _Seen, is_new_text: bool) -> None:
    """Refuse a repeated id, unless its row is another text for the same table in the same split."""
    remedy = "Make ids distinct, or import without them."
    if row.table_id is not None:
        remedy = "Give each entry once."
    elif seen.table != first.table:
        remedy = f"Rows with one id are references of one table, but their other values differ. {remedy}"
    elif seen.split != first.split:
        remedy = "Rows with one id are references of one table. Put them in one split, or pass --resplit."
    elif is_new_text:
        return
    earlier = next(other.place for other in importer if other.id == row.id)
    raise InputError(f"{row.place} repeats the id '{row.id}' of {earlier}. {remedy}")


def _distinct_ids(rows: Sequence[_Seen]) -> Iterator[str]:
    taken, copies = {row.key for row in rows}, Counter[str]()
    for row in rows:
        copies[row.key] += 1
        if not row.has_id:
            yield row.key if copies[row.key] == 1 else f"{row.key}-{copies[row.key]}"
            continue
        while copies[row.key] > 1 and reference_id(row.key, copies[row.key]) in taken:
            copies[row.key] += 1
        yield reference_id(row.key, copies[row.key])


def _table_ids(rows: Sequence[_Seen], ids: Sequence[str], by_content: bool) -> Iterator[str]:
    """The id of each row's table. Without ids, rows with equal values in one split share one, but for plain copies."""
    first_with: dict[tuple[bytes, Split | None], str] = {}
    for row, row_id in zip(rows, ids, strict=True):
        if row.has_id:
            yield row.table_id or row.key
        else:
            yield first_with.setdefault((row.table, row.split), row_id) if by_content and row_id == row.key else row_id


def _smallest_keys(keys: Sequence[str], links: Iterable[Sequence[object]]) -> list[str]:
    """Give each row the smallest key among the rows that share a value with it, directly or through other rows.

    A split follows from that key, so the order of the rows doesn't matter.
    """
    from scipy.sparse import coo_array, csgraph  # It is slow to import.

    twins = []
    for values in links:
        first_with: dict[object, int] = {}
        twins += [first_with.setdefault(value, number) for number, value in enumerate(values)]
    edges = (np.arange(len(twins)) % len(keys), twins)
    graph = coo_array((np.ones(len(twins)), edges), shape=(len(keys), len(keys)))
    groups = csgraph.connected_components(graph, directed=False)[1].tolist()
    smallest = dict(sorted(zip(groups, keys, strict=True), reverse=True))
    return [smallest[group] for group in groups]


def _hash(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()[:12]
