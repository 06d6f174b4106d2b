"""What is learnt from a dump, each with its evidence."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Entry:
    """A name, word or pattern for one of the pack's lists."""

    value: str
    evidence: str


def values(entries: Iterable[Entry]) -> list[str]:
    return [entry.value for entry in entries]


def share(items: Collection[T], holds: Callable[[T], object]) -> float:
    return sum(bool(holds(item)) for item in items) / len(items) if items else 0.0
