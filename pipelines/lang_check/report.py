"""What a trial of a pack found."""

from boxscribe.schemas.base import StrictModel


class SampleRow(StrictModel):
    title: str
    infobox: str
    fields: list[tuple[str, str]]
    sentence: str
    flags: list[str]


class Rejection(StrictModel):
    """The pages with one reason, and the first of them."""

    reason: str
    pages: int
    title: str
    detail: str


class Flag(StrictModel):
    """The rows with one flag, and the first of them."""

    name: str
    rows: int
    title: str


class Advice(StrictModel):
    """A template that gave no text, and a rule for it."""

    name: str
    rejected_pages: int
    flagged_rows: int
    """Rows in which a value lacks its text."""
    rows_won: int
    """Measured: the rejected pages that make a row with `rule` and the rules before it."""
    obstacle: str
    """Why its own page doesn't render it, where the dump has template pages."""
    title: str
    call: str
    rule: str
    """TOML, to add at the pack's end."""
    result: str
    """What the example's page then gives: its sentence, or else the call's own text."""


class PackReport(StrictModel):
    wiki: str
    pack: str
    is_whole: bool
    """Whether the sample is all that the dumps hold."""
    template_pages: int
    funnel: dict[str, int]
    """The pages that are left after each test, from `pages` to `rows`."""
    rejections: list[Rejection]
    flags: list[Flag]
    rows: list[SampleRow]
    templates: list[Advice]
    warnings: list[str]
