"""What the checks found in a dataset."""

from typing import Literal

from pydantic import Field

from boxscribe.schemas.base import StrictModel, VersionedJson
from boxscribe.schemas.manifest import Source

Severity = Literal["error", "warning"]


class Finding(StrictModel):
    """One kind of defect that was found in a dataset.

    Attributes:
        name: The check, or `suite:NUMBER:TYPE` for an expectation of a user's suite.
        severity: "error" if it fails the dataset, and otherwise "warning".
        count: The number of defective rows, or of files for a check of files.
        share: `count` over the rows, over the shards for a check of files, or over the rows that an expectation covers.
        examples: The first ten ids or paths.
        meaning: What is wrong.
        remedy: What to do about it.
    """

    name: str
    severity: Severity
    count: int
    share: float
    examples: list[str]
    meaning: str
    remedy: str


class Verdict(VersionedJson):
    """The result of checking a dataset. It holds for one manifest, set of thresholds, suite and version of the checks.

    Attributes:
        passed: Whether no finding is an error. Training requires it.
        findings: One for each check that found anything, errors first.
        rows: The number of rows that could be read.
        manifest_sha256: The checksum of the manifest that was checked.
        thresholds: For each check, the share above which it is an error.
        checks_version: The version of the routine checks.
        suite_fingerprint: A hash of the user's suite. Without a suite it is None, and left out of the JSON.
    """

    passed: bool
    findings: list[Finding]
    rows: int
    manifest_sha256: str
    thresholds: dict[str, float]
    checks_version: int
    suite_fingerprint: str | None = Field(default=None, exclude_if=lambda value: value is None)


class Audit(Verdict):
    """The verdict of the routine checks and the deeper ones, with the drift from an older dataset if one was given.

    Attributes:
        audit_version: The version of the deeper checks.
        dataset: The URL and fingerprint of the audited dataset.
        against: Those of the older dataset, or None.
    """

    audit_version: int
    dataset: Source
    against: Source | None
