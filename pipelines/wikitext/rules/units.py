"""Render measures with their conversion, as in "3,200 kilometres (2,000 mi)". It follows Wikipedia's {{convert}}."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from babel.numbers import get_decimal_symbol

from boxscribe.languages.pack import Pack
from boxscribe.languages.template_sections import MeasureUnit
from boxscribe.pipelines.wikitext.rules.call import TemplateCall
from boxscribe.pipelines.wikitext.rules.conversion import Measure, Rounding, amount, convert, default_targets
from boxscribe.pipelines.wikitext.rules.filters import Filters

_DECIMALS = re.compile(r"-?\d")
_DIGITS = tuple("123456789")
_RANGES = {"-": "–", "–": "–", "x": " × ", "×": " × ", "+/-": " ± ", "±": " ± "}
_LAYOUTS = {"": "{} ({})", "b": "{} ({})", "sqbr": "{} [{}]", "or": "{} or {}", "comma": "{}, {}"}
_ONLY_OUTPUT = ("out", "output only")
_ONLY_NUMBER = ("number", "output number only")
_UNSPACED = ("′", "″")
_NUMBER_WORDS = "number_words"
"""The lookup that spells out numbers."""


@dataclass(frozen=True)
class _Style:
    """How one side of a conversion is written."""

    is_short: bool = True
    is_adjective: bool = False
    spelling: str = ""
    """The filter that respells the names of units."""
    between: str = ""
    """What stands between the two ends of a range."""
    is_spelled: bool = False
    """Whether numbers are written in words."""


class MeasureFormatter:
    def __init__(self, pack: Pack, filters: Filters) -> None:
        self._units = {alias: unit for code, unit in pack.units.items() for alias in (code, *unit.aliases)}
        self._mixed_units = {code: [self._units[part] for part in parts] for code, parts in pack.mixed_units.items()}
        self._spellings = tuple(pack.replacements)
        self._decimal_mark = get_decimal_symbol(pack.locale)
        self._apply = filters.apply

    def positional(self, call: TemplateCall, is_short: bool) -> str | None:
        """Format arguments like `5|ft|11|in|m|2` or `5|to|7|km`: amounts and units, then a target and its decimals."""
        keys = [key for key in call.positions() if call.peek(key)]
        adjective = call.option("adj", "on", "mid", "off") or call.option("sing", "on", "off")
        ends, between = self._take_measures(call, keys)
        targets = self._take_targets(call, keys, ends[0]) if ends else None
        if targets is None or not _is_convertible(ends[0], targets):
            return None
        words = [key for key in keys if not _DECIMALS.fullmatch(call.peek(key))]
        suffix = call.take(words[0]) if words and adjective == "mid" else ""
        rounding = Rounding(
            decimals=next((int(call.take(key)) for key in keys if _DECIMALS.fullmatch(call.peek(key))), None),
            significant=int(call.option("sigfig", *_DIGITS) or 0),
            step=int(call.option("round", "5", "10", "25", "50") or call.option("disp", "5") or 0),
        )
        converted = [convert(ends, target, rounding) for target in targets]
        layout = call.option("disp", *_LAYOUTS, *_ONLY_OUTPUT, *_ONLY_NUMBER, "flip")
        abbreviated = call.option("abbr", "on", "off", "none", "in", "out")
        abbreviated = abbreviated or ("on" if is_short or ends[0][0][1].offset else "off" if layout == "or" else "out")
        style = _Style(True, adjective in ("on", "mid"), call.option("sp", *self._spellings), between)
        first_style = replace(style, is_short=abbreviated in ("on", "in"))
        style = replace(style, is_short=abbreviated in ("on", "out"), between="–" if "(-)" in between else between)
        if converted and layout in _ONLY_NUMBER:
            return style.between.join(self._number(end[0][0]) for end in converted[0])
        sides = [ends, *converted]
        if converted and "flip" in (layout, call.option("order", "flip")):
            sides[:2] = sides[1], sides[0]
        can_spell = sides[0] is ends and not first_style.is_short and self._has_words(ends)
        spell = call.option("spell", "in", "In") if can_spell else ""
        first = self._range(sides[0], replace(first_style, is_spelled=bool(spell)))
        first = (first[0].upper() + first[1:] if spell == "In" else first) + " " * (suffix[:1] not in "-") + suffix
        others = "; ".join(self._range(side, style) for side in sides[1:])
        if not others:
            return first
        return others if layout in _ONLY_OUTPUT else _LAYOUTS.get(layout, _LAYOUTS[""]).format(first, others)

    def named(self, call: TemplateCall) -> str | None:
        """Format arguments like `ft=5|in=11`."""
        keys = [key for key in call.arguments if key in self._units and call.peek(key)]
        given = [(call.take(key).replace(self._decimal_mark, "."), self._units[key]) for key in keys]
        if not given or any(amount(number) is None for number, _ in given):
            return None if any(map(call.peek, call.arguments)) else ""
        given.sort(key=lambda entry: -entry[1].size)
        decimals = call.option("precision", "0", "1", "2")
        rounding = Rounding(int(decimals) if decimals else None, is_body=True)
        targets = default_targets(given, [self._units[code] for code in given[0][1].to], is_body=True)
        others = "; ".join(self._range(convert([given], target, rounding), _Style()) for target in targets)
        return self._range([given], _Style()) + (f" ({others})" if others else "")

    def _take_measures(self, call: TemplateCall, keys: list[str]) -> tuple[list[Measure], str]:
        """Take a measure off the front of `keys`, or a range's two ends and the text between them."""
        words = [html.unescape(call.peek(key)).replace(",", "") for key in keys[:4]]
        if len(words) == 4 and words[1] not in self._units and None not in (amount(words[0]), amount(words[2])):
            is_word = words[1].removesuffix("(-)").isalpha()
            if words[3] not in self._units or not (is_word or words[1] in _RANGES):
                return [], ""
            call.used += keys[:4]
            del keys[:4]
            ends: list[Measure] = [[(number, self._units[words[3]])] for number in words[::2]]
            return ends, _RANGES.get(words[1], f" {words[1]} ")
        given: list[tuple[str, MeasureUnit]] = []
        while len(keys) > 1 and amount(number := call.peek(keys[0]).replace(",", "")) is not None:
            unit = self._units.get(call.peek(keys[1]))
            if unit is None or (given and unit.size >= given[-1][1].size):
                break
            given.append((number, unit))
            call.used += keys[:2]
            del keys[:2]
        return [given] if given else [], ""

    def _take_targets(self, call: TemplateCall, keys: list[str], given: Measure) -> list[list[MeasureUnit]] | None:
        """Take the units to convert to off the front of `keys`. None if the pack lacks one."""
        if not keys or _DECIMALS.fullmatch(call.peek(keys[0])) or call.peek(keys[0]).startswith("-"):
            return default_targets(given, [self._units[code] for code in given[0][1].to])
        written = call.take(keys.pop(0))
        codes = [written] if written in self._units else written.split()
        if not all(code in self._units or code in self._mixed_units for code in codes):
            return None
        return [self._mixed_units.get(code) or [self._units[code]] for code in codes]

    def _has_words(self, ends: Sequence[Measure]) -> bool:
        return all(self._apply(_NUMBER_WORDS, number) for end in ends for number, _ in end)

    def _range(self, ends: Sequence[Measure], style: _Style) -> str:
        """Write a measure, or the ends of a range. The unit is given once, except in dimensions and mixed measures."""
        *lows, high = ends
        repeats_unit = style.is_short and "×" in style.between
        texts = [
            self._measure(low, style) if repeats_unit or len(low) > 1 else self._number(low[0][0], style.is_spelled)
            for low in lows
        ]
        between = style.between.replace("(-)", "")
        between = between if style.is_short else between.replace("×", "by")
        between = between.replace(" ", "-") if style.is_adjective and not style.is_short else between
        return between.join([*texts, self._measure(high, style)])

    def _measure(self, measure: Measure, style: _Style) -> str:
        parts = []
        for number, unit in measure:
            is_named = not style.is_short or (unit.symbol == unit.plural and unit.plural != unit.name)
            name = unit.name if amount(number) == 1 or style.is_adjective else unit.plural
            name = (self._apply(style.spelling, name) or name) if is_named else unit.symbol
            text = self._number(number, style.is_spelled) + " " * (name not in _UNSPACED and name[:1] != "/") + name
            parts.append(text.replace(" ", "-") if is_named and style.is_adjective else text)
        return ("-" if style.is_adjective and not style.is_short else " ").join(parts)

    def _number(self, number: str, is_spelled: bool = False) -> str:
        if is_spelled and (words := self._apply(_NUMBER_WORDS, number)):
            return words
        number = number.replace("−", "-")
        return (self._apply("number", number) or number).replace("-", "−").replace("+", " ")


def _is_convertible(given: Measure, targets: Sequence[Sequence[MeasureUnit]]) -> bool:
    """Whether all these units measure the same thing, as far as the pack says."""
    units = [*(unit for _, unit in given), *(unit for target in targets for unit in target)]
    return len({unit.dimension for unit in units} - {""}) < 2
