"""What becomes of a page: an example, a reject, or a counted skip."""

from collections.abc import Sequence
from dataclasses import dataclass, field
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
    """Exactly one of `example`, `reject` and `skipped` (the reason) is set."""

    example: UnlabelledRow | None = None
    reject: Reject | None = None
    skipped: str | None = None
    templates: TemplateStats = field(default_factory=TemplateStats)


@dataclass(frozen=True)
class Excerpt:
    """All that extraction needs of a page, less its text. Where no template can change it, that is the `outcome`."""

    page: Page
    outcome: Outcome | None = None
    lead: str = ""
    appendix: str = ""
    is_wanted: bool = False
    """If not, its first infobox may still show it to be a biography."""
