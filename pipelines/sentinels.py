"""Marks that carry structure through rendering: one character each, from ranges that are first cleared of text."""

import re

ITEM = "\ufdd0"
"""Between the items of a list."""
BREAK = "\ufdd1"
"""A forced line break."""
LINK_START, LINK_END = "\ufdd2", "\ufdd3"
BOLD, ITALIC = "\ufdd4", "\ufdd5"
"""Each turns its style on or off."""
NOTE = "\ufdd6"
"""Where a reference or a footnote stood."""
GUESS = "\ufdd7"
"""Before what a guessed rule printed or dropped."""
AGE = "\ufdd8"
"""Follows the mark of a template that was dropped as an age."""
MUTE = "\ufdd9"
"""Where a pronunciation or an age stood. The words that introduce it go too."""

_FIRST_DROPPED, _FIRST_HOLE, _RANGE = 0xF0000, 0x100000, 0xFFFE
DROPPED = "\U000f0000-\U000ffffd"
HOLES = "\U00100000-\U0010fffd"
SILENT = f"{LINK_START}-{MUTE}{DROPPED}"
"""The marks that stand for no text, as the inside of a character class."""

ANY = re.compile(f"[{ITEM}-{MUTE}{DROPPED}{HOLES}]")
_SILENT = re.compile(f"[{SILENT}]")
_DROPPED, _HOLE = re.compile(f"[{DROPPED}]"), re.compile(f"[{HOLES}]")


def without_silent(text: str) -> str:
    return _SILENT.sub("", text)


def plain(text: str) -> str:
    return without_silent(text).strip()


class TemplateLog:
    """Gives each template that printed nothing a mark of its own, so that any piece of text can say what it lacks."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self.guesses = 0
        """How often a guessed rule has been applied."""

    def drop(self, name: str) -> str:
        return chr(_FIRST_DROPPED + self._number(name))

    def hole(self, name: str) -> str:
        return chr(_FIRST_HOLE + self._number(name))

    def dropped_in(self, text: str) -> set[str]:
        return self._names(_DROPPED.findall(text), _FIRST_DROPPED)

    def holes_in(self, text: str) -> set[str]:
        return self._names(_HOLE.findall(text), _FIRST_HOLE)

    def ages_outside_brackets(self, text: str) -> set[str]:
        """An age in brackets is an aside. Anywhere else, a sentence can't do without it."""
        text = text.replace("（", "(").replace("）", ")")
        ages = (age.start() for age in re.finditer(AGE, text))
        needed = [text[at - 1] for at in ages if text.count("(", 0, at) <= text.count(")", 0, at)]
        return self.dropped_in("".join(needed))

    def _number(self, name: str) -> int:
        return self._numbers.setdefault(name, len(self._numbers)) % _RANGE

    def _names(self, found: list[str], first: int) -> set[str]:
        names = list(self._numbers) if found else []
        return {names[ord(mark) - first] for mark in found}
