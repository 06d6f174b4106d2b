"""What a dump holds: a wiki, and its pages."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

ARTICLE_NAMESPACE = 0
FILE_NAMESPACE = 6
TEMPLATE_NAMESPACE = 10
CATEGORY_NAMESPACE = 14

MAX_PAGE_BYTES = 8 << 20
"""The largest page that is read: four times what Wikipedia lets an editor save."""


@dataclass(frozen=True)
class Site:
    """A wiki, as its dump's `<siteinfo>` describes it."""

    wiki: str
    lang: str
    namespaces: Mapping[int, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Page:
    """A page at its newest revision. An `oversized` page is past `MAX_PAGE_BYTES`, and comes without its text."""

    page_id: int
    revision_id: int | None
    revised: datetime | None
    title: str
    text: str
    namespace: int = ARTICLE_NAMESPACE
    redirect: bool = False
    oversized: bool = False
