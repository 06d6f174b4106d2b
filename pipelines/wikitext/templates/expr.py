"""The expressions of `#expr` and `#ifexpr`, with MediaWiki's precedence, and numbers written as PHP writes them."""

import math
import operator
import re
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Decimal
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
_PREFIX = {
    "+": _Operator(10, 1, operator.pos),
    "-": _Operator(10, 1, operator.neg),
    "not": _Operator(9, 1, operator.not_),
    "abs": _Operator(9, 1, abs),
    "ln": _Operator(9, 1, math.log),
    "(": _BRACKET,
} | {
    name: _Operator(9, 1, getattr(math, name))
    for name in ("acos", "asin", "atan", "ceil", "cos", "exp", "floor", "sin", "sqrt", "tan", "trunc")
}
_INFIX = {
    "e": _Operator(10, 2, lambda number, exponent: number * math.pow(10, exponent)),
    "^": _Operator(8, 2, math.pow),
    "*": _Operator(7, 2, operator.mul),
    "/": _Operator(7, 2, operator.truediv),
    "div": _Operator(7, 2, operator.truediv),
    "mod": _Operator(7, 2, lambda left, right: int(math.fmod(int(left), int(right)))),
    "fmod": _Operator(7, 2, math.fmod),
    "+": _Operator(6, 2, operator.add),
    "-": _Operator(6, 2, operator.sub),
    "round": _Operator(5, 2, _round),
    "=": _Operator(4, 2, operator.eq),
    "<>": _Operator(4, 2, operator.ne),
    "!=": _Operator(4, 2, operator.ne),
    "<": _Operator(4, 2, operator.lt),
    ">": _Operator(4, 2, operator.gt),
    "<=": _Operator(4, 2, operator.le),
    ">=": _Operator(4, 2, operator.ge),
    "and": _Operator(3, 2, lambda left, right: bool(left and right)),
    "or": _Operator(2, 2, lambda left, right: bool(left or right)),
}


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
        raise ValueError("a bracket is left open, or the result is no number")
    return numbers[0]


def _format_number(number: float) -> str:
    digits, _, exponent = f"{number:.14g}".partition("e")
    return f"{digits if '.' in digits else digits + '.0'}E{int(exponent):+d}" if exponent else digits
