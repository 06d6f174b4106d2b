"""Dates in running text, whatever their order or format."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from babel import Locale
from babel.dates import get_month_names

from boxscribe.pipelines.languages.pack import Pack
from boxscribe.schemas.tokenizer import fold

_DAY = re.compile(r"(\d{1,2})[^\W\d]{0,3}")
_DOTTED = re.compile(r"(\d{1,2})\.(\d{1,2})\.(\d{4})")
_UNIT_IN_PATTERN = re.compile(r"([yd])([年日년일])")
_COUNT = re.compile(r"(\d{1,4})(\D)")
_COUNTED_PARTS = {"y": range(100, 10_000), "m": range(1, 13), "d": range(1, 32)}
_NAMED_ORDERS = ("dmy", "mdy", "ymd", "my", "dm", "md")
_NUMERIC_ORDERS = ("ymd", "dmy", "mdy")


@dataclass(frozen=True)
class Date:
    """For each of the parts "y", "m" and "d" that is stated: its value, and the token that states it."""

    values: Mapping[str, int]
    tokens: Mapping[str, int]
    is_counted: bool = False
    """Whether it is written as 1950年3月4日 is."""

    @property
    def small_numbers(self) -> list[int]:
        """The tokens that could be any count, were they not in this date."""
        return [self.tokens[part] for part in ("dm" if self.is_counted else "d") if part in self.tokens]


def has_months(locale: Locale) -> bool:
    """Whether CLDR names them. If not, they are written as the pack first spells all twelve, or else in figures."""
    return dict(get_month_names("wide", "format", locale)) != dict(get_month_names("wide", "format", Locale("root")))


class DateFinder:
    """One language's months."""

    def __init__(self, pack: Pack) -> None:
        self.month_names = dict(get_month_names("wide", "format", pack.locale))
        if not has_months(pack.locale):
            spelt = {number: name for name, number in reversed(pack.dates.months.items())}
            self.month_names = spelt if len(spelt) == 12 else {number: f"{number:02}" for number in range(1, 13)}
        self._months = {
            fold(name): number
            for width in ("abbreviated", "wide")
            for context in ("stand-alone", "format")
            for number, name in get_month_names(width, context, pack.locale).items()
        } | {fold(name): number for name, number in pack.dates.months.items()}
        self._stop_words = pack.stop_words
        self._units = {unit: part for part, unit in _UNIT_IN_PATTERN.findall(pack.locale.date_formats["long"].pattern)}
        if self._units:
            self._units[self.month_names[1][-1]] = "m"

    def month(self, text: str) -> int | None:
        """The month that a name or a number stands for."""
        number = _integer(text)
        return self._months.get(fold(text)) if number is None else number if 1 <= number <= 12 else None

    def day(self, text: str) -> int | None:
        """The day in `4`, `04`, `4th` or `1er`."""
        fit = _DAY.fullmatch(text)
        return int(fit[1]) if fit and 1 <= int(fit[1]) <= 31 else None

    def numbers(self, token: str) -> set[int]:
        """Every part of a date that this token can state."""
        if dotted := _DOTTED.fullmatch(token):
            return set(map(int, dotted.groups()))
        if (count := _COUNT.fullmatch(token)) and count[2] in self._units:
            return {int(count[1])}
        return {value for value in (self.month(token), self.day(token), _integer(token)) if value is not None}

    def find(self, tokens: Sequence[str]) -> Iterator[Date]:
        """The dates among these tokens. One in figures comes once for each order in which it can be read."""
        if not any(token[0].isdigit() for token in tokens):
            return
        words = [i for i, token in enumerate(tokens) if token not in ",.،" and fold(token) not in self._stop_words]
        at = 0
        while at < len(words):
            opens = tokens[words[at]][0].isdigit() or fold(tokens[words[at]]) in self._months
            dates = (self._counted_at(tokens, words[at]) or self._dates_at(tokens, words[at : at + 5])) if opens else []
            yield from dates
            at = words.index(max(dates[0].tokens.values()), at) + 1 if dates else at + 1

    def _counted_at(self, tokens: Sequence[str], at: int) -> list[Date]:
        """A date in which a unit follows each number, in its token or as the next. An era's year is left out."""
        if not self._units:
            return []
        values, places = {}, {}
        for part, allowed in _COUNTED_PARTS.items():
            size = 2 if "".join(tokens[at : at + 1]).isdecimal() else 1
            count = _COUNT.fullmatch("".join(tokens[at : at + size]))
            if count and self._units.get(count[2]) == part and int(count[1]) in allowed:
                values[part], places[part] = int(count[1]), at
                at += size
        return [Date(values, places, is_counted=True)] if "m" in values and len(values) > 1 else []

    def _dates_at(self, tokens: Sequence[str], places: Sequence[int]) -> list[Date]:
        texts = [tokens[place] for place in places]
        if dotted := _DOTTED.fullmatch(texts[0]):
            date = self._read("dmy", dotted.groups(), [places[0]] * 3)
            return [date] if date else []
        if len(texts) == 5 and texts[1] == texts[3] and texts[1] in "-/":
            readings = (self._read(order, texts[::2], places[::2]) for order in _NUMERIC_ORDERS)
            return [date for date in readings if date and date.values["y"] > 999]
        for order in _NAMED_ORDERS:
            named = len(texts) >= len(order) and not texts[order.index("m")].isdigit()
            if named and (date := self._read(order, texts, places)):
                return [date]
        return []

    def _read(self, order: str, texts: Sequence[str], places: Sequence[int]) -> Date | None:
        values = {}
        for part, text in zip(order, texts, strict=False):
            value = self.day(text) if part == "d" else self.month(text) if part == "m" else _integer(text)
            if value is None or (part == "y" and value <= 31):
                return None
            values[part] = value
        return Date(values, dict(zip(order, places, strict=False)))


def _integer(text: str) -> int | None:
    return int(text) if text.isdecimal() and len(text) <= 4 else None
