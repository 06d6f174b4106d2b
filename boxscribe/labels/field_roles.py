"""Look up a field's role in a pack's `[labels.fields]`."""

import re
from collections.abc import Callable
from functools import lru_cache

from boxscribe.languages.label_section import Labels, Role
from boxscribe.languages.name_patterns import name_set, normalise
from boxscribe.schemas.rows import TITLE_KEY
from boxscribe.schemas.tokenizer import fold

_NOT_IN_KEY = re.compile(r"\(s\)|[\d-]")


def key_pattern(key: str) -> str:
    """A field's key as `[labels.fields]` has it: `term_start2` is "term start"."""
    return normalise(_NOT_IN_KEY.sub(" ", key))


def role_finder(labels: Labels) -> Callable[[str], Role | None]:
    """A function from a field's key to its role: the one that names it exactly, or else the first that fits."""
    patterns = {role: name_set(map(fold, names)) for role, names in labels.fields.items()}
    exact = {fold(normalise(name)): role for role, names in labels.fields.items() for name in names}

    @lru_cache(maxsize=1 << 14)
    def role_of(key: str) -> Role | None:
        if key == TITLE_KEY:
            return "name"
        name = fold(key_pattern(key))
        return exact.get(name) or next((role for role, names in patterns.items() if name in names), None)

    return role_of
