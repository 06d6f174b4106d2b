"""The filters of format strings: CLDR's names and numbers, and the pack's own lookups and extracts."""

import re
import tomllib
from collections.abc import Callable
from decimal import Decimal
from importlib.resources import files

from babel.core import get_global
from babel.numbers import format_decimal

from boxscribe.pipelines.languages.date_finder import DateFinder
from boxscribe.pipelines.languages.pack import Pack

_NUMBER = re.compile(r"-?\d{1,18}(?:\.(\d{1,9}))?")
_ROMAN = {"M": 1000, "CM": 900, "D": 500, "CD": 400, "C": 100, "XC": 90, "L": 50, "XL": 40}
_ROMAN |= {"X": 10, "IX": 9, "V": 5, "IV": 4, "I": 1}


class Filters:
    """Each gives None for text that it doesn't know. A lookup with a built-in filter's name is asked before it."""

    def __init__(self, pack: Pack, calendar: DateFinder) -> None:
        self._pack, self._calendar = pack, calendar
        self._lookups = {
            name: {key.strip().lower(): text for keys, text in table.items() for key in keys.split("|")}
            for name, table in pack.lookups.items()
        }
        self._extracts = {name: re.compile(pattern) for name, pattern in pack.extracts.items()}
        self._countries = _countries(pack)
        self._built_in: dict[str, Callable[[str], str | None]] = {
            "country": self._countries.get,
            "integer": _of_integer(str),
            "language": self._language,
            "lower": str.lower,
            "month": lambda text: calendar.month_names.get(calendar.month(text) or 0),
            "next": _of_integer(lambda number: str(number + 1)),
            "number": self._number,
            "ordinal": _of_integer(self._ordinal),
            "roman": _of_integer(_roman),
            "upper": str.upper,
        }

    def keys(self, lookup: str) -> list[str]:
        return list(self._lookups[lookup])

    def apply(self, name: str, text: str) -> str | None:
        if (known := self._lookups.get(name, {}).get(text.lower())) is not None:
            return known
        if name in self._extracts:
            found = self._extracts[name].search(text)
            return found[found.lastindex or 0] if found else None
        return self._built_in[name](text) if name in self._built_in else None

    def _language(self, tag: str) -> str | None:
        """A tag's script and variant are passed over: `sr-Cyrl` is Serbian."""
        if tag in self._pack.locale.languages.values():
            return tag
        code = tag.lower().partition("-")[0]
        code = get_global("language_aliases").get(code, code).partition("_")[0]
        return self._lookups.get("language", {}).get(code) or self._pack.locale.languages.get(code)

    def _number(self, text: str) -> str | None:
        if not (number := _NUMBER.fullmatch(text)):
            return None
        pattern = "#,##0" + ("." + "0" * len(number[1]) if number[1] else "")
        return format_decimal(Decimal(text), pattern, locale=self._pack.locale)

    def _ordinal(self, number: int) -> str:
        endings = self._pack.ordinals
        return f"{number}{endings.get(self._pack.locale.ordinal_form(number), endings.get('other', ''))}"


def _countries(pack: Pack) -> dict[str, str]:
    """Names by themselves, and by ISO, Olympic and football code. Case counts, so `Est` is no Estonia."""
    names = {code: name for code, name in pack.locale.territories.items() if code.isalpha()}
    iso = {code: regions[0] for code, regions in get_global("territory_aliases").items() if len(regions) == 1}
    sport = tomllib.loads((files(__package__) / "countries.toml").read_text(encoding="utf-8"))
    codes = {code: region for code, region in (iso | sport).items() if len(code) == 3 and code.isalpha()}
    by_code = {code: names[region] for code, region in codes.items() if region in names}
    return {spelling: name for name in names.values() for spelling in (name, name.replace("’", "'"))} | by_code


def _of_integer(convert: Callable[[int], str]) -> Callable[[str], str | None]:
    return lambda text: convert(int(text)) if text.isdecimal() and len(text) <= 4 else None


def _roman(number: int) -> str:
    numeral = ""
    for letters, value in _ROMAN.items():
        count, number = divmod(number, value)
        numeral += letters * count
    return numeral
