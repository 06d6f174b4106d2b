"""Match the names of templates and fields, with `*` as a wildcard."""

import re
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from typing import Generic, TypeVar

T = TypeVar("T")


def normalise(name: str) -> str:
    """Collapse whitespace and read `_` as a space, as MediaWiki does."""
    return " ".join(name.replace("_", " ").split())


class NameIndex(Generic[T]):
    """A lookup from names and patterns to values. Exact names come before patterns, each in the order given.

    It ignores case: MediaWiki does so only for the first letter, but wikis have redirects for the other spellings.
    """

    def __init__(self, entries: Iterable[tuple[str, T]], exceptions: "NameIndex[None] | None" = None) -> None:
        self._exceptions = exceptions
        self._exact: dict[str, list[T]] = {}
        self._patterns: list[tuple[re.Pattern[str], T]] = []
        for name, value in entries:
            name = normalise(name).lower()
            if "*" in name and name != "*":
                self._patterns.append((re.compile("(.*?)".join(map(re.escape, name.split("*"))), re.I), value))
            else:
                self._exact.setdefault(name, []).append(value)
        self.find = lru_cache(maxsize=1 << 14)(self._find)

    def _find(self, name: str) -> tuple[tuple[T, str], ...]:
        """Each value whose name matches, with the text that the first `*` matched, or else the whole name."""
        name = normalise(name)
        found = [(value, name) for value in self._exact.get(name.lower(), ())]
        found += [(value, match[1]) for pattern, value in self._patterns if (match := pattern.fullmatch(name))]
        return () if found and self._exceptions and name in self._exceptions else tuple(found)

    def __contains__(self, name: str) -> bool:
        return bool(self.find(name))


def name_set(names: Iterable[str]) -> NameIndex[None]:
    """The names that match any of these, except those that match one that starts with `!`."""
    names = list(names)
    exceptions = NameIndex((name[1:], None) for name in names if name.startswith("!"))
    return NameIndex(((name, None) for name in names if not name.startswith("!")), exceptions)


def is_position(key: str) -> bool:
    """Whether an argument's name is a position."""
    return key.isdecimal() and len(key) < 7


@cache
def argument_test(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    """A test for arguments' names. Besides wildcards, `*` alone is every name, and `4+` every position from 4 on."""
    names = name_set("**" if pattern == "*" else pattern for pattern in patterns)
    starts = [int(pattern[:-1]) for pattern in patterns if pattern.endswith("+") and is_position(pattern[:-1])]
    return lambda key: key in names or (is_position(key) and any(int(key) >= start for start in starts))


def any_of(words: Iterable[str]) -> str:
    """A regex that matches any of these words, with `_` accepted for a space. With no words, it never matches."""
    longest_first = sorted(words, key=lambda word: (-len(word), word))
    return "(?:" + ("|".join(re.escape(word).replace(r"\ ", "[ _]") for word in longest_first) or "(?!)") + ")"
