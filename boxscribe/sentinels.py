"""Sentinels: single characters that carry a text's structure through rendering.

They are Unicode noncharacters and private-use code points, which preprocessing first removes from the input.
"""

import re

ITEM = "\ufdd0"
"""Separates the items of a list."""
BREAK = "\ufdd1"
"""A forced line break."""
LINK_START, LINK_END = "\ufdd2", "\ufdd3"
BOLD, ITALIC = "\ufdd4", "\ufdd5"
"""Each toggles its style."""
NOTE = "\ufdd6"
"""Replaces a reference or a footnote."""
GUESS = "\ufdd7"
"""Precedes whatever a rule printed or dropped, if the rule is guessed or left an argument unused."""
AGE = "\ufdd8"
"""Follows the sentinel of a template that was dropped as an age."""
OMITTED = "\ufdd9"
"""Replaces a pronunciation or an age. Postprocessing also removes the words that introduce it."""

_FIRST_DROPPED, _FIRST_HOLE, _RANGE = 0xF0000, 0x100000, 0xFFFE
_MAX_NAME = 40
DROPPED = "\U000f0000-\U000ffffd"
HOLES = "\U00100000-\U0010fffd"
TEXTLESS = f"{LINK_START}-{OMITTED}{DROPPED}"
"""The sentinels that stand for no text, as the body of a regex character class."""

ANY = re.compile(f"[{ITEM}-{OMITTED}{DROPPED}{HOLES}]")
_TEXTLESS = re.compile(f"[{TEXTLESS}]")
_DROPPED, _HOLE = re.compile(f"[{DROPPED}]"), re.compile(f"[{HOLES}]")
_GUESSED = re.compile(f"{GUESS}[{DROPPED}]?")


def strip_textless(text: str) -> str:
    return _TEXTLESS.sub("", text)


def plain(text: str) -> str:
    return strip_textless(text).strip()


def as_written(wikitext: str) -> str:
    """Wikitext on one line and without sentinels, for a report."""
    return " ".join(ANY.sub("", wikitext).split())


def guesses_in(text: str) -> list[str]:
    """Each GUESS in the text, with the sentinel that says what was dropped there."""
    return _GUESSED.findall(text) if GUESS in text else []


def has_hole(text: str) -> bool:
    return bool(_HOLE.search(text))


def logged_name(name: str) -> str:
    """The name under which a template is counted. That of a parser function leaves out its first argument."""
    return name.lower().partition(":")[0]


class TemplateLog:
    """Gives each template that printed nothing its own sentinel, so that any text tells which templates it lacks.

    A template is either dropped on purpose by a rule, or leaves a hole because nothing could render it. An
    argument that a rule left unused counts as dropped, under the name `template|argument`.
    """

    def __init__(self) -> None:
        self._ids: dict[str, int] = {}

    def drop(self, name: str) -> str:
        return chr(_FIRST_DROPPED + self._id(name))

    def unused(self, name: str, argument: str) -> str:
        return GUESS + self.drop(f"{name}|{as_written(argument)[:_MAX_NAME]}")

    def hole(self, name: str) -> str:
        return chr(_FIRST_HOLE + self._id(name))

    def dropped_in(self, text: str) -> frozenset[str]:
        return self._names(_DROPPED.findall(text), _FIRST_DROPPED)

    def holes_in(self, text: str) -> frozenset[str]:
        return self._names(_HOLE.findall(text), _FIRST_HOLE)

    def ages_outside_brackets(self, text: str) -> frozenset[str]:
        """The age templates dropped outside parentheses, where they are part of the sentence and not an aside."""
        text = text.replace("（", "(").replace("）", ")")
        ages = (age.start() for age in re.finditer(AGE, text))
        needed = [text[at - 1] for at in ages if text.count("(", 0, at) <= text.count(")", 0, at)]
        return self.dropped_in("".join(needed))

    def _id(self, name: str) -> int:
        return self._ids.setdefault(name, len(self._ids)) % _RANGE

    def _names(self, found: list[str], first: int) -> frozenset[str]:
        names = list(self._ids) if found else []
        return frozenset(names[ord(sentinel) - first] for sentinel in found)
