"""The source of a page's table: find its infoboxes, and render them as the fields of one table."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import regex

from boxscribe import sentinels
from boxscribe.languages.format_strings import Format
from boxscribe.languages.name_patterns import NameIndex, any_of, name_set, normalise
from boxscribe.languages.pack import Pack
from boxscribe.languages.page_sections import Rewrite, TablePart
from boxscribe.pipelines.extract.subject import About, Identity, attribute
from boxscribe.pipelines.wikitext import braces
from boxscribe.pipelines.wikitext.limits import MAX_LEAD_CHARACTERS, MAX_TABLE_CHARACTERS, check_size
from boxscribe.pipelines.wikitext.postprocess import MARKUP, Postprocessor
from boxscribe.pipelines.wikitext.preprocess import strip_hidden
from boxscribe.pipelines.wikitext.renderer import Renderer, WikiSyntax
from boxscribe.pipelines.wikitext.rules.filters import Filters
from boxscribe.schemas.fields import field_key, make_field
from boxscribe.schemas.rows import Field

_KEY = regex.compile(r"[\p{L}\p{N}][\w\p{N} '’()/°.,&+%#・（）-]{0,79}")  # Here, `\w` takes combining marks too.
_NAMED = re.compile(r"([^=\[{<]*)=")
_LABEL_MARKUP = re.compile(r"'{2,}|\[\[(?:[^\[\]|]*+\|)?|\]\]")
_FILE_OR_SIZE = re.compile(
    r"\.(?:jpe?g|png|svg|gif|tiff?|webp|og[agv]|webm|wav|mp3|flac|pdf|djvu)(?:\u200e| ?</\w+>)?$|^\d+ ?px$", re.I
)


class UnclosedInfoboxError(Exception):
    """An infobox is never closed. The message is the template's name."""


@dataclass(frozen=True)
class Infobox:
    type: str
    arguments: Sequence[tuple[str, str]]
    """Each key with its wikitext. The arguments of an embedded infobox are inserted at its position."""
    is_guessed: bool = False
    """Whether it may be about something else than the page's subject."""


@dataclass(frozen=True)
class RenderedTable:
    fields: Sequence[Field]
    unrendered: frozenset[str]
    dropped: frozenset[str]
    broken: bool
    """Whether a value was left out because its markup doesn't parse."""
    guessed: bool
    """Whether a value went through a guessed rule, or may not be about the page's subject."""


def infobox_type(name: str, infoboxes: NameIndex[None]) -> str:
    """The text that `*` matches in an infobox's name, or else the whole name."""
    return (infoboxes.find(name)[0][1].strip(" /-") or name).lower()


class InfoboxSource:
    def __init__(self, pack: Pack, syntax: WikiSyntax, postprocessor: Postprocessor) -> None:
        self._syntax, self._postprocessor = syntax, postprocessor
        self._drop_fields = name_set(pack.tables.drop_fields)
        self._birth_fields = name_set(pack.people.fields)
        self._name_fields = name_set(pack.tables.name_fields)
        self._rewrites = [
            (rewrite, name_set(rewrite.fields), name_set(rewrite.infoboxes)) for rewrite in pack.tables.rewrites
        ]
        self._rewrites_of = lru_cache(maxsize=1 << 14)(self._find_rewrites)
        self._parts = NameIndex((name, part) for part in pack.tables.parts for name in part.names)
        self._filters = Filters(pack)
        appendices = pack.tables.appendices
        self._appendix = re.compile(rf"\{{\{{\s*{any_of(appendices)}", re.I) if appendices else None

    def appendix(self, page_text: str) -> str:
        """The page from its first appendix on: a table template outside the lead, such as `Personendaten`."""
        found = self._appendix.search(page_text) if self._appendix else None
        return strip_hidden(page_text[found.start() :][:MAX_LEAD_CHARACTERS]) if found else ""

    def find(self, lead: str, appendix: str, title: str = "", is_biography: bool = False) -> list[Infobox]:
        """The infoboxes of the lead, but for those about another person than the page is, and the appendices."""
        found = list(self.find_named(lead, self._syntax.infoboxes))
        if len(found) > 1:
            subjects = attribute(list(map(self._identity, found)), title, lead, is_biography)
            found = [
                replace(infobox, is_guessed=about is About.UNKNOWN)
                for infobox, about in zip(found, subjects, strict=True)
                if about is not About.SOMEONE_ELSE
            ]
        return [*found, *self.find_named(appendix, self._syntax.appendices)]

    def find_named(self, wikitext: str, names: NameIndex[None]) -> Iterator[Infobox]:
        """Yield the outermost templates that have one of these names."""
        end = 0
        for call in braces.TEMPLATE_START.finditer(wikitext):
            if call.start() < end or (name := self._syntax.template_name(call[1])) not in names:
                continue
            if (template := braces.split_template(wikitext, call.start())) is None:
                raise UnclosedInfoboxError(name)
            parts, end = template
            if not (table_parts := self._parts.find(name)):
                yield Infobox(infobox_type(name, names), list(self._arguments(parts[1:])))
            elif rows := list(self._rows(table_parts[0][0], parts[1:])):
                yield Infobox(table_parts[0][0].infobox, rows)

    def render(self, infoboxes: Sequence[Infobox], renderer: Renderer) -> RenderedTable:
        fields, rendered, broken = [], [], False
        types = {argument: infobox.type for infobox in infoboxes for argument in infobox.arguments}
        for (key, wikitext), box_type in types.items():
            if key in self._drop_fields or _FILE_OR_SIZE.search(wikitext):
                continue
            for rewrite in self._rewrites_of(box_type, key):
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
        guessed = sentinels.GUESS in text or any(infobox.is_guessed for infobox in infoboxes)
        return RenderedTable(fields, unrendered, dropped, broken, guessed)

    def _find_rewrites(self, box_type: str, key: str) -> list[Rewrite]:
        return [
            rewrite
            for rewrite, fields, types in self._rewrites
            if key in fields and (box_type in types or not rewrite.infoboxes)
        ]

    def _identity(self, infobox: Infobox) -> Identity:
        names, birth = (
            " ".join(value for key, value in infobox.arguments if key in fields)
            for fields in (self._name_fields, self._birth_fields)
        )
        return Identity(infobox.type, names, birth)

    def _rows(self, part: TablePart, arguments: Sequence[str]) -> Iterator[tuple[str, str]]:
        """The keys and values that one call of a table's part gives."""
        positional = (text for text in arguments if not _NAMED.match(text))
        given = {str(position): text.strip() for position, text in enumerate(positional, start=1)}
        given |= {
            named[1].strip().lower(): text[named.end() :].strip() for text in arguments if (named := _NAMED.match(text))
        }
        for formats in part.fields.items():
            key, value = (
                Format.parse(text).fill(lambda name: given.get(name, ""), self._filters.apply) for text in formats
            )
            if key and value and _KEY.fullmatch(key := normalise(_LABEL_MARKUP.sub("", key))):
                yield field_key(key), value

    def _arguments(self, parts: Sequence[str]) -> Iterator[tuple[str, str]]:
        for part in parts:
            name, equals, value = part.partition("=")
            if equals and (value := value.strip()) and _KEY.fullmatch(name := normalise(name)):
                yield field_key(name), value
            if "{{" in part:
                for embedded in self.find_named(part, self._syntax.infoboxes):
                    yield from embedded.arguments
