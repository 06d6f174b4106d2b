"""The first pass over a source: it meets every error before anything is written, and settles ids and splits."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator

from boxscribe.errors import InputError
from boxscribe.pipelines.imports.base import Entry
from boxscribe.schemas.rows import Split, split_of

_HASH_DIGITS = 16


class Ids:
    """Gives entries their ids, in order: the source's own, or a hash of the row, with `-2` for its second copy."""

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()

    def take(self, entry: Entry) -> tuple[str, int]:
        """The id that all copies of the row share, and which copy this is."""
        shared = entry.id or _hash(f"{_table_text(entry)}\n{entry.text}").hex()[:_HASH_DIGITS]
        self._seen[shared] += 1
        return shared, self._seen[shared]


def choose_splits(entries: Iterable[Entry], source: object, resplit: bool) -> list[Split]:
    """The split of each entry that makes a row."""
    splits: list[Split] = []
    twins = _Twins()
    first_place: dict[bool, str] = {}
    for entry, shared_id in _identified(entries):
        first_place.setdefault(entry.split is not None, entry.place)
        if resplit:
            twins.add(shared_id, _table_text(entry), entry.text)
        elif len(first_place) > 1:
            raise InputError(
                f"{first_place[True]} is in a split, but {first_place[False]} is in none. Give every row one, by "
                "its file's name or a column 'split', or pass --resplit."
            )
        splits.append(entry.split if entry.split and not resplit else split_of(shared_id))
    if not splits:
        raise InputError(f"{source} has no row with both a text and a table. Check the files and the text's column.")
    return [splits[twins.leader(row)] for row in range(len(splits))] if resplit else splits


def _identified(entries: Iterable[Entry]) -> Iterator[tuple[Entry, str]]:
    ids = Ids()
    for entry in entries:
        if entry.lack:
            continue
        if entry.id == "":
            raise InputError(f"{entry.place} has no id. Give every row one, or import without ids.")
        shared, copy = ids.take(entry)
        if entry.id and copy > 1:
            earlier = next(other.place for other in entries if other.id == entry.id)
            raise InputError(
                f"{entry.place} repeats the id '{entry.id}' of {earlier}. Make ids distinct, or import without them."
            )
        yield entry, shared


class _Twins:
    """Rows that share a table or a text, directly or through other rows: a union-find over their numbers.

    The row with the smallest id leads each group, so the order of the rows doesn't matter.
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
            twin = self._first_with.setdefault(_hash(content.lower())[:12], row)
            smaller, larger = sorted((self.leader(twin), self.leader(row)), key=self._ids.__getitem__)
            self._parents[larger] = smaller

    def leader(self, row: int) -> int:
        while self._parents[row] != row:
            self._parents[row] = self._parents[self._parents[row]]
            row = self._parents[row]
        return row


def _table_text(entry: Entry) -> str:
    return "\n".join(f"{field.entity or ''}\t{field.key}\t{field.value}" for field in entry.fields)


def _hash(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()
