"""Join the rendered pieces of wikitext, and keep apart the names that only a picture or a box separates on the page."""

import re
from collections.abc import Iterable

import regex

from boxscribe import sentinels

_SILENT = f"[{sentinels.TEXTLESS}{sentinels.HOLES}]*"
_TEXTLESS = re.compile(_SILENT)
_WORD_END = regex.compile(rf"(?r)(?:\p{{L}}{{2}}\p{{Ll}}|\p{{Lu}}{{2}}|\p{{Lu}}\d\d?|\)){_SILENT}")
_NAME_START = regex.compile(rf"{_SILENT}\p{{Lu}}[\p{{L}}\d]")


def join_apart(pieces: Iterable[str], separator: str) -> str:
    """Join pieces of text, with `separator` where one ends a word and the next starts a name.

    `{{Namibie}}{{Botswana}}` gives two names, as a flag stands before each. `XX{{e}}` and `Mc{{sc|Bain}}` give one.
    """
    joined: list[str] = []
    last = ""
    for piece in pieces:
        if last and _NAME_START.match(piece) and _WORD_END.match(last):
            joined.append(separator)
        joined.append(piece)
        # A piece without text, such as a dropped flag, leaves the word before it as the last.
        if not _TEXTLESS.fullmatch(piece):
            last = piece
    return "".join(joined)
