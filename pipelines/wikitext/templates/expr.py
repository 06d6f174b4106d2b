"""The expressions of `#expr` and `#ifexpr`, with MediaWiki's precedence, and numbers written as PHP writes them."""

import math
import re
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Decimal
from operator import add, eq, ge, gt, le, lt, mul, ne, neg, not_, pos, sub, truediv
from typing import NamedTuple

_TOKEN = re.compile(r"[0-9.]+|[a-z]+|[<>!]=|<>|\S")
_CONSTANTS = {"e": math.e, "pi": math.pi}


class _Operator(NamedTuple):
    precedence: int
    operands: int
    apply: Callable[..., float]


def _round(number: float, digits: float) -> float:
    step = Decimal(1).scaleb(-int(max(min(digits, 15), -15)))
    return float(Decimal(f"{number:.15g}").quantize(step, ROUND_HALF_UP))


_BRACKET = _Operator(0, 0, float)
_MATH_FUNCTIONS = ("acos", "asin", "atan", "ceil", "cos", "exp", "floor", "sin", "sqrt", "tan", "trunc")
_FUNCTIONS: dict[str, Callable[..., float]] = {"abs": abs, "ln": math.log, "not": not_}
_FUNCTIONS |= {name: getattr(math, name) for name in _MATH_FUNCTIONS}
_SIGNS = {"+": _Operator(10, 1, pos), "-": _Operator(10, 1, neg)}
_PREFIX = {name: _Operator(9, 1, function) for name, function in _FUNCTIONS.items()} | _SIGNS | {"(": _BRACKET}
_INFIX_BY_PRECEDENCE: dict[int, dict[str, Callable[..., float]]] = {
    10: {"e": lambda number, exponent: number * math.pow(10, exponent)},
    8: {"^": math.pow},
    7: {"*": mul, "/": truediv, "div": truediv, "fmod": math.fmod, "mod": lambda a, b: int(math.fmod(int(a), int(b)))},
    6: {"+": add, "-": sub},
    5: {"round": _round},
    4: {"=": eq, "<>": ne, "!=": ne, "<": lt, ">": gt, "<=": le, ">=": ge},
    3: {"and": lambda a, b: bool(a and b)},
    2: {"or": lambda a, b: bool(a or b)},
}
_INFIX = {name: _Operator(rank, 2, level[name]) for rank, level in _INFIX_BY_PRECEDENCE.items() for name in level}


def calculate(expression: str) -> str | None:
    """Evaluate an expression. An empty one gives "", and one that MediaWiki answers with an error gives None."""
    tokens = _TOKEN.findall(expression.lower().replace("−", "-"))
    try:
        return _format_number(_evaluate(tokens)) if tokens else ""
    except (ArithmeticError, LookupError, ValueError):
        return None


def _evaluate(tokens: list[str]) -> float:
    numbers: list[float] = []
    operators = [_BRACKET]

    def reduce(precedence: int) -> None:
        while operators[-1].precedence >= precedence:
            step = operators.pop()
            operands = [numbers.pop() for _ in range(step.operands)]
            numbers.append(float(step.apply(*reversed(operands))))

    wants_number = True
    for token in [*tokens, ")"]:
        if wants_number and token in _PREFIX:
            operators.append(_PREFIX[token])
        elif wants_number:
            numbers.append(float(token) if token[0] in "0123456789." else _CONSTANTS[token])
            wants_number = False
        elif token == ")":
            reduce(1)
            operators.pop()
        else:
            reduce(_INFIX[token].precedence)
            operators.append(_INFIX[token])
            wants_number = True
    if operators or not math.isfinite(numbers[0]):
        raise ValueError("a bracket is left open, or the result is not a number")
    return numbers[0]


def _format_number(number: float) -> str:
    digits, _, exponent = f"{number:.14g}".partition("e")
    return f"{digits if '.' in digits else digits + '.0'}E{int(exponent):+d}" if exponent else digits
