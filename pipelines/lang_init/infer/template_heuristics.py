"""Heuristics that guess what a template prints, from its arguments and the context of its calls.

Each heuristic sees all the calls of one template. None invents a word, except from CLDR: a template that seems to print
words of its own gets no rule, as a rejected page does less harm than a wrong sentence.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from html.entities import html5

import regex
from babel import Locale
from babel.core import get_global

from boxscribe import sentinels
from boxscribe.languages.pack import Pack
from boxscribe.pipelines.lang_init.articles import PICTURE, bare_text, first_year
from boxscribe.pipelines.lang_init.evidence import fraction
from boxscribe.pipelines.lang_init.infer.words import WordStats
from boxscribe.pipelines.lang_init.template_calls import Call
from boxscribe.pipelines.wikitext.rules.filters import Filters

LANGUAGE_CODES = frozenset([*Locale("en").languages, *get_global("language_aliases")])

_MAJORITY = 0.7
_MANY_TEXTS = 15
_ORDERS = ("dmy", "ymd", "mdy")
_PHONETIC = regex.compile(r"[\p{Block=IPA_Extensions}ˈˌː]")
_SYLLABLE = regex.compile(r"\p{Latin}{1,7}")
_AUDIO_FILE = re.compile(r"\.(?:og[ga]|wav|mp3|flac)$", re.I)
_NUMBER = re.compile(r"[-−+]?\d[\d .,]*")
_SIZE = re.compile(r"\d*x?\d+ ?px")
_YEAR = re.compile(r"-?\d{1,4}")
_WORDS = regex.compile(r"\p{L}.*\p{L}.*\p{L}|[\p{Han}\p{Hangul}]", regex.S)
_AFTER_CLAUSE = regex.compile(rf"(?:[\p{{Terminal_Punctuation}}{sentinels.NOTE}])$")
_ATTACHED = regex.compile(r"[[\p{L}\p{N}\p{Pe}]--[\p{Line_Break=ID}\p{Line_Break=CJ}\p{Line_Break=SA}]]$", regex.V1)
"""Matches text that ends in a word, except in scripts without spaces, where every call touches the word before it."""
_BEFORE_CLAUSE = regex.compile(rf"$|[\p{{Terminal_Punctuation}}\p{{Pe}}<{sentinels.NOTE}]")
_QUOTES = re.compile(r"''+|\]\]")
_SUFFIX = re.compile(r"\d([^\W\d]{1,3})\b")
_NUMBER_AND_SUFFIX = re.compile(r"\d+[^\W\d]{1,3}\b")
_DATE_SLOT = re.compile(r"\{(day|month|year)")
_DATE_BEFORE = re.compile(rf"\d\]*[\s{sentinels.NOTE}]*$")
_DATE_AFTER = re.compile(r"[^(){}]{0,16}\d")


@dataclass(frozen=True)
class Usage:
    """The calls of one template, or of a family such as `lang-*`."""

    name: str
    in_prose: Sequence[Call]
    in_values: Sequence[Call]

    @cached_property
    def calls(self) -> list[Call]:
        return [*self.in_prose, *self.in_values]

    def mostly(self, predicate: Callable[[Call], object], threshold: float = _MAJORITY) -> bool:
        return fraction(self.calls, predicate) >= threshold


@dataclass(frozen=True)
class Guess:
    """The key and value of a rule, and why a template gets it."""

    key: str
    value: str | int | tuple[str, ...]
    reason: str


PRONUNCIATION = Guess("drop", "pronunciation", "Pronunciations: phonetic letters, or a sound file")
NOTICE = Guess("drop", "notice", "Notices: nearly always on a line of their own, above the text")
_AGE = Guess("drop", "age", "Ages: a date whose year has just been given")
_FOOTNOTE = Guess("drop", "footnote", "Footnotes: attached to the end of a clause, as references are")
IMAGE = Guess("drop", "image", "Flags and icons: sized in pixels, or just before a link in a value")
_OWN_NAME = Guess("format", "{@}< {1}>", "The name itself is text: a link elsewhere, or a figure and its ending")
_DASH = Guess("literal", " – ", "No arguments, and between two dates")
_BULLET = Guess("literal", " · ", "Bullets between the items of a list")
_POST_NOMINALS = Guess("join", " ", "Abbreviations in capitals, such as honours after a name")
_SPLIT_DATE = Guess("format", "{1} {2}", "A day and its month, and then the year")
_LIST = Guess("list", 1, "Lists: a whole value, with bullets or with any number of arguments")
_MEASURE = Guess("format", "{1:number?}< {2}>", "A number, and perhaps its unit")
_COUNTRY = Guess("format", "{1:country?}", "A country, by its name or code")
_FIRST = Guess("format", "{1}", "Wrappers: text as the first argument")
_SECOND = Guess("format", "{2}", "Wrappers: a language's code or a sound file, and then text")
_LABEL = Guess("format", "{2|1}", "Links to another wiki: a title, a label, and a language's code")
_FOREIGN = Guess("format", ("{*:language}: {1}", "{1}", "{*:language}"), "A language's code in the name, and text")


class RuleGuesser:
    def __init__(self, pack: Pack, words: WordStats) -> None:
        self._filters = Filters(pack)
        self._dates, self._date_format, self._linked = self._filters.date_finder, pack.dates.format, words.linked
        self._languages = {name.lower() for name in pack.locale.languages.values()}
        self._suffixes = {suffix for paragraph in words.paragraphs for suffix in _SUFFIX.findall(paragraph)}

    def guess(self, usage: Usage) -> Guess | None:
        heuristics: list[Callable[[Usage], Guess | None]]
        if usage.mostly(lambda call: not call.filled) or _NUMBER_AND_SUFFIX.match(usage.name):
            heuristics = [_html_entity, _footnote, _dash, _image, self._own_name]
        else:
            heuristics = [self._date, _pronunciation, _foreign, self._suffix, _footnote, _image]
            heuristics += [] if self._is_named_like_a_link(usage) else [_list, _measure, self._wrapper]
        return next(filter(None, (heuristic(usage) for heuristic in heuristics)), None)

    def _is_named_like_a_link(self, usage: Usage) -> bool:
        """Whether its name is also a link, such as a profession. It may then print that word, and not its arguments."""
        is_linked = self._linked[usage.name] > 0 and self._languages.isdisjoint(usage.name.split())
        is_varied = len({call.first for call in usage.calls}) >= max(_MANY_TEXTS, len(usage.calls) / 2)
        return is_linked and not is_varied

    def _date(self, usage: Usage) -> Guess | None:
        fits = {order: sum(self._is_date(call, order) for call in usage.calls) for order in _ORDERS}
        order = max(fits, key=fits.__getitem__)
        if usage.mostly(self._is_split_date):
            return _SPLIT_DATE
        if not fits[order] or not usage.mostly(lambda call: self._is_date(call, order) or self._is_part_of_date(call)):
            return None
        if usage.mostly(lambda call: (year := first_year("|".join(call.positional))) and str(year) in call.before):
            return _AGE
        if _footnote(usage):
            return _FOOTNOTE  # A "citation needed" tag, with its date.
        if usage.mostly(lambda call: _has_later_date(call, order)):
            slots = {"day": ("d", ":integer"), "month": ("m", ":month"), "year": ("y", "")}
            second = {slot: f"{{{order.index(part) + 4}{filters}" for slot, (part, filters) in slots.items()}
            text = _DATE_SLOT.sub(lambda slot: second[slot[1]], self._date_format)
            return Guess("format", text, "Two dates, of which the later is printed")
        tied = [other for other in _ORDERS if fits[other] == fits[order]]
        if len(tied) > 1 and not usage.mostly(lambda call: not call.argument(2)):
            return None
        parts = ", ".join({"d": "day", "m": "month", "y": "year"}[part] for part in order)
        return Guess("date", order, f"Dates: the arguments fit {parts} best")

    def _is_date(self, call: Call, order: str) -> bool:
        texts = call.first.replace(",", "").split() if not call.argument(3) else call.positional
        parts = dict(zip(order, texts, strict=False))
        is_year = len(parts) == 3 and len(parts["y"]) > 2 and _YEAR.fullmatch(parts["y"])
        return bool(is_year and self._dates.day(parts["d"]) and self._dates.month(parts["m"]))

    def _is_split_date(self, call: Call) -> bool:
        words = call.first.split()
        return len(words) == 2 and any(map(self._dates.month, words)) and bool(_YEAR.fullmatch(call.argument(2)))

    def _is_part_of_date(self, call: Call) -> bool:
        words = re.findall(r"\w+", " ".join(call.positional[:3]))
        are_parts = (_YEAR.fullmatch(word) or self._dates.month(word) or self._dates.day(word) for word in words)
        return bool(words) and all(are_parts)

    def _own_name(self, usage: Usage) -> Guess | None:
        name = usage.name
        is_suffix = name in self._suffixes and usage.mostly(lambda call: call.before[-1:].isalnum(), 0.5)
        is_sign = not any(map(str.isalnum, name)) and usage.mostly(lambda call: call.after[:1].isalpha(), 0.5)
        is_linked = len(name) > 3 and self._linked[name] and (usage.in_prose or " " in name or self._linked[name] > 2)
        is_word = not usage.mostly(lambda call: _ATTACHED.search(call.before), 0.5)
        return _OWN_NAME if is_suffix or is_sign or (is_linked and is_word) or _NUMBER_AND_SUFFIX.match(name) else None

    def _suffix(self, usage: Usage) -> Guess | None:
        is_suffix = usage.mostly(lambda call: call.before[-1:].isalnum() and call.first in self._suffixes, 0.5)
        return _FIRST if is_suffix else None

    def _wrapper(self, usage: Usage) -> Guess | None:
        texts = {call.first for call in usage.calls}
        if len(usage.in_prose) > len(usage.in_values) / 2 and usage.mostly(_has_post_nominals, 0.6):
            return _POST_NOMINALS
        if not usage.mostly(lambda call: _is_text(call.first)) or len(texts) < 2:
            return None
        if usage.mostly(lambda call: "'''" in call.first and any(call.positional[1:]), 0.4):
            return _glossed(usage)
        if usage.mostly(lambda call: self._filters.apply("country", call.first), 0.5):
            return _COUNTRY if usage.mostly(lambda call: len(call.positional) == 1) else None
        if usage.mostly(lambda call: len(call.filled) > 3 or any(map(_NUMBER.fullmatch, call.positional[1:])), 0.3):
            return None  # With numbers or many more arguments, it builds a phrase of its own.
        return _FIRST


def _has_post_nominals(call: Call) -> bool:
    are_capitals = all(sum(map(str.isupper, text)) >= 2 for text in call.positional if text)
    return bool(call.first) and are_capitals and call.before.rstrip(f" ,{sentinels.NOTE}").endswith("'''")


def _glossed(usage: Usage) -> Guess:
    keys = Counter(key for call in usage.calls for key, text in call.named.items() if key.isalpha() and " " in text)
    slots = ["3", "4", *(key for key, count in keys.most_common(1) if count > 2)]
    glosses = "".join(f"<, {{{slot}}}>" for slot in slots)
    return Guess("format", f"{{1}}< ({{2}}{glosses})>", "The name in bold, and other spellings of it")


def _has_later_date(call: Call, order: str) -> bool:
    one, other = (first_year(call.argument(order.index("y") + position)) for position in (1, 4))
    return bool(one and other and other > one and call.argument(6))


def _html_entity(usage: Usage) -> Guess | None:
    if usage.name in ("·", "•"):
        return _BULLET
    character = html5.get(f"{usage.name};", "")
    if len(usage.name) > 3 and regex.fullmatch(r"[\p{Z}\p{P}]", character):
        return Guess("literal", character, "Named as HTML names this character")
    return None


def _dash(usage: Usage) -> Guess | None:
    between = fraction(usage.in_prose, lambda call: _DATE_BEFORE.search(call.before) and _DATE_AFTER.match(call.after))
    is_suffix = usage.mostly(lambda call: call.after[:1] == " " != call.before[-1:], 0.5)
    return _DASH if len(usage.in_prose) >= 3 and between >= 0.5 and not is_suffix else None


def _footnote(usage: Usage) -> Guess | None:
    def is_note(call: Call) -> bool:
        before = _QUOTES.sub("", call.before)
        if _AFTER_CLAUSE.search(before) and call.after[:1] in ("", " ", "{", sentinels.NOTE):
            return True
        has_content = len("".join(call.filled)) > 4 or "*" in usage.name
        ends_clause = before[-1:].isalnum() and _BEFORE_CLAUSE.match(call.after)
        return has_content and bool(_ATTACHED.search(before) or ends_clause)

    return _FOOTNOTE if usage.mostly(is_note, 0.6) else None


def _image(usage: Usage) -> Guess | None:
    if len(usage.in_prose) > len(usage.in_values) / 10:
        return None
    before_link = usage.mostly(lambda call: call.after.replace("&nbsp;", " ").lstrip().startswith("[["), 0.6)
    return IMAGE if before_link or usage.mostly(lambda call: any(map(_SIZE.fullmatch, call.filled)), 0.5) else None


def _pronunciation(usage: Usage) -> Guess | None:
    if usage.mostly(lambda call: _AUDIO_FILE.search(call.first)):
        labels = {call.argument(2) for call in usage.calls}
        return _SECOND if len(labels) > max(2, len(usage.calls) * _MAJORITY) else PRONUNCIATION
    is_phonetic = usage.mostly(lambda call: any(_PHONETIC.search(text) for text in call.positional), 0.5)
    is_short = usage.mostly(lambda call: len(" ".join(call.positional)) < 100)
    return PRONUNCIATION if (is_phonetic or usage.mostly(_is_respelling)) and is_short else None


def _is_respelling(call: Call) -> bool:
    """Whether the arguments are syllables, with the stressed one in capitals."""
    syllables = re.split(r"[-_ |]+", "|".join(call.positional))
    are_syllables = all(_SYLLABLE.fullmatch(part) for part in syllables)
    is_stressed = any(map(str.isupper, syllables)) and any(map(str.islower, syllables))
    return are_syllables and is_stressed and bool(re.search(r"\}\}\W{0,3}$|\($", call.before))


def _foreign(usage: Usage) -> Guess | None:
    if "*" in usage.name:
        return _FOREIGN if usage.mostly(lambda call: call.first, 0.5) else None
    if usage.mostly(lambda call: _is_language_code(call.first) and len(call.filled) > 1):
        return _SECOND
    for position, guess in ((2, _FIRST), (3, _LABEL)):
        codes = [call.argument(position) * _is_text(call.first) for call in usage.calls]
        if fraction(codes, _is_language_code) >= 0.5:
            return guess
    return None


def _is_language_code(text: str) -> bool:
    return text.partition("-")[0] in LANGUAGE_CODES


def _list(usage: Usage) -> Guess | None:
    if len(usage.in_prose) > len(usage.in_values) / 10 or not usage.mostly(lambda call: not call.before.strip()):
        return None
    sizes = {len(call.positional) for call in usage.calls}
    has_items = usage.mostly(lambda call: len(call.positional) > 1 and all(map(_is_text, call.positional)))
    return _LIST if (has_items and len(sizes) >= 3) or usage.mostly(lambda call: call.first.startswith("*")) else None


def _measure(usage: Usage) -> Guess | None:
    """Guess a measure only with a unit. A bare number could be a year that gets a word, or the key to a table."""
    has_unit = usage.mostly(lambda call: _NUMBER.fullmatch(call.first) and call.argument(2)[:1].isalpha(), 0.6)
    is_varied = len({call.first for call in usage.calls}) > min(len(usage.calls) / 2, 20)
    is_year = usage.mostly(lambda call: first_year(call.first), 0.9)
    return _MEASURE if has_unit and is_varied and not is_year else None


def _is_text(argument: str) -> bool:
    return not PICTURE.search(argument) and bool("{{" in argument or _WORDS.search(bare_text(argument)))
