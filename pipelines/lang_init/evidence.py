"""Values learned from a dump, and the counting that provides their evidence."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Learned:
    """A name, word or pattern for the pack. Its evidence becomes its comment."""

    value: str
    evidence: str


def values(entries: Iterable[Learned]) -> list[str]:
    return [entry.value for entry in entries]


def fraction(items: Collection[T], predicate: Callable[[T], object]) -> float:
    return sum(bool(predicate(item)) for item in items) / len(items) if items else 0.0


def pages_by_name(names_per_page: Iterable[Iterable[str]]) -> dict[str, set[int]]:
    """An inverted index from each name to the numbers of its pages, the most frequent name first."""
    pages: dict[str, set[int]] = defaultdict(set)
    for page, names in enumerate(names_per_page):
        for name in names:
            pages[name].add(page)
    return dict(sorted(pages.items(), key=lambda item: (-len(item[1]), item[0])))
