"""Names of templates and fields, and sets of them with `*` as a wildcard."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Generic, TypeVar

T = TypeVar("T")


def normalise(name: str) -> str:
    """MediaWiki reads `_` as a space. It ignores the first letter's case, and redirects make up for the rest."""
    return " ".join(name.replace("_", " ").split())


class NameIndex(Generic[T]):
    """Values by name, whatever the case. Plain names come before patterns, and each in the order given."""

    def __init__(self, entries: Iterable[tuple[str, T]]) -> None:
        self._plain: dict[str, list[T]] = {}
        self._patterns: list[tuple[re.Pattern[str], T]] = []
        for name, value in entries:
            name = normalise(name).lower()
            if "*" in name and name != "*":
                self._patterns.append((re.compile("(.*?)".join(map(re.escape, name.split("*"))), re.I), value))
            else:
                self._plain.setdefault(name, []).append(value)
        self.find = lru_cache(maxsize=1 << 14)(self._find)

    def _find(self, name: str) -> tuple[tuple[T, str], ...]:
        """Each value whose name fits, with the text that the first `*` stands for, or else the whole name."""
        name = normalise(name)
        found = [(value, name) for value in self._plain.get(name.lower(), ())]
        found += [(value, fit[1]) for pattern, value in self._patterns if (fit := pattern.fullmatch(name))]
        return tuple(found)

    def __contains__(self, name: str) -> bool:
        return bool(self.find(name))


def name_set(names: Iterable[str]) -> NameIndex[None]:
    return NameIndex((name, None) for name in names)


def any_of(words: Iterable[str]) -> str:
    """A regular expression for any of these words, in which a space also stands for `_`. With none, it never fits."""
    longest_first = sorted(words, key=lambda word: (-len(word), word))
    return "(?:" + ("|".join(re.escape(word).replace(r"\ ", "[ _]") for word in longest_first) or "(?!)") + ")"
