"""Read the numbers in a token by value, so that `1,000` equals `1000`."""

import re

from boxscribe.schemas.writing_systems import ascii_digits

_NUMERAL = re.compile(r"[0-9]+(?:[.,][0-9]+|['’\xa0\u2009\u202f][0-9]{3}(?![0-9]))*")
_GROUPED = re.compile(r"([1-9]\d{0,2}(\D)\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](?P<fraction>\d+))?")
_DECIMAL = re.compile(r"(?![1-3]?\d,(?:1[5-9]|20)\d\d$)(\d+)[.,](?P<fraction>\d+)")  # but not March 15,1845
_NO_DIGIT = re.compile(r"\D")


def values_in(token: str) -> list[str]:
    """Return the token's numbers: one for `1,000.50` or `007`, and one for each part of `04.08.1961` or `1.5-2`."""
    token = ascii_digits(token)
    if token.isdigit():
        return [token.lstrip("0")]
    values = []
    for numeral in _NUMERAL.findall(token):
        if numeral.isdigit():
            values.append(numeral.lstrip("0"))
        elif number := _GROUPED.fullmatch(numeral) or _DECIMAL.fullmatch(numeral):
            whole, fraction = _NO_DIGIT.sub("", number[1]).lstrip("0"), (number["fraction"] or "").rstrip("0")
            values.append(f"{whole}.{fraction}" if fraction else whole)
        else:
            values += [part.lstrip("0") for part in _NO_DIGIT.split(numeral)]
    return values
