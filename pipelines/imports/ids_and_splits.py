"""The first pass over a source, which raises every error before anything is written, and assigns ids and splits."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from boxscribe.errors import InputError
from boxscribe.pipelines.imports.base import Importer, SourceRow, reference_id
from boxscribe.pipelines.tabular.records import abridged
from boxscribe.schemas.rows import TITLE_KEY, Split, split_of

_HASH_DIGITS = 16


@dataclass(frozen=True, slots=True)
class Assigned:
    """A row's id and split. The references of one table share a `table_id`."""

    id: str
    table_id: str
    split: Split


@dataclass(frozen=True, slots=True)
class _Digest:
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
    own_keys = [row.key for row in rows]
    keys = _smallest_keys(own_keys, [own_keys, table_ids, *twins])
    return [
        Assigned(row_id, table_id, row.split or split_of(key))
        for row, row_id, table_id, key in zip(rows, ids, table_ids, keys, strict=True)
    ]


def _validated(importer: Importer, resplit: bool) -> Iterator[_Digest]:
    first_place: dict[bool, str] = {}
    first_with_id: dict[str, _Digest] = {}
    texts_with_id: set[tuple[str, bytes]] = set()
    for row in importer:
        if row.reject_reason:
            continue
        if row.id == "":
            raise InputError(f"{row.place} has no id. Give every row one, or import without ids.")
        table = "\n".join(f"{field.entity or ''}\t{field.key}\t{field.value}" for field in row.fields)
        key = row.id or _hash(f"{table}\n{row.text}").hex()[:_HASH_DIGITS]
        digest = _Digest(key, bool(row.id), row.table_id, row.split, _hash(table.lower()), _hash(row.text.lower()))
        digest = replace(digest, split=None) if resplit else digest
        if row.id:
            if (first := first_with_id.setdefault(row.id, digest)) is not digest:
                _require_reference(importer, row, digest, first, is_new_text=(row.id, digest.text) not in texts_with_id)
            texts_with_id.add((row.id, digest.text))
        first_place.setdefault(digest.split is not None, row.place)
        if len(first_place) > 1:
            raise InputError(
                f"{first_place[True]} is in a split, but {first_place[False]} is in none. Give every row one, by "
                "its file's name or a column 'split', or pass --resplit."
            )
        yield digest


def _require_reference(importer: Importer, row: SourceRow, digest: _Digest, first: _Digest, is_new_text: bool) -> None:
    """Refuse a repeated id, unless its row is another text for the same table in the same split."""
    if row.table_id is None and is_new_text and (digest.table, digest.split) == (first.table, first.split):
        return
    earlier = next(other for other in importer if other.id == row.id and not other.reject_reason)
    if row.table_id is not None:
        remedy = "Give each entry once."
    elif digest.table != first.table:
        remedy = (
            f"Rows with one id are references of one table, but these differ in {_differing_keys(earlier, row)}. "
            "If they are one table, make that equal or remove it. If not, make their ids distinct."
        )
    elif digest.split != first.split:
        remedy = "Rows with one id are references of one table. Put them in one split, or pass --resplit."
    else:
        remedy = "It also repeats a text of that id. Remove the copy, or make the ids distinct."
    raise InputError(f"{row.place} repeats the id '{row.id}' of {earlier.place}. {remedy}")


def _differing_keys(first: SourceRow, second: SourceRow) -> str:
    ours, theirs = ({(field.key, field.value.lower()) for field in row.fields} for row in (first, second))
    return abridged(sorted({f"'{key}'" for key, _ in ours ^ theirs if key != TITLE_KEY})) or "the order of their fields"


def _distinct_ids(rows: Sequence[_Digest]) -> Iterator[str]:
    taken, copies = {row.key for row in rows}, Counter[str]()
    for row in rows:
        copies[row.key] += 1
        if not row.has_id:
            yield row.key if copies[row.key] == 1 else f"{row.key}-{copies[row.key]}"
            continue
        while copies[row.key] > 1 and reference_id(row.key, copies[row.key]) in taken:
            copies[row.key] += 1
        yield reference_id(row.key, copies[row.key])


def _table_ids(rows: Sequence[_Digest], ids: Sequence[str], by_content: bool) -> Iterator[str]:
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
