"""The format strings of a language pack.

    {1}  {text|2|1}   an argument; the first of several that is given
    {2+}              the positional arguments from the second on, as list items
    {2-1}             the second argument minus the first
    {@}  {*}  {#}     the template's name; what the `*` in the rule's name stands for; the page's title
    {1:month}         through a filter, or several; with `:month?`, unrecognised text stays as it is
    {3=short}         prints nothing, and succeeds only if the argument has that value
    {s==t}            likewise, if the two arguments are the same
    < ({2})>          an optional part

A format, or an optional part, fails if an argument is missing or a filter doesn't recognise it.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from boxscribe import sentinels

BUILT_IN_FILTERS = (
    "country",
    "dm",
    "dms",
    "integer",
    "language",
    "lower",
    "month",
    "next",
    "number",
    "ordinal",
    "previous",
    "roman",
    "upper",
)

Arguments = Callable[[str], str]
ApplyFilter = Callable[[str, str], str | None]

_TOKEN = re.compile(
    r"\{([^{}:=]+)(?:==(?P<other>\w+)|=(?P<equals>[^{}]+)|(?P<filters>(?::\w+\??)*))\}|[<>]|[^{}<>]+|(?P<stray>.)"
)


@dataclass(frozen=True)
class _Placeholder:
    keys: list[str]
    filters: list[str]
    equals: str | None
    other: str | None

    def fill(self, arguments: Arguments, apply: ApplyFilter) -> str | None:
        text = next((text for text in map(arguments, self.keys) if sentinels.plain(text)), None)
        if text is None:
            return None
        if self.other:
            return "" if sentinels.plain(text) == sentinels.plain(arguments(self.other)) else None
        if self.equals is not None:
            return "" if sentinels.plain(text).lower() in self.equals.lower().split("|") else None
        for name in self.filters:
            result = apply(name.removesuffix("?"), sentinels.plain(text))
            if result is None and not name.endswith("?"):
                return None
            text = text if result is None else result
        return text


@dataclass(frozen=True)
class Format:
    parts: "tuple[str | _Placeholder | Format, ...]"

    @staticmethod
    @cache
    def parse(text: str) -> "Format":
        levels: list[list[str | _Placeholder | Format]] = [[]]
        for piece in _TOKEN.finditer(text):
            if piece["stray"] or (piece[0] == ">" and len(levels) == 1):
                raise ValueError(f"the format '{text}' has a stray '{piece[0]}'. Write arguments as {{1}} or {{name}}")
            if piece[1]:
                filters = (piece["filters"] or "").split(":")[1:]
                levels[-1].append(_Placeholder(piece[1].split("|"), filters, piece["equals"], piece["other"]))
            elif piece[0] == "<":
                levels.append([])
            elif piece[0] == ">":
                optional = Format(tuple(levels.pop()))
                levels[-1].append(optional)
            else:
                levels[-1].append(piece[0].replace("\n", sentinels.ITEM))
        if len(levels) > 1:
            raise ValueError(f"the format '{text}' opens an optional part with '<'. Close it with '>'")
        return Format(tuple(levels[0]))

    def fill(self, arguments: Arguments, apply: ApplyFilter, used: list[str] | None = None) -> str | None:
        """The text, or None if the format fails. The arguments of the parts that succeed are added to `used`."""
        pieces: list[str] = []
        keys: list[str] = []
        for part in self.parts:
            if isinstance(part, str):
                pieces.append(part)
            elif isinstance(part, Format):
                pieces.append(part.fill(arguments, apply, keys) or "")
            elif (piece := part.fill(arguments, apply)) is None:
                return None
            else:
                pieces.append(piece)
                keys += [*part.keys, part.other] if part.other else part.keys
        if used is not None:
            used += keys
        return "".join(pieces)

    def filters(self) -> set[str]:
        own = {name.removesuffix("?") for part in self.parts if isinstance(part, _Placeholder) for name in part.filters}
        return own.union(*(part.filters() for part in self.parts if isinstance(part, Format)))
