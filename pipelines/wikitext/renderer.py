"""A piece of wikitext, rendered as text with marks."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import mwparserfromhell
from babel import Locale
from mwparserfromhell.nodes import ExternalLink, Template, Wikilink

from boxscribe.pipelines import sentinels as marks
from boxscribe.pipelines.dumps.page import CATEGORY_NAMESPACE, FILE_NAMESPACE, TEMPLATE_NAMESPACE, Site
from boxscribe.pipelines.languages.name_patterns import any_of, name_set, normalise
from boxscribe.pipelines.languages.pack import Pack
from boxscribe.pipelines.wikitext import braces
from boxscribe.pipelines.wikitext.limits import MAX_PIECE_CHARACTERS, Deadline, require_size
from boxscribe.pipelines.wikitext.preprocess import mark_up
from boxscribe.pipelines.wikitext.rules.apply import Call, Rules
from boxscribe.pipelines.wikitext.templates import output_kind as layout
from boxscribe.pipelines.wikitext.templates.expander import Expander, TemplatePages
from boxscribe.pipelines.wikitext.templates.store import TemplateStore

_SIMPLE_LINK = re.compile(r"\[\[(?:[^\[\]{}|:\n]*+\|([^\[\]{}|=]++)|([^\[\]{}|:=\n]++))\]\]")
_FEWEST_TABLE_FIELDS = 3
_SOUND_FILES = (".ogg", ".oga", ".wav", ".mp3", ".flac")
_WIKI_CODES = frozenset([*Locale("en").languages, "simple", "als", "bat-smg", "be-x-old", "zh-min-nan", "zh-yue"])


class WikiSyntax:
    """The wikitext of one wiki: the names of its namespaces and tables, and its templates' rules and pages."""

    def __init__(self, pack: Pack, site: Site, templates: TemplateStore | None = None) -> None:
        def prefix(number: int, *names: str) -> str:
            return any_of({*names, site.namespaces.get(number) or names[0]})

        self.rules = Rules(pack)
        self.library = TemplatePages(templates, site) if templates else None
        self.infoboxes = name_set(pack.tables.infoboxes)
        self.appendices = name_set(pack.tables.appendices)
        self.category_prefix = prefix(CATEGORY_NAMESPACE, "Category", *pack.namespaces.category)
        file_prefix = prefix(FILE_NAMESPACE, "File", "Image", *pack.namespaces.file)
        self._hidden = re.compile(rf"\s*(?:{file_prefix}|{self.category_prefix})\s*:", re.I)
        template_prefix = prefix(TEMPLATE_NAMESPACE, "Template", *pack.namespaces.template)
        self._template_prefix = re.compile(rf"^(?:(?:safe)?subst:)? ?(?:{template_prefix} ?: ?)?", re.I)

    def template_name(self, written: str) -> str:
        """The name as the pack has it, which for an alias is that of the page to which it redirects."""
        name = normalise(written if written.isascii() else marks.plain(written).replace("\u200e", ""))
        name = self._template_prefix.sub("", name) if ":" in name else name
        if self.library is None or self.knows(name):
            return name
        return next(filter(self.knows, self.library.table.redirects(name)), name)

    def knows(self, name: str) -> bool:
        return self.rules.knows(name) or self.is_table(name)

    def expands(self, call: str, title: str = "") -> bool:
        """Whether the template's own page makes text of a call such as `{{lang-x|Una}}`, so that it needs no rule."""
        if self.library is None:
            return False
        expander = Expander(self.library, self, title)
        return expander.expand(call) != call and not expander.obstacles

    def is_table(self, name: str) -> bool:
        return name in self.infoboxes or name in self.appendices

    def is_hidden_link(self, target: str) -> bool:
        """Whether this is a picture, a category or a link to another language, none of which stands in the text."""
        prefix, colon, _ = target.partition(":")
        return bool(colon) and (prefix.strip() in _WIKI_CODES or bool(self._hidden.match(target)))


class Renderer:
    """Renders the pieces of one page, and keeps the ledger of its templates."""

    def __init__(self, dialect: WikiSyntax, title: str) -> None:
        self.ledger = marks.TemplateLog()
        self._dialect, self._title = dialect, title
        self._deadline = Deadline()
        self._in_prose = False
        self._expander = Expander(dialect.library, dialect, title) if dialect.library else None

    @property
    def obstacles(self) -> Mapping[str, str]:
        """For each template whose page couldn't be expanded, why."""
        return self._expander.obstacles if self._expander else {}

    def stands_apart(self, call: str) -> bool:
        """Whether the template's page shows it to be a box, a banner or a hatnote."""
        printed = self._expander.printed(call) if self._expander else None
        if printed is None or not layout.is_text(printed) or layout.is_block(printed):
            return printed is not None
        return layout.is_remark(printed) and not layout.opening_name(printed)

    def opening(self, call: str) -> str:
        """The wikitext of a call that begins the article, with the subject's name in bold. Of any other, nothing."""
        printed = self._expander.printed(call) if self._expander and "|" in call else None
        if not printed or not layout.is_text(printed) or layout.is_block(printed):
            return ""
        name = layout.opening_name(printed).casefold().split()
        return printed.strip() if set(name) & set(self._title.casefold().split()) else ""

    def render(self, wikitext: str, in_prose: bool = False) -> str:
        """`wikitext` has been through `strip_hidden`."""
        require_size(wikitext, MAX_PIECE_CHARACTERS, "a value or the first paragraph")
        self._in_prose = in_prose
        if self._expander and "{{" in wikitext:
            wikitext = self._expander.expand(wikitext, in_prose)
        text = mark_up(wikitext)
        if "[[" in text:
            text = _SIMPLE_LINK.sub(lambda link: f"{marks.LINK_START}{link[1] or link[2]}{marks.LINK_END}", text)
        if "{{" not in text and "[[" not in text:
            return text
        self._deadline.check()
        # Kept off the start of a line, nothing can open a heading, a list or a table.
        line = " " + braces.well_nested(text).replace("\n", " ")
        return self._nodes(mwparserfromhell.parse(line, skip_style_tags=True))[1:]

    def _nodes(self, code: Any) -> str:
        return "".join(map(self._node, code.nodes))

    def _node(self, node: Any) -> str:
        if isinstance(node, Template):
            return self._template(node)
        if isinstance(node, Wikilink):
            target = self._nodes(node.title)
            if self._dialect.is_hidden_link(target):
                return ""
            if target.rstrip().lower().endswith(_SOUND_FILES):
                return marks.MUTE
            label = self._nodes(node.text) if node.text else target.strip().removeprefix(":")
            return f"{marks.LINK_START}{label}{marks.LINK_END}"
        if isinstance(node, ExternalLink):
            return self._nodes(node.url)
        return str(node)

    def _template(self, template: Any) -> str:
        name = self._dialect.template_name(self._nodes(template.name))
        # In prose, a short call under a table's name is some inline template, and so a hole.
        if self._dialect.is_table(name) and not (self._in_prose and 0 < len(template.params) < _FEWEST_TABLE_FIELDS):
            return ""
        rendered: dict[int, str] = {}

        def argument(index: int, value: Any) -> str:
            if index not in rendered:
                rendered[index] = self._nodes(value)
            return rendered[index]

        arguments: dict[str, Callable[[], str]] = {
            str(parameter.name).strip().lower(): partial(argument, index, parameter.value)
            for index, parameter in enumerate(template.params)
        }
        return self._dialect.rules.render(Call(name, self._title, arguments), self.ledger)
