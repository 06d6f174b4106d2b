"""Where a paragraph's first sentence ends."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import regex

from boxscribe.pipelines import sentinels as marks
from boxscribe.pipelines.languages.name_patterns import any_of
from boxscribe.pipelines.languages.pack import Pack
from boxscribe.schemas.tokenizer import fold
from boxscribe.schemas.writing_systems import DIRECTION_MARKS, FULL_STOPS, STOPLESS

_QUIET = f"{marks.SILENT}{marks.HOLES}{DIRECTION_MARKS}"
_SPACE = rf"(?:[\s{marks.BREAK}{marks.ITEM}]|&nbsp;|&#160;|&rlm;|&lrm;)"
_STOP = re.compile(
    rf"(?:(\.{{1,3}}|…)|[!?]+|([{FULL_STOPS}]+)|:(?:(?<=[ա-և]:)|(?<=[ա-և][{marks.SILENT}»)]:)))"
    rf"(?:[{marks.SILENT}\"”“’')\]）」』]|{_SPACE}»|»)*+"
)
_STOPLESS_START = re.compile(f"[{_QUIET}]*[{STOPLESS}]")
# Only for `regex` is a combining mark part of a word.
_NEXT_WORD = regex.compile(
    rf"((?:{_SPACE}|[{_QUIET}])*+)(?:[\"“„«‘'](?:{_SPACE}|[{_QUIET}])*+)?([\w\p{{N}}]*+)([.’'-]?)"
)
_LAST_WORD = regex.compile(r'(?r)(?:[\w\p{N}.-]|(?<=[א-ת])["״](?=[א-ת]))*')
_UNIT = re.compile(r"\d\s[a-zа-я]$")
_DOTTED = regex.compile(r"(?:(?:\p{L}\p{M}*){1,2}\.-?)+(?:\p{L}\p{M}*){1,2}|\p{L}\p{M}*")
_ORDINAL = re.compile(r"\d{1,3}|[IVXL]+")
_OPENING, _CLOSING = "([«（「『【《〈", ")]»）」』】》〉"
_BRACKET = re.compile(f"[{re.escape(_OPENING + _CLOSING)}]")
_LONGEST_ABBREVIATION = 4
_NEAR = 30
"""So few characters before or after the name in bold, a stop belongs to a title or to letters of honour."""


class SentenceSplitter:
    def __init__(self, pack: Pack) -> None:
        self._abbreviations = {word.rstrip(".") for word in pack.sentences.abbreviations}
        self._final_abbreviations = {word.rstrip(".") for word in pack.sentences.final_abbreviations}
        self._ordinal_dot = pack.sentences.ordinal_dot
        self._openers = pack.stop_words | set(map(fold, pack.sentences.openers))
        self._before_opener = re.compile(rf"(?<=\S)(?=\s+[{_QUIET}]*{any_of(pack.sentences.openers)})")

    def first(self, paragraph: str, subject: Collection[str]) -> str:
        """`paragraph` is rendered text with marks, and `subject` holds the folded words of the page's title."""
        if _STOPLESS_START.match(paragraph):
            ends = (gap.start() for gap in self._before_opener.finditer(paragraph))
            return paragraph[: next((end for end in ends if not _is_enclosed(paragraph, end)), None)]
        for stop in _STOP.finditer(paragraph):
            if stop[2]:
                # No space need follow it, so the marks after it may be the next sentence's: 漫画家。[[東京都]]出身。
                if not _is_enclosed(paragraph, stop.end(2)):
                    return paragraph[: stop.end()].rstrip(marks.LINK_START + marks.BOLD + marks.ITALIC)
            elif self._ends(paragraph, stop, subject) and not _is_enclosed(paragraph, stop.end()):
                return paragraph[: stop.end()]
        return paragraph

    def _ends(self, paragraph: str, stop: re.Match[str], subject: Collection[str]) -> bool:
        place = _Place.at(paragraph, stop)
        if place.is_last:
            return True
        if not place.next_word or place.is_before_name or (stop[1] and place.last_word in self._abbreviations):
            return False
        capital, noted = not _is_small(place.next_word[0]), marks.NOTE in stop[0]
        plain_word = len(place.last_word) > _LONGEST_ABBREVIATION and place.last_word.islower()
        if not place.is_spaced:
            return (noted and capital) or (plain_word and capital and self._opens(place))
        if capital and self._opens(place):
            return True
        names_subject = fold(place.next_word) in subject
        if not self._is_doubtful(stop, place):
            return capital or names_subject or (plain_word and self._opens(place))
        is_initial = len(place.last_word) < 2
        return place.next_word[0].isupper() and (noted or names_subject) and not (is_initial or place.is_near_name)

    def _opens(self, place: "_Place") -> bool:
        """He, The, Il: the surest sign of a new sentence, unless it is an acronym, an initial or part of a compound."""
        word, tail = place.next_word, place.after_next_word
        is_ordinary = word[1:] == word[1:].lower() and tail not in (".", "-")
        return is_ordinary and not self._openers.isdisjoint([fold(word), fold(word + tail)])

    def _is_doubtful(self, stop: re.Match[str], place: "_Place") -> bool:
        """Whether this stop is as common inside a sentence as at its end."""
        return (
            (stop[1] != "." and stop[0][0] != ":")
            or ")" in stop[0]
            or place.last_word in self._final_abbreviations
            or bool(_DOTTED.fullmatch(place.last_word) and not place.is_after_unit)
            or (self._ordinal_dot and bool(_ORDINAL.fullmatch(place.last_word)))
        )


@dataclass(frozen=True)
class _Place:
    """What stands around a full stop, or a mark like it."""

    last_word: str
    next_word: str
    after_next_word: str
    is_last: bool
    is_spaced: bool
    is_after_unit: bool
    is_before_name: bool
    is_near_name: bool

    @classmethod
    def at(cls, paragraph: str, stop: re.Match[str]) -> "_Place":
        following = _NEXT_WORD.match(paragraph, stop.end())
        assert following
        gap, word, tail = following.groups()
        left = marks.without_silent(paragraph[max(stop.start() - 40, 0) : stop.start()]).replace("&nbsp;", " ")
        return cls(
            last_word=_LAST_WORD.match(left)[0],
            next_word=word,
            after_next_word=tail,
            is_last=stop.end() + len(gap) == len(paragraph),
            is_spaced=bool(marks.without_silent(gap)),
            is_after_unit=bool(_UNIT.search(left)),
            is_before_name=stop.end() < _NEAR and paragraph.find(marks.BOLD) >= stop.end(),
            is_near_name=marks.BOLD in paragraph[max(stop.start() - _NEAR, 0) : stop.end()],
        )


def _is_small(letter: str) -> bool:
    """Georgian letters count as lower case, but no sentence starts with another kind."""
    return letter.islower() and letter != letter.title()


def _is_enclosed(paragraph: str, at: int) -> bool:
    """Whether this place is inside a link, a name in bold or italics, or a bracket that closes later."""
    before, after = paragraph[:at], paragraph[at:]
    if before.count(marks.LINK_START) > before.count(marks.LINK_END):
        return True
    if any(before.count(style) % 2 and after.count(style) % 2 for style in (marks.BOLD, marks.ITALIC)):
        return True
    if sum(1 if bracket in _OPENING else -1 for bracket in _BRACKET.findall(before)) <= 0:
        return False
    depth = 0
    for bracket in _BRACKET.findall(after):
        depth += 1 if bracket in _OPENING else -1
        if depth < 0:
            return True
    return False
