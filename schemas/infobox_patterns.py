"""Match infobox types against a user's names or glob patterns, such as `football*`, ignoring case."""

from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase

from boxscribe.errors import InputError
from boxscribe.messages import suggest

_SUGGESTED_TYPES = 40


def matches(infobox: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(infobox.lower(), pattern.lower()) for pattern in patterns)


def require_matches(option: str, patterns: Sequence[str], types: Counter[str]) -> None:
    """Refuse a pattern that matches no type, as a misspelt one would otherwise go unnoticed."""
    for pattern in patterns:
        if not any(matches(name, [pattern]) for name in types):
            commonest = (name for name, _ in types.most_common(_SUGGESTED_TYPES))
            raise InputError(f"{option} {pattern}: no row has this type. {suggest(pattern, commonest)}")
