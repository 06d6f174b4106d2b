"""Infobox types as a user names them: whole or by a pattern, such as `football*`, and in any case."""

from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase

from boxscribe.errors import InputError
from boxscribe.messages import suggest

_SUGGESTED_TYPES = 40


def matches(infobox: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(infobox.lower(), pattern.lower()) for pattern in patterns)


def require_matches(option: str, patterns: Sequence[str], types: Counter[str]) -> None:
    """A misspelt pattern would silently match nothing."""
    for pattern in patterns:
        if not any(matches(name, [pattern]) for name in types):
            commonest = (name for name, _ in types.most_common(_SUGGESTED_TYPES))
            raise InputError(f"{option} {pattern}: no row has this type. {suggest(pattern, commonest)}")
