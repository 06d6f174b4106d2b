"""A dataset's manifest: where it came from, which shards it has, and where every page went."""

from typing import Any, Literal

from boxscribe.schemas.base import StrictModel, VersionedJson
from boxscribe.schemas.rows import Split


class InputFile(StrictModel):
    url: str
    size: int
    sha256: str
    stamp: str = ""
    """What the file system says of the file's state. While it stands, the checksum needn't be taken again."""


class Shard(StrictModel):
    path: str
    split: Split | None
    """None for a shard of rejects."""
    rows: int
    size: int
    sha256: str


class Counts(StrictModel):
    """pages = rows + rejects + skipped"""

    pages: int
    rows: dict[Split, int]
    rejects: dict[str, int]
    skipped: dict[str, int]

    @property
    def total_rows(self) -> int:
        return sum(self.rows.values())


class TemplateCounts(StrictModel):
    """For each template's name, the number of pages on which it met that fate."""

    unrendered_in_sentence: dict[str, int] = {}
    unrendered_in_value: dict[str, int] = {}
    dropped: dict[str, int] = {}


class Damage(StrictModel):
    """A place in an input at which pages were lost."""

    url: str
    place: str
    problem: str

    def __str__(self) -> str:
        return f"{self.url}, {self.place}: {self.problem}"


class Source(StrictModel):
    """Names a dataset: where it was, and what it held."""

    url: str
    fingerprint: str


class Manifest(VersionedJson):
    fingerprint: str
    """A hash of the inputs' checksums, `settings` and `versions`."""
    origin: Literal["dump", "import", "filter"]
    lang: str
    licence: str
    inputs: list[InputFile]
    settings: dict[str, Any]
    versions: dict[str, int]
    shards: list[Shard]
    reject_shards: list[Shard]
    counts: Counts
    templates: TemplateCounts = TemplateCounts()
    damage: list[Damage] = []
    custom_pack: bool | None = None
    """Whether a build was given its pack, which else was shipped or drafted. The first release didn't record it."""
