"""The source of a page's table: find its infoboxes, and render them as the fields of one table."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import regex

from boxscribe.pipelines import sentinels
from boxscribe.pipelines.languages.name_patterns import NameIndex, any_of, name_set, normalise
from boxscribe.pipelines.languages.pack import Pack
from boxscribe.pipelines.wikitext import braces
from boxscribe.pipelines.wikitext.limits import MAX_LEAD_CHARACTERS, MAX_TABLE_CHARACTERS, check_size
from boxscribe.pipelines.wikitext.postprocess import MARKUP, Postprocessor
from boxscribe.pipelines.wikitext.preprocess import strip_hidden
from boxscribe.pipelines.wikitext.renderer import Renderer, WikiSyntax
from boxscribe.schemas.fields import field_key, make_field
from boxscribe.schemas.rows import Field

_KEY = regex.compile(r"[\p{L}\p{N}][\w\p{N} '’()/°.,&+%#・（）-]{0,79}")  # Here, `\w` takes combining marks too.
_FILE_OR_SIZE = re.compile(r"\.(?:jpe?g|png|svg|gif|tiff?|webp|og[agv]|webm|wav|mp3|flac|pdf|djvu)$|^\d+ ?px$", re.I)


class UnclosedInfoboxError(Exception):
    """An infobox is never closed. The message is the template's name."""


@dataclass(frozen=True)
class Infobox:
    type: str
    arguments: Sequence[tuple[str, str]]
    """Each key with its wikitext. The arguments of an embedded infobox are inserted at its position."""


@dataclass(frozen=True)
class RenderedTable:
    fields: Sequence[Field]
    unrendered: frozenset[str]
    dropped: frozenset[str]
    broken: bool
    """Whether a value was left out because its markup doesn't parse."""
    guessed: bool
    """Whether a value went through a guessed rule."""


def infobox_type(name: str, infoboxes: NameIndex[None]) -> str:
    """The text that `*` matches in an infobox's name, or else the whole name."""
    return (infoboxes.find(name)[0][1].strip(" /-") or name).lower()


class InfoboxSource:
    def __init__(self, pack: Pack, syntax: WikiSyntax, postprocessor: Postprocessor) -> None:
        self._syntax, self._postprocessor = syntax, postprocessor
        self._drop_fields = name_set(pack.tables.drop_fields)
        self._rewrites = NameIndex((key, rewrite) for rewrite in pack.tables.rewrites for key in rewrite.fields)
        appendices = pack.tables.appendices
        self._appendix = re.compile(rf"\{{\{{\s*{any_of(appendices)}", re.I) if appendices else None

    def appendix(self, page_text: str) -> str:
        """The page from its first appendix on: a table template outside the lead, such as `Personendaten`."""
        found = self._appendix.search(page_text) if self._appendix else None
        return strip_hidden(page_text[found.start() :][:MAX_LEAD_CHARACTERS]) if found else ""

    def find(self, lead: str, appendix: str) -> list[Infobox]:
        return [*self.find_named(lead, self._syntax.infoboxes), *self.find_named(appendix, self._syntax.appendices)]

    def find_named(self, wikitext: str, names: NameIndex[None]) -> Iterator[Infobox]:
        """Yield the outermost templates that have one of these names."""
        end = 0
        for call in braces.TEMPLATE_START.finditer(wikitext):
            if call.start() < end or (name := self._syntax.template_name(call[1])) not in names:
                continue
            if (template := braces.split_template(wikitext, call.start())) is None:
                raise UnclosedInfoboxError(name)
            parts, end = template
            yield Infobox(infobox_type(name, names), list(self._arguments(parts[1:])))

    def render(self, infoboxes: Sequence[Infobox], renderer: Renderer) -> RenderedTable:
        fields, rendered, broken = [], [], False
        for key, wikitext in dict.fromkeys(argument for infobox in infoboxes for argument in infobox.arguments):
            if key in self._drop_fields or _FILE_OR_SIZE.search(wikitext):
                continue
            for rewrite, _ in self._rewrites.find(key):
                wikitext = re.sub(rewrite.pattern, rewrite.wikitext, wikitext)
            rendered.append(renderer.render(wikitext))
            items = self._postprocessor.items(rendered[-1])
            if any(map(MARKUP.search, items)):
                broken = True
            elif items:
                fields.append(make_field(key, items))
        text = "".join(rendered)
        check_size(text, MAX_TABLE_CHARACTERS, "the table")
        unrendered, dropped = renderer.template_log.holes_in(text), renderer.template_log.dropped_in(text)
        return RenderedTable(fields, unrendered, dropped, broken, sentinels.GUESS in text)

    def _arguments(self, parts: Sequence[str]) -> Iterator[tuple[str, str]]:
        for part in parts:
            name, equals, value = part.partition("=")
            if equals and (value := value.strip()) and _KEY.fullmatch(name := normalise(name)):
                yield field_key(name), value
            if "{{" in part:
                for embedded in self.find_named(part, self._syntax.infoboxes):
                    yield from embedded.arguments
