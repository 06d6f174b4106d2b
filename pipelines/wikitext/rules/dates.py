"""What a date template prints."""

import re
from collections.abc import Callable, Mapping

from boxscribe.pipelines.languages.date_finder import DateFinder
from boxscribe.pipelines.languages.format_strings import ApplyFilter, Format
from boxscribe.pipelines.languages.pack import Dates

_SEPARATOR = re.compile(r",?\s+|(?<=\w)[-/.] ?(?=\w)")
_YEAR = re.compile(r"(-?)0*(\d{1,4})(-?)")


class DateWriter:
    def __init__(self, style: Dates, calendar: DateFinder, apply: ApplyFilter) -> None:
        self._style, self._calendar, self._apply = style, calendar, apply

    def write(self, order: str, arguments: Mapping[str, str]) -> str | None:
        """Arguments past the date give an age or a link's target, and neither is printed."""
        parts = {part: arguments.get(str(place), "") for place, part in enumerate(order, start=1)}
        parts |= {part: arguments[name] for part, name in self._style.arguments.items() if arguments.get(name)}
        if not any(parts.values()):
            return None if any(map(str.isdigit, "".join(arguments.values()))) else ""
        first = parts.get(order[0], "")
        is_whole = len(_SEPARATOR.split(first)) > 1 or (order[0] == "d" and len(first) > 2 and _YEAR.fullmatch(first))
        if is_whole and not (parts := self._read(order, first)):
            return first
        written = self._written(parts)
        flagged = (text for flag, text in self._style.formats_by_flag.items() if _is_set(arguments.get(flag, "")))
        text = Format.parse(next(flagged, self._style.format)).fill(lambda name: written.get(name, ""), self._apply)
        return " ".join(filter(None, written.values())) if text is None else text

    def _read(self, order: str, text: str) -> dict[str, str]:
        """The parts of a date that is given as one argument, or none if it is some other text."""
        words = _SEPARATOR.split(text)
        readers: dict[str, Callable[[str], object]] = {
            "d": self._calendar.day,
            "m": self._calendar.month,
            "y": _YEAR.fullmatch,
        }
        for reading in (order, "ymd", "dmy", "mdy", "my", "ym", "dm", "y"):
            parts = dict(zip(reading, words, strict=False))
            fits = len(reading) == len(words) and all(readers[part](word) for part, word in parts.items())
            if fits and not (reading[0] == "y" and len(words[0]) < 3):
                return parts
        return {}

    def _written(self, parts: Mapping[str, str]) -> dict[str, str]:
        day, month, year = (parts.get(part, "") for part in "dmy")
        day_number, month_number = self._calendar.day(day), self._calendar.month(month)
        if fit := _YEAR.fullmatch(year):
            # "1815-" links to the year without printing it.
            year = "" if fit[3] else self._style.before_era.replace("{year}", fit[2]) if fit[1] else fit[2]
        day = self._style.first_day if day_number == 1 else str(day_number or day.strip("0"))
        is_padded = day_number and self._calendar.month_names[1] == "01"
        return {
            "day": day.zfill(2) if is_padded else day,
            "month": self._calendar.month_names[month_number] if month_number else month.strip("0"),
            "year": year,
        }


def _is_set(flag: str) -> bool:
    return flag.lower() not in ("", "n", "no", "0", "false")
