"""The sections of a pack that say where a page's subject, table and first sentence are."""

import re
from typing import Self

from pydantic import model_validator

from boxscribe.languages.value_types import Names, Regex, Words
from boxscribe.schemas.base import StrictModel


class Namespaces(StrictModel):
    """Namespace aliases, in addition to the English names and those in the dump's `<siteinfo>`."""

    file: Names = ()
    category: Names = ()
    template: Names = ()


class People(StrictModel):
    """Signals of a biography. Any one is enough, unless the page's infobox is one of `other_infoboxes`."""

    categories: tuple[Regex, ...] = ()
    templates: Names = ()
    fields: Names = ()
    other_infoboxes: Names = ()


class Rewrite(StrictModel):
    """A substitution that mimics how an infobox itself formats some fields, such as spelling out `6.6.1799`."""

    fields: Names
    pattern: Regex
    wikitext: str
    infoboxes: Names = ()
    """The types of infobox that do so. Without any, all do."""

    @model_validator(mode="after")
    def _check_groups(self) -> Self:
        try:
            re.sub(self.pattern, self.wikitext, "")
        except (re.error, IndexError) as error:
            raise ValueError(f"`wikitext` doesn't fit `pattern` ({error}). Write its groups as \\1, \\2") from None
        return self


class TablePart(StrictModel):
    """Templates that give an infobox's rows by position, such as `{{Taxobox | famille | Gliridae}}`."""

    names: Names
    infobox: str
    """The type of the infobox that they make."""
    fields: dict[str, str] = {}
    """The format of each key, and of its value."""


class Tables(StrictModel):
    infoboxes: Names = ()
    appendices: Names = ()
    """Table templates that may appear anywhere on the page."""
    drop_fields: Names = ()
    name_fields: Names = ()
    """Fields that only repeat the title: a table needs more than these."""
    drop_text: tuple[Regex, ...] = ()
    rewrites: tuple[Rewrite, ...] = ()
    parts: tuple[TablePart, ...] = ()


class Sentences(StrictModel):
    stop_words: Words = ()
    abbreviations: Words = ()
    """Abbreviations that never end a sentence."""
    final_abbreviations: Words = ()
    """Abbreviations that end a sentence only before a word that typically opens one. `*stl.` is an ending."""
    openers: Words = ()
    """Words that typically open a sentence, besides the stop words."""
    ordinal_dot: bool = False
    fillers: Words = ()
    """Words that only introduce a pronunciation or an age, and are removed with it."""
    holes: tuple[Regex, ...] = ()
    writers: Names = ()
    """Templates that write the first sentence, so that the one in the wikitext is the second."""
    bold_name: bool = False
    """Whether to reject a first sentence that has no name in bold."""
