"""Parse the elements of a dump, in export schemas 0.3 to 0.11: the header, a page's head, a revision."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlsplit

from lxml import etree

from boxscribe.pipelines.dumps.page import ARTICLE_NAMESPACE, MAX_PAGE_BYTES, Page, Site

_ROOT = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s|<\?.*?\?>|<!--.*?-->)*+(<mediawiki[\s>]|<!DOCTYPE\s+mediawiki)", re.DOTALL)
_WIKIMEDIA_HOST = re.compile(r"([a-z-]+)\.(?:m\.)?(wik[a-z]+)\.org")
_POSITION = re.compile(r",? line \d+, column \d+.*", re.DOTALL)
_TITLE = re.compile(rb"<title>([^<]{1,300})")
_REVISION_ID = re.compile(rb"\s*<id>\s*(\d{1,18})\s*</id>")
_TIMESTAMP = re.compile(rb"<timestamp>\s*([^<\s]+)")
_MAX_HEAD_BYTES = 8192
"""The most that a page's title and attributes may take. MediaWiki allows a title 255 bytes."""
_LONG_AGO = datetime.min.replace(tzinfo=UTC)
_PARSER = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)


class MalformedError(Exception):
    """An element isn't what the export schema describes."""


@dataclass(frozen=True)
class Revision:
    """A page's revision. `problem` says why its text couldn't be read; its id and time are known even then."""

    revision_id: int | None = None
    revised: datetime | None = None
    text: str = ""
    oversized: bool = False
    problem: str = ""

    @property
    def recency(self) -> tuple[datetime, int]:
        return self.revised or _LONG_AGO, self.revision_id or 0


def parse_site(header: bytes) -> Site:
    """Parse all that precedes the first page. What it doesn't state is left empty."""
    opening = _ROOT.match(header)
    if not opening:
        raise MalformedError("it doesn't begin with <mediawiki>")
    if opening[1].startswith(b"<!"):
        raise MalformedError("it has a DOCTYPE, which no dump has and which could declare entities")
    root = _parse(header[opening.start(1) :] + b"</mediawiki>")
    host = _host(root.findtext("{*}siteinfo/{*}base", ""))
    wiki, lang = host, ""
    if wikimedia := _WIKIMEDIA_HOST.fullmatch(host):
        lang, project = wikimedia.groups()
        wiki = lang.replace("-", "_") + ("wiki" if project == "wikipedia" else project)
    return Site(
        wiki=root.findtext("{*}siteinfo/{*}dbname", "").strip() or wiki,
        lang=root.get("{http://www.w3.org/XML/1998/namespace}lang") or lang,
        namespaces={
            _integer(namespace.get("key"), "a namespace's key"): namespace.text or ""
            for namespace in root.iterfind("{*}siteinfo/{*}namespaces/{*}namespace")
        },
    )


def parse_revision(xml: bytes) -> Revision:
    number = _REVISION_ID.match(xml)
    revision_id, revised = int(number[1]) if number else None, _timestamp(xml)
    if len(xml) > MAX_PAGE_BYTES:
        return Revision(revision_id, revised, oversized=True)
    try:
        return Revision(revision_id, revised, _parse(b"<revision>%b</revision>" % xml).findtext("text", ""))
    except MalformedError as error:
        return Revision(revision_id, revised, problem=str(error))


def parse_page(head: bytes, revision: Revision, site: Site) -> Page:
    """Make a page from its newest revision and its `head`, the XML between `<page>` and the first revision."""
    if len(head) > _MAX_HEAD_BYTES:
        raise MalformedError(f"a page's title and attributes take over {_MAX_HEAD_BYTES:,} bytes")
    values = {child.tag: child.text or "" for child in _parse(b"<page>%b</page>" % head)}
    title = values.get("title", "")
    if not title:
        raise MalformedError("a page has no <title>")
    return Page(
        page_id=_integer(values.get("id"), "the page's <id>"),
        revision_id=revision.revision_id,
        revised=revision.revised,
        title=title,
        text=revision.text,
        namespace=_integer(values["ns"], "the page's <ns>") if "ns" in values else _namespace_of(title, site),
        redirect="redirect" in values or revision.text[:9].upper() == "#REDIRECT",
        oversized=revision.oversized,
    )


def title_in(head: bytes) -> str:
    """A page's title for a message, however broken its XML."""
    title = _TITLE.search(head)
    return title[1].decode(errors="replace") if title else ""


def _parse(xml: bytes) -> Any:
    """Parse one element. No DTD ever reaches the parser, so any entity beyond XML's own five is an error."""
    try:
        return etree.fromstring(xml, _PARSER)
    except etree.XMLSyntaxError as error:
        raise MalformedError(f"the XML is malformed ({_POSITION.sub('', error.msg).strip()})") from None


def _integer(text: str | None, name: str) -> int:
    if not re.fullmatch(r"\s*-?[0-9]{1,18}\s*", text or ""):
        raise MalformedError(f"{name} is missing, or is not a number")
    return int(text or "")


def _timestamp(revision: bytes) -> datetime | None:
    found = _TIMESTAMP.search(revision)
    try:
        moment = datetime.fromisoformat(found[1].decode() if found else "")
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _host(url: str) -> str:
    try:
        return urlsplit(url.strip()).hostname or ""
    except ValueError:
        return ""


def _namespace_of(title: str, site: Site) -> int:
    prefix, colon, _ = title.partition(":")
    return next((key for key, name in site.namespaces.items() if colon and name == prefix), ARTICLE_NAMESPACE)
