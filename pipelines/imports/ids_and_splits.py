"""The first pass over a source, which raises every error before anything is written, and assigns ids and splits."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator

from boxscribe.errors import InputError
from boxscribe.pipelines.imports.base import SourceRow
from boxscribe.schemas.rows import Split, split_of

_HASH_DIGITS = 16


class Ids:
    """Assigns ids to rows, in order: the source's own, or a hash of the row, with `-2` for its second copy."""

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()

    def take(self, row: SourceRow) -> tuple[str, int]:
        """Return the id that all copies of the row share, and which copy this is."""
        shared = row.id or _hash(f"{_table_text(row)}\n{row.text}").hex()[:_HASH_DIGITS]
        self._seen[shared] += 1
        return shared, self._seen[shared]


def choose_splits(rows: Iterable[SourceRow], source: object, resplit: bool) -> list[Split]:
    """Choose the split of each row that isn't rejected."""
    splits: list[Split] = []
    duplicates = _DuplicateGroups()
    first_place: dict[bool, str] = {}
    for row, shared_id in _identified(rows):
        first_place.setdefault(row.split is not None, row.place)
        if resplit:
            duplicates.add(shared_id, _table_text(row), row.text)
        elif len(first_place) > 1:
            raise InputError(
                f"{first_place[True]} is in a split, but {first_place[False]} is in none. Give every row one, by "
                "its file's name or a column 'split', or pass --resplit."
            )
        splits.append(row.split if row.split and not resplit else split_of(shared_id))
    if not splits:
        raise InputError(f"{source} has no row with both a text and a table. Check the files and the text's column.")
    return [splits[duplicates.root(row)] for row in range(len(splits))] if resplit else splits


def _identified(rows: Iterable[SourceRow]) -> Iterator[tuple[SourceRow, str]]:
    ids = Ids()
    for row in rows:
        if row.reject_reason:
            continue
        if row.id == "":
            raise InputError(f"{row.place} has no id. Give every row one, or import without ids.")
        shared, copy = ids.take(row)
        if row.id and copy > 1:
            earlier = next(other.place for other in rows if other.id == row.id)
            raise InputError(
                f"{row.place} repeats the id '{row.id}' of {earlier}. Make ids distinct, or import without them."
            )
        yield row, shared


class _DuplicateGroups:
    """Groups of rows that share a table or a text, directly or through other rows: a union-find over their numbers.

    The row with the smallest id is the root of each group, so the order of the rows doesn't matter.
    """

    def __init__(self) -> None:
        self._ids: list[str] = []
        self._parents: list[int] = []
        self._first_with: dict[bytes, int] = {}

    def add(self, row_id: str, *contents: str) -> None:
        row = len(self._parents)
        self._ids.append(row_id)
        self._parents.append(row)
        for content in contents:
            other = self._first_with.setdefault(_hash(content.lower())[:12], row)
            smaller, larger = sorted((self.root(other), self.root(row)), key=self._ids.__getitem__)
            self._parents[larger] = smaller

    def root(self, row: int) -> int:
        while self._parents[row] != row:
            self._parents[row] = self._parents[self._parents[row]]
            row = self._parents[row]
        return row


def _table_text(row: SourceRow) -> str:
    return "\n".join(f"{field.entity or ''}\t{field.key}\t{field.value}" for field in row.fields)


def _hash(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()
