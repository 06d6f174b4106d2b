"""Replace calls of templates with the wikitext that their pages make, as MediaWiki does.

Calls for which the pack has a rule are kept, at any depth, for the renderer. So is a call that can't be expanded to
the end, and there it becomes a hole. The renderer comes back with each call that its rule doesn't wholly fit.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import TYPE_CHECKING

from boxscribe.pipelines.dumps.page import Site
from boxscribe.pipelines.wikitext import limits
from boxscribe.pipelines.wikitext.preprocess import strip_hidden
from boxscribe.pipelines.wikitext.templates import output_kind
from boxscribe.pipelines.wikitext.templates.parser import Braces, Node, Part, parse
from boxscribe.pipelines.wikitext.templates.parser_functions import (
    FUNCTIONS,
    RULE_BAR,
    RULE_END,
    RULE_START,
    Arguments,
    UnrenderableError,
    trim,
    variable,
)
from boxscribe.pipelines.wikitext.templates.store import TemplateStore
from boxscribe.sentinels import logged_name

if TYPE_CHECKING:
    from boxscribe.pipelines.wikitext.renderer import WikiSyntax

EXPANDER_VERSION = 2
"""Raise it when the same template pages give other text."""

_NAME = re.compile(r"\{\{([^{}|]*+)")
_SAFE_SUBST = re.compile(r"^safesubst:\s*", re.I)
_DRAWING_TAG = re.compile(
    r"<(table|gallery|imagemap|timeline|score|hiero|mapframe|maplink|graph|syntaxhighlight|source|inputbox|categorytree)"
    r"(?=[\s/>{])",
    re.I,
)
_TODAY = re.compile(r"(?:CURRENT|LOCAL)[A-Z]+\d?|#time[lf]*:.*", re.S)
_BLOCK_STARTS = ("{|", ":", ";", "#", "*")
_LINK_OR_BAR = re.compile(r"(\[\[(?:[^\[\]]|\[(?!\[)|\](?!\]))*+\]\])|\|")
_AS_WIKITEXT = str.maketrans({"{": "&#123;", "}": "&#125;", RULE_START: "{{", RULE_BAR: "|", RULE_END: "}}"})
_CHARACTERS_PER_STEP = 32
_CACHED_CHARACTERS = 2_000_000
"""The most wikitext whose parse trees are cached. They take some forty times as many bytes of memory."""


class TemplatePages:
    """A wiki's template pages, each parsed when it is first called."""

    def __init__(self, store: TemplateStore, site: Site) -> None:
        self.store = store
        self.namespaces = {str(key): name for key, name in site.namespaces.items()} | {"": "", "0": ""}
        self._parsed: dict[str, list[Node] | None] = {}
        self._characters = 0

    def page(self, name: str) -> list[Node] | None:
        if name not in self._parsed:
            if self._characters > _CACHED_CHARACTERS:
                self._parsed, self._characters = {}, 0
            body = self.store.body(name)
            # `strip_hidden` would drop a table or a map unnoticed. As a call of `#tag`, it fails if it is reached.
            self._parsed[name] = None if body is None else parse(strip_hidden(_DRAWING_TAG.sub(r"{{#tag:\1}}", body)))
            self._characters += len(name) + len(body or "")
        return self._parsed[name]


@dataclass(slots=True)
class _Frame:
    """The page being expanded, with its arguments. The article's own frame has no `caller`, and has its `source`."""

    name: str = ""
    caller: "_Frame | None" = None
    source: str = ""
    arguments: dict[str, Part] = field(default_factory=dict)
    values: dict[str, str] = field(default_factory=dict)
    overruled: Braces | None = None
    """The call in the article that is expanded although it has a rule."""

    def is_inside(self, name: str) -> bool:
        return self.caller is not None and (self.name == name or self.caller.is_inside(name))


class Expander:
    """Expands the calls of one article. Its limits count steps and not seconds, so every machine gives the same."""

    def __init__(self, pages: TemplatePages, syntax: "WikiSyntax", title: str) -> None:
        self._pages, self._syntax, self._title = pages, syntax, title
        self._steps = self._last_step = self._depth = 0
        self.obstacles: dict[str, str] = {}
        """For each template that stayed unexpanded, why."""

    def expand(self, wikitext: str, in_prose: bool = False) -> str:
        """Expand the calls in wikitext that has been through `strip_hidden`. Blocks are refused only `in_prose`."""
        if all(self._pack_decides(self._syntax.template_name(name)) for name in _NAME.findall(wikitext)):
            return wikitext
        return self._article(parse(wikitext), _Frame(source=wikitext), in_prose, 0)

    def printed(self, call: str) -> str | None:
        """The wikitext that one call makes, be it text or a box. None if that can't be known."""
        try:
            return self._from_article(parse(call), _Frame(source=call))
        except UnrenderableError:
            return None

    def instead_of_rule(self, call: str, in_prose: bool) -> str | None:
        """The text that a template's own page makes of a call, whatever the pack says. None if it makes none."""
        nodes = parse(call)
        if len(nodes) != 1 or isinstance(nodes[0], str) or not self._pack_decides(self._syntax.called_name(call)):
            return None
        try:
            printed = self._from_article(nodes, _Frame(source=call, overruled=nodes[0]))
        except UnrenderableError:
            return None
        return printed if output_kind.is_text(printed) and not (in_prose and output_kind.is_block(printed)) else None

    def _article(self, nodes: list[Node], frame: _Frame, in_prose: bool, depth: int) -> str:
        return "".join(
            node if isinstance(node, str) else self._call_in_article(node, frame, in_prose, depth) for node in nodes
        )

    def _call_in_article(self, call: Braces, frame: _Frame, in_prose: bool, depth: int) -> str:
        source = frame.source[call.start : call.end]
        if call.is_parameter or depth > limits.MAX_NESTING:
            return source
        name = self._syntax.called_name(source)
        if not self._pack_decides(name):
            try:
                printed = self._from_article([call], frame)
                if not output_kind.is_text(printed) or (in_prose and _breaks_prose(printed, call, frame.source)):
                    raise UnrenderableError("makes a box, a note or an error message")
                return printed
            except UnrenderableError as error:
                if not self._syntax.knows(name):
                    failed = error.failed_call or source
                    self.obstacles[logged_name(self._syntax.called_name(failed))] = str(error)
                    return failed
        if not self._syntax.rules.prints(name):
            return source
        inside = partial(self._article, frame=frame, in_prose=in_prose, depth=depth + 1)
        return "{{" + "|".join([inside(call.title), *_arguments_as_text(call.parts, inside)]) + "}}"

    def _pack_decides(self, name: str) -> bool:
        """Whether the pack decides what a template gives. A rule that only guesses its text yields to its page."""
        return self._syntax.knows(name) and not self._syntax.rules.guesses_text(name)

    def _from_article(self, nodes: list[Node], frame: _Frame) -> str:
        self._depth = 0
        self._last_step = min(self._steps + limits.MAX_CALL_STEPS, limits.MAX_PAGE_STEPS)
        text = self._text(nodes, frame)
        if len(text) > limits.MAX_EXPANDED_CHARACTERS:
            raise UnrenderableError("makes too much text")
        # The renderer parses this again, and must find no syntax in the braces and bars that came out as text.
        text = _LINK_OR_BAR.sub(lambda found: found[1] or "&#124;", text)
        return output_kind.without_hidden(text.translate(_AS_WIKITEXT))

    def _text(self, nodes: list[Node], frame: _Frame) -> str:
        self._steps += 1 + len(nodes)
        if self._steps > self._last_step:
            raise UnrenderableError("takes too many steps")
        if self._depth >= limits.MAX_EXPANSION_DEPTH:
            raise UnrenderableError("nests too deeply")
        self._depth += 1
        text = ""
        for node in nodes:
            if isinstance(node, str):
                text += node
            elif node.is_parameter:
                text += self._parameter(node, frame)
            else:
                try:
                    inserted = self._call(node, frame)
                except UnrenderableError as error:
                    if frame.caller is None and not error.failed_call:
                        error.failed_call = frame.source[node.start : node.end]
                    raise
                text += "\n" * (inserted.startswith(_BLOCK_STARTS) and not text.endswith("\n")) + inserted
            if len(text) > limits.MAX_PIECE_CHARACTERS:
                raise UnrenderableError("makes too much text")
        self._depth -= 1
        self._steps += len(text) // _CHARACTERS_PER_STEP
        return text

    def _parameter(self, parameter: Braces, frame: _Frame) -> str:
        key = trim(self._text(parameter.title, frame))
        if key in frame.values:
            return frame.values[key]
        if frame.caller and (argument := frame.arguments.get(key)):
            text = self._text(argument.value, frame.caller)
            return frame.values.setdefault(key, text if argument.name is None else trim(text))
        return self._text(parameter.parts[0].whole, frame) if parameter.parts else "{{{" + key + "}}}"

    def _call(self, call: Braces, frame: _Frame) -> str:
        written = _SAFE_SUBST.sub("", trim(self._text(call.title, frame)))
        if not call.parts and (value := variable(written, self._title)) is not None:
            return value
        prefix, colon, first = written.partition(":")
        if colon and (function := FUNCTIONS.get(prefix.lower())):
            return function(Arguments(trim(first), call.parts, partial(self._text, frame=frame)))
        if colon and prefix.lower() == "ns" and trim(first) in self._pages.namespaces:
            return self._pages.namespaces[trim(first)]
        name = self._syntax.template_name(written)
        if self._syntax.is_table(name):
            raise UnrenderableError("draws an infobox")
        if call is frame.overruled:
            return self._transclude(self._syntax.bare_name(written), call.parts, frame)
        if not self._pack_decides(name):
            depth = self._depth
            try:
                return self._transclude(name, call.parts, frame)
            except UnrenderableError:
                if not self._syntax.knows(name):
                    raise
                self._depth = depth
        parts = call.parts if self._syntax.rules.prints(name) else []
        arguments = _arguments_as_text(parts, partial(self._text, frame=frame))
        return RULE_START + RULE_BAR.join([name, *arguments]) + RULE_END

    def _transclude(self, name: str, parts: list[Part], caller: _Frame) -> str:
        name = (name, *self._pages.store.redirects(name))[-1]
        if _TODAY.fullmatch(name) or (page := self._pages.page(name)) is None:
            raise UnrenderableError(self._why_missing(name, caller))
        if caller.is_inside(name):
            raise UnrenderableError("calls itself")
        frame, positions = _Frame(name, caller), count(1)
        self._steps += len(parts)
        for part in parts:
            frame.arguments[str(next(positions)) if part.name is None else trim(self._text(part.name, caller))] = part
        return self._text(page, frame)

    def _why_missing(self, name: str, caller: _Frame) -> str:
        function = name.partition(":")[0].lower()
        if function == "#invoke":
            return "needs Lua"
        if function in ("#property", "#statements"):
            return "needs Wikidata"
        if _TODAY.fullmatch(name):
            return "needs #time" if function.startswith("#") else "needs today's date"
        if name in self._pages.store:
            return "has a page that is too large, or leads to no template"
        return "has no page" if caller.caller is None else f"needs {{{{{name.partition(':')[0][:60]}}}}}"


def _arguments_as_text(parts: list[Part], expand: Callable[[list[Node]], str]) -> list[str]:
    """Expand arguments for the renderer to parse again. If one gains an `=`, all are numbered, so it names nothing."""
    texts = [(None if part.name is None else expand(part.name), expand(part.value)) for part in parts]
    if any(name is None and "=" in value for name, value in texts):
        positions = count(1)
        texts = [(str(next(positions)) if name is None else name, value) for name, value in texts]
    return [value if name is None else f"{name}={value}" for name, value in texts]


def _breaks_prose(printed: str, call: Braces, paragraph: str) -> bool:
    """Whether a call's text is a block, or a notice that an editor put on a line of the paragraph."""
    if output_kind.is_block(printed):
        return True
    if call.start and paragraph[call.start - 1] != "\n":
        return False
    ends_paragraph = call.start > 0 and not paragraph[call.end :].strip()
    is_notice = output_kind.is_remark(printed) and not (call.start == 0 and output_kind.opening_name(printed))
    return is_notice or (ends_paragraph and len(printed.split()) > 3)
