"""Measures with their conversion, as in "3,200 kilometres (2,000 mi)"."""

import math
import re
from collections.abc import Callable, Mapping, Sequence

from boxscribe.pipelines.languages.pack import MeasureUnit, Pack

_AMOUNT = re.compile(r"(\d{1,12})(?:\.(\d{1,9}))?(?:\+(\d{1,3})/([1-9]\d{0,2}))?")
_DECIMALS = re.compile(r"-?\d")

_Given = Sequence[tuple[str, MeasureUnit]]
"""Amounts as written, each with its unit: one, or two as in feet and inches."""
_MIXED_BELOW = 10
"""From so many feet on, nobody counts the inches."""


class Measures:
    def __init__(self, pack: Pack, write_number: Callable[[str], str | None]) -> None:
        self._units = {alias: unit for code, unit in pack.units.items() for alias in (code, *unit.aliases)}
        self._mixed_units = pack.mixed_units
        self._write_number = write_number

    def positional(self, arguments: Mapping[str, str]) -> str | None:
        """From `5|ft|11|in|m|2`, `5|to|7|km` and their like: amounts and units, then a target and its decimals."""
        words = [word.replace(",", "") for key, word in arguments.items() if key.isdecimal() and word]
        is_range = len(words) > 3 and words[1] not in self._units and _amount(words[2]) is not None
        sides = self._sides(words[2:] if is_range else words, arguments)
        if sides and is_range:
            link = "–" if words[1] in "-–" else f" {words[1]} "
            lows = self._sides([words[0], *words[3:]], arguments) or ()
            sides = [low.split()[0] + link + high for low, high in zip(lows, sides, strict=False)]
        if not sides:
            return None
        return _with_conversion(sides[::-1] if "flip" in (arguments.get("order"), arguments.get("disp")) else sides)

    def named(self, amounts: Mapping[str, str]) -> str | None:
        """From `ft=5|in=11` and its like."""
        given = [(amount, self._units[code]) for code, amount in amounts.items() if code in self._units and amount]
        if not given or any(_amount(amount) is None for amount, _ in given):
            return None if any(amounts.values()) else ""
        given.sort(key=lambda entry: -entry[1].size)
        return _with_conversion([self._stated(given, {"abbr": "on"}), *self._converted(given, given[0][1].to, None)])

    def _sides(self, words: Sequence[str], options: Mapping[str, str]) -> list[str] | None:
        """The measure as it is given, and as it is converted."""
        given = []
        while len(words) > 1 and _amount(words[0]) is not None and words[1] in self._units:
            given.append((words[0], self._units[words[1]]))
            words = words[2:]
        if not given:
            return None
        decimals = next((int(word) for word in words if _DECIMALS.fullmatch(word)), None)
        named = [word.split()[0] for word in words[:1] if not _DECIMALS.fullmatch(word)]
        targets = self._mixed_units.get(named[0], named) if named else given[0][1].to
        if not all(code in self._units for code in targets):
            return None
        return [self._stated(given, options), *self._converted(given, targets, decimals)]

    def _stated(self, given: _Given, options: Mapping[str, str]) -> str:
        def written(amount: str, unit: MeasureUnit) -> str:
            number = self._write_number(amount) or amount
            if options.get("abbr") in ("on", "in"):
                return f"{number} {unit.symbol}"
            if options.get("adj") == "on":
                return f"{number}-{unit.name.replace(' ', '-')}"
            return f"{number} {unit.name if amount == '1' else unit.plural}"

        return " ".join(written(*part) for part in given)

    def _converted(self, given: _Given, codes: Sequence[str], decimals: int | None) -> list[str]:
        size = sum((_amount(amount) or 0) * unit.size for amount, unit in given)
        if not codes or not size:
            return []
        large, small = self._units[codes[0]], self._units[codes[-1]]
        whole, rest = divmod(round(size / small.size), max(round(large.size / small.size), 1))
        if large is not small and whole and (whole < _MIXED_BELOW or codes != given[0][1].to):
            return [f"{whole} {large.symbol} {rest} {small.symbol}"]
        target = large if whole else small
        value = size / target.size
        if decimals is None:
            decimals = (2 if value < 10 else 0) if len(given) > 1 else _decimals(*given[0], target, value)
        number = f"{round(value, decimals):.{max(decimals, 0)}f}"
        return [f"{self._write_number(number) or number} {target.symbol}"]


def _with_conversion(sides: Sequence[str]) -> str:
    return "".join([sides[0], *(f" ({side})" for side in sides[1:])])


def _amount(text: str) -> float | None:
    if not (fit := _AMOUNT.fullmatch(text)):
        return None
    return float(f"{fit[1]}.{fit[2] or 0}") + (int(fit[3]) / int(fit[4]) if fit[3] else 0)


def _decimals(amount: str, unit: MeasureUnit, target: MeasureUnit, value: float) -> int:
    """About as precise as the amount given, with at least two significant figures."""
    whole, _, fraction = amount.partition("+")[0].partition(".")
    precision = len(fraction) or len(whole.rstrip("0")) - len(whole)
    comparable = math.floor(precision + math.log10(target.size / unit.size) + math.log10(2))
    return max(comparable, 1 - math.floor(math.log10(value)))
