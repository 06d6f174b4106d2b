"""Progress for a person. It goes to standard error, as standard output is for results."""

import sys


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def counted(number: float, noun: str) -> str:
    return f"{number:,.12g} {noun}{'s' * (number != 1)}"
