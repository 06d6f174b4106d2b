"""The results of extraction. A page gives an example, is rejected, or is skipped and only counted."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from boxscribe.pipelines.dumps.page import Page
from boxscribe.schemas.rows import Field, Reject


@dataclass(frozen=True)
class UnlabelledRow:
    """A row before it is labelled."""

    id: str
    lang: str
    page_id: int | None
    revision_id: int | None
    revised: datetime | None
    title: str
    infobox: str
    fields: Sequence[Field]
    sentence: str
    flags: Sequence[str] = ()


@dataclass(frozen=True)
class TemplateStats:
    """The templates of one page that gave no text, by name."""

    unrendered_in_sentence: frozenset[str] = frozenset()
    unrendered_in_value: frozenset[str] = frozenset()
    dropped: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Outcome:
    """The result for one page. Exactly one of `example`, `reject` and `skipped` (the reason) is set."""

    example: UnlabelledRow | None = None
    reject: Reject | None = None
    skipped: str | None = None
    templates: TemplateStats = TemplateStats()


@dataclass(frozen=True)
class Excerpt:
    """The parts of a page that extraction needs. `outcome` is already set if no template page could change it."""

    page: Page
    outcome: Outcome | None = None
    lead: str = ""
    appendix: str = ""
    is_wanted: bool = False
    """Whether the page is known to be a wanted entity. If not, its first infobox may still show a biography."""
