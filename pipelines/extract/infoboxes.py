"""A page's infoboxes, as the fields of one table."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import regex

from boxscribe.pipelines import sentinels as marks
from boxscribe.pipelines.languages.name_patterns import NameIndex, name_set, normalise
from boxscribe.pipelines.languages.pack import Pack
from boxscribe.pipelines.wikitext import braces
from boxscribe.pipelines.wikitext.leftover_markup import MARKUP
from boxscribe.pipelines.wikitext.limits import MAX_TABLE_CHARACTERS, require_size
from boxscribe.pipelines.wikitext.postprocess import Postprocessor
from boxscribe.pipelines.wikitext.renderer import Renderer, WikiSyntax
from boxscribe.schemas.fields import field_key, make_field
from boxscribe.schemas.rows import Field

_OPENING = re.compile(r"\{\{([^{}|]{1,200}+)")
_KEY = regex.compile(r"[\p{L}\p{N}][\w\p{N} '’()/°.,&+%#・（）-]{0,79}")  # Here, `\w` takes combining marks too.
_FILE_OR_SIZE = re.compile(r"\.(?:jpe?g|png|svg|gif|tiff?|webp|og[agv]|webm|wav|mp3|flac|pdf|djvu)$|^\d+ ?px$", re.I)
_MARKUP = re.compile(MARKUP)


class UnclosedInfoboxError(Exception):
    """Its message is the template's name."""


@dataclass(frozen=True)
class Infobox:
    type: str
    arguments: Sequence[tuple[str, str]]
    """Keys with their wikitext. An embedded infobox's stand where it does."""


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
    """What the `*` stands for in a name that is among `infoboxes`, or else all of it."""
    return (infoboxes.find(name)[0][1].strip(" /-") or name).lower()


class InfoboxSource:
    def __init__(self, pack: Pack, dialect: WikiSyntax, tidier: Postprocessor) -> None:
        self._dialect, self._tidier = dialect, tidier
        self._drop_fields = name_set(pack.tables.drop_fields)
        self._name_fields = name_set(pack.tables.name_fields)
        self._rewrites = NameIndex((key, rewrite) for rewrite in pack.tables.rewrites for key in rewrite.fields)

    def find(self, wikitext: str, names: NameIndex[None]) -> Iterator[Infobox]:
        """The outermost templates with one of these names."""
        end = 0
        for opening in _OPENING.finditer(wikitext):
            if opening.start() < end or (name := self._dialect.template_name(opening[1])) not in names:
                continue
            if (template := braces.split_template(wikitext, opening.start())) is None:
                raise UnclosedInfoboxError(name)
            parts, end = template
            yield Infobox(infobox_type(name, names), list(self._arguments(parts[1:])))

    def render(self, infoboxes: Sequence[Infobox], renderer: Renderer) -> RenderedTable:
        fields, marked, broken = [], [], False
        for key, wikitext in dict.fromkeys(argument for infobox in infoboxes for argument in infobox.arguments):
            if key in self._drop_fields or _FILE_OR_SIZE.search(wikitext):
                continue
            marked.append(renderer.render(self._rewritten(key, wikitext)))
            items = self._tidier.items(marked[-1])
            if any(map(_MARKUP.search, items)):
                broken = True
            elif items:
                fields.append(make_field(key, items))
        text = "".join(marked)
        require_size(text, MAX_TABLE_CHARACTERS, "the table")
        unrendered, dropped = renderer.ledger.holes_in(text), renderer.ledger.dropped_in(text)
        return RenderedTable(fields, frozenset(unrendered), frozenset(dropped), broken, marks.GUESS in text)

    def has_facts(self, fields: Sequence[Field]) -> bool:
        return any(field.key not in self._name_fields for field in fields)

    def _rewritten(self, key: str, wikitext: str) -> str:
        for rewrite, _ in self._rewrites.find(key):
            wikitext = re.sub(rewrite.pattern, rewrite.wikitext, wikitext)
        return wikitext

    def _arguments(self, parts: Sequence[str]) -> Iterator[tuple[str, str]]:
        for part in parts:
            name, equals, value = part.partition("=")
            if equals and (value := value.strip()) and _KEY.fullmatch(name := normalise(name)):
                yield field_key(name), value
            if "{{" in part:
                for embedded in self.find(part, self._dialect.infoboxes):
                    yield from embedded.arguments
