"""Render a piece of wikitext as text with sentinels."""

import re
import time
from typing import Any

import mwparserfromhell
from babel import Locale
from mwparserfromhell.nodes import ExternalLink, Template, Wikilink

from boxscribe.languages.name_patterns import any_of, name_set, normalise
from boxscribe.languages.pack import Pack
from boxscribe.pipelines.dumps.page import CATEGORY_NAMESPACE, FILE_NAMESPACE, TEMPLATE_NAMESPACE, Site
from boxscribe.pipelines.wikitext import braces, limits
from boxscribe.pipelines.wikitext.joins import join_apart
from boxscribe.pipelines.wikitext.preprocess import replace_markup
from boxscribe.pipelines.wikitext.rules.apply import Rules
from boxscribe.pipelines.wikitext.rules.call import TemplateCall
from boxscribe.pipelines.wikitext.templates import output_kind
from boxscribe.pipelines.wikitext.templates.expander import Expander, TemplatePages
from boxscribe.pipelines.wikitext.templates.store import TemplateStore
from boxscribe.sentinels import ITEM, LINK_END, LINK_START, OMITTED, TemplateLog, has_hole, plain

_SIMPLE_LINK = re.compile(r"\[\[(?:[^\[\]{}|:\n]*+\|([^\[\]{}|=]++)|([^\[\]{}|:=\n]++))\]\]")
_SPACE_ENTITY = re.compile("&#(?:0*32|[xX]0*20);")
"""A space that is written so that no template trims it."""
_NUMBERED_NAME = re.compile(r"[IVXL]|[^.!?]{1,80}(?:\s|&nbsp;)(?:[A-Z]|[IVXL]{2,7}|\d{1,3})")
_MIN_TABLE_FIELDS = 3
_MAX_PAGES_FOR_RULES = 3
_AUDIO_SUFFIXES = (".ogg", ".oga", ".wav", ".mp3", ".flac")
_WIKI_CODES = frozenset([*Locale("en").languages, "simple", "als", "bat-smg", "be-x-old", "zh-min-nan", "zh-yue"])


class WikiSyntax:
    """What is specific to one wiki's wikitext: namespace and infobox names, template rules and template pages."""

    def __init__(self, pack: Pack, site: Site, templates: TemplateStore | None = None) -> None:
        def prefix(number: int, *names: str) -> str:
            return any_of({*names, site.namespaces.get(number) or names[0]})

        self.rules = Rules(pack)
        self.template_pages = TemplatePages(templates, site) if templates else None
        self.infoboxes = name_set(pack.tables.infoboxes)
        self.appendices = name_set(pack.tables.appendices)
        self.category_prefix = prefix(CATEGORY_NAMESPACE, "Category", *pack.namespaces.category)
        file_prefix = prefix(FILE_NAMESPACE, "File", "Image", *pack.namespaces.file)
        self._hidden = re.compile(rf"\s*(?:{file_prefix}|{self.category_prefix})\s*:", re.I)
        template_prefix = prefix(TEMPLATE_NAMESPACE, "Template", *pack.namespaces.template)
        self._template_prefix = re.compile(rf"^(?:(?:safe)?subst:)? ?(?:{template_prefix} ?: ?)?", re.I)

    def bare_name(self, written: str) -> str:
        """Normalise a template's name, and take off its namespace."""
        name = normalise(written if written.isascii() else plain(written).replace("\u200e", ""))
        return self._template_prefix.sub("", name) if ":" in name else name

    def template_name(self, written: str) -> str:
        """Normalise a template's name, and follow its redirects if they lead to a name that the pack knows."""
        name = self.bare_name(written)
        if self.template_pages is None or self.knows(name):
            return name
        return next(filter(self.knows, self.template_pages.store.redirects(name)), name)

    def called_name(self, call: str) -> str:
        return self.template_name(call[2:-2].partition("|")[0])

    def knows(self, name: str) -> bool:
        return self.rules.knows(name) or self.is_table(name)

    def is_table(self, name: str) -> bool:
        return name in self.infoboxes or name in self.appendices

    def is_hidden_link(self, target: str) -> bool:
        """Whether this links to a picture, a category or another language, none of which appears in the text."""
        prefix, colon, _ = target.partition(":")
        return bool(colon) and (prefix.strip() in _WIKI_CODES or bool(self._hidden.match(target)))


class Renderer:
    """Renders the values and paragraphs of one page, and logs the templates that printed nothing."""

    def __init__(self, syntax: WikiSyntax, title: str) -> None:
        self.template_log = TemplateLog()
        self._syntax, self._title = syntax, title
        self._deadline = time.thread_time() + limits.MAX_CPU_SECONDS
        self._in_prose = False
        self._from_page: list[str] = []
        """The templates whose pages are being rendered in place of their rules, the outermost first."""
        self.expander = Expander(syntax.template_pages, syntax, title) if syntax.template_pages else None

    def is_box(self, call: str) -> bool:
        """Whether the template's page expands to a box, a banner or a hatnote."""
        printed = self.expander.printed(call) if self.expander else None
        if printed is None or not output_kind.is_text(printed) or output_kind.is_block(printed):
            return printed is not None
        return output_kind.is_remark(printed) and not output_kind.opening_name(printed)

    def expand_first_sentence(self, call: str) -> str:
        """The expansion of a call if it starts with the subject's name in bold, as an article does. Otherwise ""."""
        printed = self.expander.printed(call) if self.expander and "|" in call else None
        if not printed or not output_kind.is_text(printed) or output_kind.is_block(printed):
            return ""
        name = output_kind.opening_name(printed).casefold().split()
        return printed.strip() if set(name) & set(self._title.casefold().split()) else ""

    def render(self, wikitext: str, in_prose: bool = False) -> str:
        """Render wikitext that has been through `strip_hidden`."""
        limits.check_size(wikitext, limits.MAX_PIECE_CHARACTERS, "a value or the first paragraph")
        self._in_prose = in_prose
        if self.expander and "{{" in wikitext:
            wikitext = self.expander.expand(wikitext, in_prose)
        text = self._expanded(wikitext)
        return _SPACE_ENTITY.sub(" ", text) if "&#" in text else text

    def _expanded(self, wikitext: str) -> str:
        text = replace_markup(wikitext)
        if "[[" in text:
            text = _SIMPLE_LINK.sub(lambda link: f"{LINK_START}{link[1] or link[2]}{LINK_END}", text)
        if "{{" not in text and "[[" not in text:
            return text
        if time.thread_time() > self._deadline:
            raise limits.LimitExceededError("too_slow", f"parsing took more than {limits.MAX_CPU_SECONDS:g} s")
        # With nothing at the start of a line, the parser can't see a heading, a list or a table.
        line = " " + braces.escape_unpaired(text).replace("\n", " ")
        return self._nodes(mwparserfromhell.parse(line, skip_style_tags=True))[1:]

    def _nodes(self, code: Any) -> str:
        nodes = code.nodes
        pieces = list(map(self._node, nodes))
        if self._in_prose:
            return join_apart(pieces, " ")
        for at in range(1, len(pieces) - 1):
            if pieces[at].isspace() and all(self._is_country(nodes[i]) and plain(pieces[i]) for i in (at - 1, at + 1)):
                pieces[at] = ITEM
        return join_apart(pieces, ITEM)

    def _is_country(self, node: Any) -> bool:
        """Whether this template prints a country, whose flag parts it from the one before."""
        return isinstance(node, Template) and self._syntax.rules.is_country(self._syntax.template_name(str(node.name)))

    def _node(self, node: Any) -> str:
        if isinstance(node, Template):
            text = self._template(node)
            # As after a link, a dot after {{nobr|Charles X}} belongs to no initial or ordinal.
            is_name = self._in_prose and _NUMBERED_NAME.fullmatch(plain(text))
            return f"{LINK_START}{text}{LINK_END}" if is_name else text
        if isinstance(node, Wikilink):
            target = self._nodes(node.title)
            if self._syntax.is_hidden_link(target):
                return ""
            if target.rstrip().lower().endswith(_AUDIO_SUFFIXES):
                return OMITTED
            label = self._nodes(node.text) if node.text else target.strip().removeprefix(":")
            return f"{LINK_START}{label}{LINK_END}"
        if isinstance(node, ExternalLink):
            return self._nodes(node.url)
        return str(node)

    def _template(self, template: Any) -> str:
        name = self._syntax.template_name(self._nodes(template.name))
        # In prose, a short call with an infobox's name is really an inline template, and so leaves a hole.
        if self._syntax.is_table(name) and not (self._in_prose and 0 < len(template.params) < _MIN_TABLE_FIELDS):
            return ""
        arguments = {str(parameter.name).strip().lower(): parameter.value for parameter in template.params}
        output = self._syntax.rules.render(TemplateCall(name, self._title, arguments, self._nodes), self.template_log)
        from_page = None if output.is_complete else self._own_page(name, template)
        return output.text if from_page is None else from_page

    def _own_page(self, name: str, template: Any) -> str | None:
        """Render a call that its rule can't from the template's page. None if that fails, or leaves a hole."""
        if not self.expander or name in self._from_page or len(self._from_page) >= _MAX_PAGES_FOR_RULES:
            return None
        if (printed := self.expander.instead_of_rule(str(template), self._in_prose)) is None:
            return None
        self._from_page.append(name)
        text = self._expanded(printed)
        self._from_page.pop()
        return None if has_hole(text) else text
