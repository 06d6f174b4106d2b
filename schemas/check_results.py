"""What the checks found in a dataset."""

from typing import Literal

from boxscribe.schemas.base import StrictModel, VersionedJson
from boxscribe.schemas.manifest import Source

Severity = Literal["error", "warning"]


class Finding(StrictModel):
    """One kind of defect. `share` is `count` over the rows, or over the files for a defect of files."""

    name: str
    severity: Severity
    count: int
    share: float
    examples: list[str]
    meaning: str
    remedy: str


class Verdict(VersionedJson):
    """It holds for the manifest with this hash, under these thresholds and this version of the checks."""

    passed: bool
    findings: list[Finding]
    rows: int
    manifest_sha256: str
    thresholds: dict[str, float]
    checks_version: int


class Audit(Verdict):
    """The verdict of the routine checks and the deeper ones, with the drift from an older dataset if one was given."""

    audit_version: int
    dataset: Source
    against: Source | None
