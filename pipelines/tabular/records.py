"""The records that every format is read into, and the hints that help to find them in a file."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

NAME_KEYS = ("name", "title", "article_title")


class Pairs(tuple[tuple[str, Any], ...]):
    """Keys with their values. Unlike in a dict, a key may repeat."""


@dataclass(frozen=True)
class Record:
    """One row of a file, and its place there for messages. The value is `Pairs`, unless JSON holds something else."""

    place: str
    value: Any
    is_from_cells: bool = False


Records = Callable[[], Iterator[Record]]
"""A function that reads a file's records from its start."""


@dataclass(frozen=True)
class Hints:
    """What a command knows of a file before it is read."""

    keys: Sequence[str] = ()
    """The columns that it looks for. A row that names one is the header, and a JSON object that has one is a record."""
    name_keys: Sequence[str] = NAME_KEYS
    """Keys that suggest a record or a header less surely, such as those that name its subject."""
    many: bool = False
    """Whether the file should hold many records, so that a lone JSON object is unlikely to be one."""
    ids: Collection[str] = ()
    """The ids that the records answer to, for a command that reads only `keys`. They may stand in for a header."""
    noun: str = "table"
    """What messages call a record of JSON."""


def abridged(names: Sequence[str], most: int = 6) -> str:
    """List the first few names for a message, and count the rest."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
