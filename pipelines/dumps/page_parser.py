"""Assemble pages from tags, one revision at a time, and say where a dump is damaged."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from boxscribe.pipelines.dumps import xml_elements
from boxscribe.pipelines.dumps.decompress import CUT_SHORT
from boxscribe.pipelines.dumps.page import Page, Site
from boxscribe.pipelines.dumps.xml_elements import MalformedError, Revision
from boxscribe.pipelines.dumps.xml_splitter import MAX_STRETCH_BYTES, Kind, Tag
from boxscribe.schemas.manifest import Damage
from boxscribe.storage.location import Location

_MAY_FOLLOW: dict[Kind | None, set[Kind]] = {
    None: {Kind.PAGE, Kind.DUMP_END},
    Kind.PAGE: {Kind.REVISION, Kind.PAGE_END},
    Kind.REVISION: {Kind.REVISION_END},
    Kind.REVISION_END: {Kind.REVISION, Kind.PAGE_END},
    Kind.PAGE_END: {Kind.PAGE, Kind.DUMP_END},
    Kind.DUMP_END: {Kind.PAGE, Kind.DUMP_END, Kind.FILE_END},
}
_BLANK = re.compile(rb"(?:\s|<!--.*?-->)*+", re.DOTALL)
_BOMB = f"over {MAX_STRETCH_BYTES >> 20} MiB follow with no page or revision, as in a compression bomb"


@dataclass(frozen=True)
class Corruption:
    """Damage to a dump. Reading goes on at the next page, unless it is `fatal`."""

    place: str
    problem: str
    fatal: bool = False

    def in_file(self, file: Location) -> Damage:
        return Damage(url=str(file), place=self.place, problem=self.problem)


def assemble_pages(tags: Iterable[Tag], site: Site, from_start: bool, stop: float) -> Iterator[Page | Corruption]:
    """The pages that open before offset `stop`, each at its newest revision.

    Corruption is reported by the range that holds the `<page>` before it. So ranges that tile a file report each
    once, and a range that isn't `from_start` ignores all that precedes its first page.
    """
    page = _PageBuilder(site)
    reporting = from_start
    in_sync = from_start
    for tag in tags:
        if in_sync and (problem := page.problem_with(tag)):
            yield page.corruption(tag, problem)
            in_sync = False
        if reporting and (problem := _fatal_problem(tag, page.last, site)):
            yield page.corruption(tag, problem, fatal=True)
            return
        if tag.offset >= stop and (tag.kind is Kind.PAGE or not reporting):
            return
        if tag.kind is Kind.PAGE:
            reporting = in_sync = True
        if in_sync:
            yield from page.advance(tag)


def _fatal_problem(tag: Tag, last: Kind | None, site: Site) -> str:
    if tag.kind is Kind.BOMB:
        return _BOMB
    if last is Kind.DUMP_END and tag.kind is Kind.PAGE:
        try:
            joined = xml_elements.parse_site(tag.before).wiki
        except MalformedError:
            return ""
        if joined and joined != site.wiki:
            return f"a dump of {joined} is joined to this dump of {site.wiki}"
    return ""


class _PageBuilder:
    """The page being read. Of its history, only the newest revision is held."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._head = b""
        self._newest: Revision | None = None
        self._reported = False
        self.last: Kind | None = None

    def problem_with(self, tag: Tag) -> str:
        """Why this tag can't come next, if it can't."""
        if tag.kind is Kind.BOMB:
            return ""
        if tag.kind is Kind.GAP:
            return tag.problem
        if tag.kind not in _MAY_FOLLOW[self.last]:
            return CUT_SHORT if tag.kind is Kind.FILE_END else f"<{tag.kind.value.decode()}> is out of place"
        if self.last is Kind.PAGE_END and not _BLANK.fullmatch(tag.before):
            return "there is text between two pages"
        return ""

    def advance(self, tag: Tag) -> Iterator[Page | Corruption]:
        if self.last is Kind.PAGE:
            self._head = tag.before
        self.last = tag.kind
        if tag.kind is Kind.PAGE:
            self._head, self._newest, self._reported = b"", None, False
        elif tag.kind is Kind.REVISION_END:
            revision = xml_elements.parse_revision(tag.before)
            if revision.problem and not self._reported:
                self._reported = True
                yield self.corruption(tag, revision.problem)
            if self._newest is None or revision.recency >= self._newest.recency:
                self._newest = revision
        elif tag.kind is Kind.PAGE_END and not (self._newest and self._newest.problem):
            try:
                yield xml_elements.parse_page(self._head, self._newest or Revision(), self._site)
            except MalformedError as error:
                yield self.corruption(tag, str(error))

    def corruption(self, tag: Tag, problem: str, fatal: bool = False) -> Corruption:
        between_pages = self.last in (Kind.PAGE_END, Kind.DUMP_END) and tag.kind is not Kind.PAGE_END
        title = xml_elements.title_in(self._head)
        page = f", {'after' if between_pages else 'in'} page '{title}'" if title else ""
        return Corruption(f"near byte {tag.offset:,}{page}", problem, fatal)
