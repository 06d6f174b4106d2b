"""The filters of format strings: CLDR's names and numbers, and the pack's own tables."""

import re
import tomllib
from collections.abc import Callable
from decimal import Decimal
from functools import partial, reduce
from importlib.resources import files

import regex
from babel.core import get_global
from babel.numbers import format_decimal

from boxscribe.languages.date_finder import DateFinder, small_integer
from boxscribe.languages.pack import Pack

_NUMBER = re.compile(r"-?\d{1,18}(?:\.(\d{1,9}))?")
_INNER_CAPITAL = regex.compile(r"\p{L}\p{Lu}")
_ROMAN = {"M": 1000, "CM": 900, "D": 500, "CD": 400, "C": 100, "XC": 90, "L": 50, "XL": 40}
_ROMAN |= {"X": 10, "IX": 9, "V": 5, "IV": 4, "I": 1}


class Filters:
    """The filters of one pack. Each returns None for text it doesn't recognise. Lookups override built-in filters."""

    def __init__(self, pack: Pack) -> None:
        self._pack, self.date_finder = pack, DateFinder(pack)
        self.lookups = {
            name: {key.strip().lower(): text for keys, text in table.items() for key in keys.split("|")}
            for name, table in pack.lookups.items()
        }
        self._spellings = {
            name: {key.strip() for keys in table for key in keys.split("|")} for name, table in pack.lookups.items()
        }
        self._extracts = {name: re.compile(pattern) for name, pattern in pack.extracts.items()}
        self._replacements = {
            name: [(re.compile(pattern), text) for pattern, text in table.items()]
            for name, table in pack.replacements.items()
        }
        self._countries = _countries(pack)
        self._built_in: dict[str, Callable[[str], str | None]] = {
            "country": self._countries.get,
            "dm": partial(_sexagesimal, marks="′"),
            "dms": partial(_sexagesimal, marks="′″"),
            "integer": _integer_filter(str),
            "language": self._language,
            "lower": str.lower,
            "month": lambda text: self.date_finder.month_names.get(self.date_finder.month(text) or 0),
            "next": _integer_filter(lambda number: str(number + 1)),
            "number": self._number,
            "ordinal": _integer_filter(self._ordinal),
            "previous": _integer_filter(lambda number: str(number - 1)),
            "roman": _integer_filter(_roman),
            "upper": str.upper,
        }

    def apply(self, name: str, text: str) -> str | None:
        if (known := self.lookups.get(name, {}).get(text.lower())) is not None:
            return known
        if name in self._extracts:
            found = self._extracts[name].search(text)
            return found[found.lastindex or 0] if found else None
        if name in self._replacements:
            return reduce(lambda text, pair: pair[0].sub(pair[1], text), self._replacements[name], text)
        return self._built_in[name](text) if name in self._built_in else None

    def spelling(self, name: str, template: str) -> str | None:
        """A template's name as a filter knows it, if it does. Capitals inside a word count: `urS` isn't `URS`."""
        upper, lower = template[:1].upper() + template[1:], template[:1].lower() + template[1:]
        if template.lower() in self.lookups.get(name, ()):
            keys = (key for key in self._spellings[name] if key.lower() == template.lower())
            return template if any(key in (upper, lower) or not _INNER_CAPITAL.search(key) for key in keys) else None
        return next((text for text in (upper, lower) if self.apply(name, text) is not None), None)

    def _language(self, tag: str) -> str | None:
        """The name of a language. A tag's script and variant are ignored, but a private one has its own name."""
        if tag in self._pack.locale.languages.values():
            return tag
        if "-x-" in tag:
            return None
        code = tag.lower().partition("-")[0]
        code = get_global("language_aliases").get(code, code).partition("_")[0]
        return self.lookups.get("language", {}).get(code) or self._pack.locale.languages.get(code)

    def _number(self, text: str) -> str | None:
        if not (number := _NUMBER.fullmatch(text)):
            return None
        pattern = "#,##0" + ("." + "0" * len(number[1]) if number[1] else "")
        return format_decimal(Decimal(text), pattern, locale=self._pack.locale)

    def _ordinal(self, number: int) -> str:
        suffixes = self._pack.ordinals
        return f"{number}{suffixes.get(self._pack.locale.ordinal_form(number), suffixes.get('other', ''))}"


def _countries(pack: Pack) -> dict[str, str]:
    """Map names and ISO, Olympic and football codes to country names. Case matters, so `Est` isn't Estonia."""
    names = {code: name for code, name in pack.locale.territories.items() if code.isalpha()}
    iso = {code: regions[0] for code, regions in get_global("territory_aliases").items() if len(regions) == 1}
    sport = tomllib.loads((files(__package__) / "countries.toml").read_text(encoding="utf-8"))
    codes = {code: region for code, region in (iso | sport).items() if len(code) == 3 and code.isalpha()}
    by_code = {code: names[region] for code, region in codes.items() if region in names}
    return {spelling: name for name in names.values() for spelling in (name, name.replace("’", "'"))} | by_code


def _integer_filter(convert: Callable[[int], str]) -> Callable[[str], str | None]:
    return lambda text: None if (number := small_integer(text)) is None else convert(number)


def _sexagesimal(degrees: str, marks: str) -> str | None:
    """Decimal degrees in sixtieths, with one place for each of the marks: 12.51 is 12°30′36″."""
    if not _NUMBER.fullmatch(degrees):
        return None
    whole, places = int(abs(Decimal(degrees)) * 60 ** len(marks) + Decimal("0.5")), ""
    for mark in reversed(marks):
        whole, rest = divmod(whole, 60)
        places = f"{rest:02}{mark}{places}"
    return f"{'-' * degrees.startswith('-')}{whole}°{places}"


def _roman(number: int) -> str:
    numeral = ""
    for letters, value in _ROMAN.items():
        count, number = divmod(number, value)
        numeral += letters * count
    return numeral
