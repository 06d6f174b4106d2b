"""Write the invented wiki in MediaWiki's export format."""

import bz2
from datetime import UTC, datetime, timedelta
from typing import Any

from lxml import etree
from lxml.builder import ElementMaker

from boxscribe.demo.wiki import Page, Phrasebook, invent_pages
from boxscribe.errors import InputError
from boxscribe.messages import suggest
from boxscribe.storage.location import Location

LANGUAGES = ("en", "fr", "de")

_EXPORT = "http://www.mediawiki.org/xml/export-0.11/"
_XML = "{http://www.w3.org/XML/1998/namespace}"
_FIRST_EDIT = datetime(2024, 1, 1, tzinfo=UTC)
_E = ElementMaker(namespace=_EXPORT, nsmap={None: _EXPORT})


def write_dump(file: Location, lang: str, people: int, seed: int = 0) -> None:
    """Write a bz2 dump of `people` biographies and a few pages that give no row. It is deterministic."""
    if lang not in LANGUAGES:
        raise InputError(f"The demo has no language '{lang}'. {suggest(lang, LANGUAGES)}")
    book = Phrasebook.load(lang)
    pages = (_page(page, page_id) for page_id, page in enumerate(invent_pages(book, people, seed), start=1))
    export = _E.mediawiki(_siteinfo(book, lang), *pages, {"version": "0.11", f"{_XML}lang": lang})
    file.write_bytes(bz2.compress(etree.tostring(export, encoding="utf-8", pretty_print=True)))


def _siteinfo(book: Phrasebook, lang: str) -> Any:
    namespaces = (_E.namespace(name, key=str(key), case="first-letter") for key, name in book.namespaces.items())
    return _E.siteinfo(
        _E.sitename("Invented people"),
        _E.dbname(f"{lang}wiki"),
        _E.base(f"https://{lang}.wiki.example/wiki/Main_Page"),
        _E.generator("boxscribe demo"),
        _E.case("first-letter"),
        _E.namespaces(*namespaces),
    )


def _page(page: Page, page_id: int) -> Any:
    revision = _E.revision(
        _E.id(str(1_000_000 + page_id)),
        _E.timestamp(f"{_FIRST_EDIT + timedelta(hours=page_id):%Y-%m-%dT%H:%M:%SZ}"),
        _E.contributor(_E.username("boxscribe"), _E.id("1")),
        _E.model("wikitext"),
        _E.format("text/x-wiki"),
        _E.text(page.text, {"bytes": str(len(page.text.encode())), f"{_XML}space": "preserve"}),
    )
    redirect = [_E.redirect(title=page.redirect)] if page.redirect else []
    return _E.page(_E.title(page.title), _E.ns(str(page.namespace)), _E.id(str(page_id)), *redirect, revision)
