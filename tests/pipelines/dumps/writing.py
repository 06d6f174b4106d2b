"""Write small dumps of invented pages."""

import bz2
import gzip
import lzma
import random
import string
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from xml.sax.saxutils import escape

from boxscribe.pipelines.dumps.page import Page

FOOTER = b"</mediawiki>\n"
NAMESPACES = {0: "", 1: "Talk", 6: "File", 10: "Template", 14: "Category"}

_EPOCH = datetime(2020, 1, 1, tzinfo=UTC)


def page(page_id: int, text: str = "Some text.", *, title: str = "", day: int = 0, **others) -> Page:
    """A page as revised on the given day. A later day has a higher revision id."""
    revised = _EPOCH + timedelta(days=day)
    return Page(page_id, page_id * 1000 + day, revised, title or f"Page {page_id}", text, **others)


def biography(page_id: int, occupation: str = "painter", *, day: int = 0, filler: int = 0) -> Page:
    """A page that makes a row. `filler` is the length of a body that hardly compresses."""
    name = f"Ada {noise(page_id, 8).replace(' ', 'a').title()}"
    text = (
        f"{{{{Infobox person\n| name = {name}\n| birth_date = 4 May 1950\n| occupation = {occupation}\n}}}}\n"
        f"'''{name}''' (born 4 May 1950) is a Danish {occupation}.\n\n"
        f"== Life ==\n{noise(page_id, filler)}\n[[Category:1950 births]]\n[[Category:Living people]]"
    )
    return page(page_id, text, title=name, day=day)


def noise(seed: int, length: int) -> str:
    return "".join(random.Random(seed).choices(string.ascii_lowercase + " ", k=length))


def header(lang: str = "en", schema: int = 11) -> bytes:
    """`schema` is the minor version: 3 for 0.3."""
    dbname = f"<dbname>{lang}wiki</dbname>" if schema >= 9 else ""
    namespaces = "".join(f'<namespace key="{key}">{name}</namespace>' for key, name in NAMESPACES.items())
    return (
        f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.{schema}/" version="0.{schema}" xml:lang="{lang}">\n'
        f"  <siteinfo>{dbname}<base>https://{lang}.wikipedia.org/wiki/Main_Page</base>\n"
        f"    <namespaces>{namespaces}</namespaces>\n  </siteinfo>\n"
    ).encode()


def page_xml(*history: Page, schema: int = 11) -> bytes:
    """One `<page>`, with a revision for each version given."""
    first = history[0]
    namespace = f"<ns>{first.namespace}</ns>" if schema >= 6 else ""
    redirect = "<redirect />" if first.redirect and schema >= 4 else ""
    revisions = "".join(
        f"    <revision>\n      <id>{version.revision_id}</id>\n"
        f"      <timestamp>{version.revised:%Y-%m-%dT%H:%M:%SZ}</timestamp>\n"
        f"      <contributor><username>Someone</username><id>7</id></contributor>\n"
        f'      <text xml:space="preserve">{escape(version.text)}</text>\n    </revision>\n'
        for version in history
    )
    head = f"<title>{escape(first.title)}</title>{namespace}<id>{first.page_id}</id>{redirect}"
    return f"  <page>\n    {head}\n{revisions}  </page>\n".encode()


def dump_xml(pages: Iterable[Page], lang: str = "en", schema: int = 11) -> bytes:
    return header(lang, schema) + b"".join(page_xml(one, schema=schema) for one in pages) + FOOTER


def _slices(xml: bytes, size: int = 30_011) -> Sequence[bytes]:
    return [xml[start : start + size] for start in range(0, len(xml), size)]


CONTAINERS = {
    "xml": lambda xml: xml,
    "bz2": lambda xml: bz2.compress(xml, 1),  # Blocks of 100 kB, so that a small dump has several.
    "multistream": lambda xml: b"".join(map(bz2.compress, [*_slices(xml), b""])),
    "gz": lambda xml: gzip.compress(xml, 1, mtime=0),
    "gz-members": lambda xml: b"".join(gzip.compress(part, mtime=0) for part in _slices(xml)),
    "xz": lambda xml: lzma.compress(xml, preset=0),
    "xz-streams": lambda xml: (b"\0" * 4).join(lzma.compress(part, preset=0) for part in _slices(xml)),
}
