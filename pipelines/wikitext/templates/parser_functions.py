"""MediaWiki's parser functions and variables, as far as they depend on nothing but their arguments and the title."""

import html
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from urllib.parse import quote, quote_plus

from boxscribe import sentinels
from boxscribe.pipelines.wikitext.preprocess import strip_hidden
from boxscribe.pipelines.wikitext.templates.expr import calculate
from boxscribe.pipelines.wikitext.templates.parser import Node, Part

RULE_START, RULE_BAR, RULE_END = "\x01", "\x02", "\x03"
"""Placeholders for the braces and bars of a call that is left to the pack's rule. XML can't hold these characters."""

_ERROR = '<strong class="error">Expression error</strong>'
_IS_ERROR = re.compile(r'<(?:strong|span|p|div)\s[^<>]*class="(?:[^"<>]*\s)?error[\s"]')
_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_INTEGER = re.compile(r"[-+]?[0-9]{1,9}")
_LINK = re.compile(r"\[\[:?(?:[^\[\]|]*\|)?([^\[\]]*)\]\]")
_MAX_PADDING = 500


class UnrenderableError(Exception):
    """A call's text can't be known. The message says why, as a phrase that follows the template's name."""

    failed_call = ""
    """The call in the article that failed, which may be an argument of another."""


@dataclass(frozen=True, slots=True)
class Arguments:
    """The arguments of a parser function. `first` follows the colon, and the others are expanded only on demand."""

    first: str
    parts: Sequence[Part]
    expand: Callable[[list[Node]], str]

    def text(self, index: int) -> str:
        if index == 0:
            return self.first
        return trim(self.expand(self.parts[index - 1].whole)) if index <= len(self.parts) else ""

    def operand(self, index: int) -> str:
        return _require_expanded(self.text(index))

    def integer(self, index: int) -> int:
        number = _INTEGER.match(self.operand(index))
        return int(number[0]) if number else 0


def trim(text: str) -> str:
    """Strip white space as MediaWiki does. A no-break space stays, and templates rely on that."""
    return text.strip(" \t\n\r")


def variable(name: str, title: str) -> str | None:
    """The value of `{{NAME}}` in the article with this title."""
    if name in ("PAGENAME", "FULLPAGENAME", "BASEPAGENAME", "ROOTPAGENAME", "SUBPAGENAME", "ARTICLEPAGENAME"):
        return title
    if name in ("PAGENAMEE", "FULLPAGENAMEE"):
        return quote(title.replace(" ", "_"), safe=";@$!*(),/~:")
    return {"!": "|", "=": "=", "NAMESPACE": "", "NAMESPACEE": "", "ARTICLESPACE": "", "NAMESPACENUMBER": "0"}.get(name)


def _require_expanded(text: str) -> str:
    if RULE_START in text:
        raise UnrenderableError("computes with the text of a template that the pack renders")
    return text


def _comparable(text: str) -> str | float:
    text = html.unescape(_require_expanded(text))
    return float(text) if _NUMBER.fullmatch(text) else text


def _ifeq(arguments: Arguments) -> str:
    return arguments.text(2 if _comparable(arguments.first) == _comparable(arguments.text(1)) else 3)


def _iferror(arguments: Arguments) -> str:
    if _IS_ERROR.search(arguments.first):
        return arguments.text(1)
    return arguments.text(2) if len(arguments.parts) > 1 else arguments.first


def _expr(arguments: Arguments) -> str:
    result = calculate(html.unescape(arguments.operand(0)))
    return _ERROR if result is None else result


def _ifexpr(arguments: Arguments) -> str:
    result = _expr(arguments)
    return result if result == _ERROR else arguments.text(1 if result and float(result) else 2)


def _ifexist(arguments: Arguments) -> str:
    """`#ifexist`, where its branches differ only by a link, as most do. Which pages exist isn't known."""
    otherwise = arguments.text(2)
    if arguments.first and _LINK.sub(r"\1", arguments.text(1)) != _LINK.sub(r"\1", otherwise):
        raise UnrenderableError("asks whether a page exists")
    return otherwise


def _switch(arguments: Arguments) -> str:
    wanted = _comparable(arguments.first)
    default: list[Node] = []
    matched = is_default = False
    for part in arguments.parts:
        if part.name is None and part is arguments.parts[-1]:
            return trim(arguments.expand(part.value))
        if not matched:
            case = _comparable(trim(arguments.expand(part.value if part.name is None else part.name)))
            matched, is_default = case == wanted, is_default or case == "#default"
        if part.name is not None and matched:
            return trim(arguments.expand(part.value))
        if part.name is not None and is_default:
            default, is_default = part.value, False
    return trim(arguments.expand(default))


def _titleparts(arguments: Arguments) -> str:
    title = " ".join(arguments.operand(0).replace("_", " ").split())
    first = arguments.integer(2)
    segments = (title[:1].upper() + title[1:]).split("/", 24)[first - 1 if first > 0 else first :]
    return "/".join(segments[: arguments.integer(1) or None])


def _padding(arguments: Arguments) -> str:
    missing = min(arguments.integer(1), _MAX_PADDING) - len(arguments.operand(0))
    filler = arguments.operand(2)[:_MAX_PADDING] if len(arguments.parts) > 1 else "0"
    return (filler * missing)[:missing]


def _tag(arguments: Arguments) -> str:
    name = arguments.first.lower()
    if name == "nowiki":
        content = _require_expanded(arguments.expand(arguments.parts[0].whole)) if arguments.parts else ""
        return strip_hidden(f"<nowiki>{content}</nowiki>")
    if name not in ("ref", "templatestyles", "indicator"):
        raise UnrenderableError(f"draws a <{name[:30]}>")
    return sentinels.NOTE if name == "ref" else ""


def _formatnum(arguments: Arguments) -> str:
    if flag := arguments.text(1):
        if flag.upper() not in ("R", "NOSEP") or not _INTEGER.fullmatch(arguments.first or "0"):
            raise UnrenderableError("reads a number in the wiki's own format")
        return arguments.first
    return f"{RULE_START}formatnum:{arguments.first}{RULE_END}" if _NUMBER.match(arguments.first) else arguments.first


def _of_text(convert: Callable[[str], str]) -> Callable[[Arguments], str]:
    return lambda arguments: convert(arguments.operand(0))


FUNCTIONS: dict[str, Callable[[Arguments], str]] = {
    "#expr": _expr,
    "#if": lambda arguments: arguments.text(1 if arguments.first else 2),
    "#ifeq": _ifeq,
    "#iferror": _iferror,
    "#ifexist": _ifexist,
    "#ifexpr": _ifexpr,
    "#switch": _switch,
    "#tag": _tag,
    "#titleparts": _titleparts,
    "anchorencode": _of_text(lambda text: text.replace(" ", "_")),
    "defaultsort": lambda _: "",
    "displaytitle": lambda _: "",
    "formatnum": _formatnum,
    "lc": _of_text(str.lower),
    "lcfirst": _of_text(lambda text: text[:1].lower() + text[1:]),
    "padleft": lambda arguments: _padding(arguments) + arguments.first,
    "padright": lambda arguments: arguments.first + _padding(arguments),
    "uc": _of_text(str.upper),
    "ucfirst": _of_text(lambda text: text[:1].upper() + text[1:]),
    "urlencode": _of_text(quote_plus),
}
