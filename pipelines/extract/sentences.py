"""Rule-based sentence splitting: find where a paragraph's first sentence ends."""

import html
import re
from collections.abc import Collection
from itertools import accumulate

import regex

from boxscribe import sentinels
from boxscribe.languages.name_patterns import any_of
from boxscribe.languages.pack import Pack
from boxscribe.schemas.tokenizer import fold
from boxscribe.schemas.writing_systems import DIRECTION_MARKS, FULL_STOPS, STOPLESS

_INVISIBLE = f"{sentinels.TEXTLESS}{sentinels.HOLES}{DIRECTION_MARKS}"
_SPACE = rf"(?:[\s{sentinels.BREAK}{sentinels.ITEM}]|&nbsp;|&#160;|&rlm;|&lrm;)"
_STOP = re.compile(
    rf"(?:(\.{{1,3}}|…)|[!?]+|([{FULL_STOPS}]+)|:(?:(?<=[ա-և]:)|(?<=[ա-և][{sentinels.TEXTLESS}»)]:)))"
    rf"(?:[{sentinels.TEXTLESS}\"”“’')\]）」』]|{_SPACE}»(?!\w)|»|«(?= ))*+"
)
_STOPLESS_START = re.compile(f"[{_INVISIBLE}]*[{STOPLESS}]")
# Unlike `re`, `regex` counts a combining mark as part of a word.
_NEXT_WORD = regex.compile(
    rf"((?:{_SPACE}|[{_INVISIBLE}])*+)(?:[\"“„«»‚‘'](?:{_SPACE}|[{_INVISIBLE}])*+)?([\w\p{{N}}]*+)([.’'-]?)"
)
_LAST_WORD = regex.compile(r'(?r)(?:[\w\p{N}.-]|(?<=[א-ת])["״](?=[א-ת]))*')
_UNIT = re.compile(r"\d\s[a-zа-я]$")
_DOTTED = regex.compile(r"(?:(?:\p{L}\p{M}*){1,2}\.-?)+(?:\p{L}\p{M}*){1,2}|\p{L}\p{M}*")
_ORDINAL = re.compile(r"\d{1,3}|[IVXL]+")
_OPENING, _CLOSING = "([«（「『【《〈", ")]»）」』】》〉"
_BRACKET = re.compile(f"[{re.escape(_OPENING + _CLOSING)}]")
_QUOTATION = re.compile(
    r"""(?<![^\s(\[:–—])
    (?: "(?=\S)[^"]{1,200}+(?<=\S)"
      | “[^“”]{1,200}+”
      | [„”][^„“”]{1,200}+[“”]
      | [»›](?=\w)[^»«›‹]{1,200}+(?<=\S)[«‹]
      | ‚[^‚‘]{1,80}+‘
      | (?P<single>['‘](?=[^\s\d])(?:[^'‘’]|(?<=\w)['‘’](?=\w)){1,80}+(?<=\S)['’](?!\w))
    )""",
    re.VERBOSE,
)
"""A short quotation. Its opening mark starts a word, unlike an apostrophe or the sign for inches."""
_NEW_SENTENCE = regex.compile(r"\.\s+\p{Lu}\S*\s+\p{Ll}.*\p{L}.$")
"""Between single marks, an unfinished sentence, which shows them to be apostrophes: 'Ali. He led the caliphs'."""
_QUOTE_WINDOW = 300
_CONTRACTION = re.compile("[B-DF-HJ-NP-TV-XZ][b-df-hj-np-tv-xz]{1,4}")
"""A word that has lost its vowels, such as Mgt."""
_STARTS = {sentinels.LINK_END: sentinels.LINK_START, sentinels.ITALIC: sentinels.ITALIC}
_LONGEST_ABBREVIATION = 4
_NEAR_NAME = 30
"""Within this many characters of the name in bold, a dot belongs to an honorific or to post-nominal letters."""


class _Context:
    """Features of the text around a full stop, or another mark that may end a sentence."""

    def __init__(self, paragraph: str, stop: re.Match[str]) -> None:
        following = _NEXT_WORD.match(paragraph, stop.end())
        assert following
        gap, self.next_word, self.after_next_word = following.groups()
        left = sentinels.strip_textless(paragraph[max(stop.start() - 40, 0) : stop.start()]).replace("&nbsp;", " ")
        self.last_word: str = _LAST_WORD.match(left)[0]
        self.is_last = stop.end() + len(gap) == len(paragraph)
        self.is_spaced = bool(sentinels.strip_textless(gap))
        self.is_after_unit = bool(_UNIT.search(left))
        self.is_after_link = paragraph.endswith(sentinels.LINK_END, 0, stop.start())
        self.is_after_name = _ends_marked_name(paragraph, stop.start())
        self.is_before_name = stop.end() < _NEAR_NAME and paragraph.find(sentinels.BOLD) >= stop.end()
        self.is_near_name = sentinels.BOLD in paragraph[max(stop.start() - _NEAR_NAME, 0) : stop.end()]


class SentenceSplitter:
    def __init__(self, pack: Pack) -> None:
        self._abbreviations = {word.rstrip(".") for word in pack.sentences.abbreviations}
        self._final_abbreviations = {word.rstrip(".") for word in pack.sentences.final_abbreviations}
        self._abbreviated_endings = tuple(word[1:] for word in self._final_abbreviations if word[:1] == "*" != word)
        self._ordinal_dot = pack.sentences.ordinal_dot
        self._openers = pack.stop_words | set(map(fold, pack.sentences.openers))
        self._before_opener = re.compile(rf"(?<=\S)(?=\s+[{_INVISIBLE}]*{any_of(pack.sentences.openers)})")

    def first(self, paragraph: str, subject: Collection[str]) -> str:
        """The first sentence of a rendered paragraph. `subject` holds the folded words of the page's title."""
        if _STOPLESS_START.match(paragraph):
            ends = (gap.start() for gap in self._before_opener.finditer(paragraph))
            return paragraph[: next((end for end in ends if not _is_enclosed(paragraph, end)), None)]
        for stop in _STOP.finditer(paragraph):
            if stop[2]:
                # No space need follow it, so trailing sentinels may be the next sentence's: 漫画家。[[東京都]]出身。
                if not _is_enclosed(paragraph, stop.end(2)):
                    return paragraph[: stop.end()].rstrip(sentinels.LINK_START + sentinels.BOLD + sentinels.ITALIC)
            elif self._is_boundary(paragraph, stop, subject) and not _is_enclosed(paragraph, stop.end()):
                return paragraph[: stop.end()]
        return paragraph

    def _is_boundary(self, paragraph: str, stop: re.Match[str], subject: Collection[str]) -> bool:
        context = _Context(paragraph, stop)
        if context.is_last:
            return True
        if not context.next_word or context.is_before_name or (stop[1] and context.last_word in self._abbreviations):
            return False
        capital, has_footnote = not _is_lower_case(context.next_word[0]), sentinels.NOTE in stop[0]
        plain_word = len(context.last_word) > _LONGEST_ABBREVIATION and context.last_word.islower()
        if not context.is_spaced:
            return (has_footnote and capital) or (plain_word and capital and self._opens_sentence(context))
        if capital and self._opens_sentence(context):
            return True
        names_subject = fold(context.next_word) in subject
        if not self._is_ambiguous(stop, context):
            return capital or names_subject or (plain_word and self._opens_sentence(context))
        is_part_of_name = len(context.last_word) < 2 or context.is_near_name
        return context.next_word[0].isupper() and (has_footnote or names_subject) and not is_part_of_name

    def _opens_sentence(self, context: _Context) -> bool:
        """Whether a word like He, The or Il follows, and not as an acronym, an initial or part of a compound."""
        word, tail = context.next_word, context.after_next_word
        is_ordinary = word[1:] == word[1:].lower() and tail not in (".", "-")
        return is_ordinary and not self._openers.isdisjoint([fold(word), fold(word + tail)])

    def _is_ambiguous(self, stop: re.Match[str], context: _Context) -> bool:
        """Whether this stop is as common inside a sentence as at its end."""
        word = context.last_word
        if (stop[1] != "." and stop[0][0] != ":") or ")" in stop[0] or word in self._final_abbreviations:
            return True
        if context.is_after_name and "." not in word:
            return False
        if not context.is_after_link and (word.endswith(self._abbreviated_endings) or _CONTRACTION.fullmatch(word)):
            return True
        is_initial = bool(_DOTTED.fullmatch(word)) and not context.is_after_unit
        return is_initial or (self._ordinal_dot and bool(_ORDINAL.fullmatch(word)))


def _ends_marked_name(paragraph: str, at: int) -> bool:
    """Whether a link or italics of several words, or a numeral, end here. An initial's or ordinal's dot is inside."""
    start = _STARTS.get(paragraph[at - 1 : at])
    name = paragraph[max(at - 200, 0) : at - 1].rpartition(start)[2] if start else ""
    return len(html.unescape(name).split()) > 1 or name in ("I", "V", "X", "L")


def _is_lower_case(letter: str) -> bool:
    """Whether a letter is lower case in a script with capitals. Georgian sentences start in lower case."""
    return letter.islower() and letter != letter.title()


def _is_enclosed(paragraph: str, at: int) -> bool:
    """Whether this position is inside a link, bold or italic text, a quotation, or a bracket that closes later."""
    before, after = paragraph[:at], paragraph[at:]
    if before.count(sentinels.LINK_START) > before.count(sentinels.LINK_END):
        return True
    if any(before.count(style) % 2 and after.count(style) % 2 for style in (sentinels.BOLD, sentinels.ITALIC)):
        return True
    left, right = sentinels.strip_textless(before[-_QUOTE_WINDOW:]), sentinels.strip_textless(after[:_QUOTE_WINDOW])
    around = (quoted for quoted in _QUOTATION.finditer(left + right) if quoted.start() < len(left) < quoted.end())
    if any(not _NEW_SENTENCE.search(quoted["single"] or "") for quoted in around):
        return True
    return sum(_depth_changes(before)) > 0 and any(depth < 0 for depth in accumulate(_depth_changes(after)))


def _depth_changes(text: str) -> list[int]:
    return [1 if bracket in _OPENING else -1 for bracket in _BRACKET.findall(text)]
