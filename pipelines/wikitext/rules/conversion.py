"""Convert a measure to other units, and round it as Wikipedia's {{convert}} does."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Context, Decimal

from boxscribe.languages.template_sections import MeasureUnit

Measure = Sequence[tuple[str, MeasureUnit]]
"""Amounts as written, each with its unit: one, or two as in feet and inches."""

_AMOUNT = re.compile(r"([-−]?)([0-9]{1,12}(?:\.[0-9]{1,9})?|\.[0-9]{1,9})(?:\+([0-9]{1,3})/([1-9][0-9]{0,2}))?")
_MIXED_BELOW = 10
"""By default, a conversion to this many feet or more leaves out the inches."""
_EPSILON = 1e-12
_ANY_LENGTH = Context(prec=999, rounding=ROUND_HALF_UP)


@dataclass(frozen=True)
class Rounding:
    """The precision that a call asks for. Without any, the result is about as precise as the input."""

    decimals: int | None = None
    significant: int = 0
    step: int = 0
    is_body: bool = False
    """Whether it is someone's height or weight, in which no zero stands for a rounded figure."""


def amount(text: str) -> float | None:
    if not (match := _AMOUNT.fullmatch(text)):
        return None
    return (float(match[2]) + (int(match[3]) / int(match[4]) if match[3] else 0)) * (-1 if match[1] else 1)


def default_targets(given: Measure, units: list[MeasureUnit], is_body: bool = False) -> list[list[MeasureUnit]]:
    """A unit's `to` as targets. Two make one mixed target if the first is a multiple of the second, as ft is of in."""
    ratio = units[0].size / units[1].size if len(units) == 2 else 0
    if ratio < 2 or not math.isclose(ratio, round(ratio), rel_tol=1e-3):
        return [[unit] for unit in units]
    large, small = units
    if _size(given) < large.size or (given[0][1].size < large.size and not is_body):
        return [[small]]
    return [units if _size(given) < _MIXED_BELOW * large.size else [large]]


def convert(ends: Sequence[Measure], target: Sequence[MeasureUnit], rounding: Rounding) -> list[Measure]:
    """Convert a measure, or the ends of a range with one precision, to a unit or to two mixed ones."""
    large, unit = target[0], target[-1]
    values = [_size(end) / unit.size - unit.offset for end in ends]
    if large is not unit:
        return [_mixed(value, large, unit, rounding.decimals or 0) for value in values]
    if rounding.decimals is not None:
        return [[(_round(value, rounding.decimals), unit)] for value in values]
    if rounding.significant:
        return [[(_round(value, rounding.significant - 1 - _magnitude(value)), unit)] for value in values]
    if rounding.step:
        return [[(str(int(_round(value / rounding.step, 0)) * rounding.step), unit)] for value in values]
    decimals = max(_decimals(end, unit, value, rounding.is_body) for end, value in zip(ends, values, strict=True))
    return [[(_round(value, decimals), unit)] for value in values]


def _size(measure: Measure) -> float:
    return sum(((amount(number) or 0) + unit.offset) * unit.size for number, unit in measure)


def _mixed(value: float, large: MeasureUnit, small: MeasureUnit, decimals: int) -> Measure:
    whole, rest = divmod(float(_round(value, decimals)), max(round(large.size / small.size), 1))
    if whole < 1:
        return [(_round(value, decimals), small)]
    return [(_round(whole, 0), large), (_round(rest, max(decimals, 0)), small)]


def _decimals(given: Measure, target: MeasureUnit, value: float, is_body: bool) -> int:
    """The decimals that make a conversion about as precise as its input, with at least two significant digits."""
    if len(given) > 1 or is_body:
        return 2 if value < 10 else 0
    [(number, unit)] = given
    whole, _, fraction = number.partition(".")
    precision: float = len(fraction) or len(whole.rstrip("0")) - len(whole)
    if "/" in number:
        precision = max(math.log10(int(number.partition("/")[2])), 1)
    if unit.offset or target.offset:
        return max(math.floor(precision), 2 - _magnitude(_size(given)))
    if not value:
        return 0
    is_precise = target.precise and not (amount(number) or 0) % 1
    comparable = math.floor(precision + math.log10(2 * (1 if is_precise else target.size) / unit.size) + _EPSILON)
    return max(comparable, 1 - _magnitude(value))


def _magnitude(value: float) -> int:
    return math.floor(math.log10(abs(value)) + _EPSILON) if abs(value) > _EPSILON else 0


def _round(value: float, decimals: int) -> str:
    rounded = _ANY_LENGTH.quantize(Decimal(f"{value:.14g}"), Decimal(1).scaleb(-decimals))
    return f"{rounded or abs(rounded):f}"
