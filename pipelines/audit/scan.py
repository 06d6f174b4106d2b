"""One pass over a dataset that runs every check and takes its profile."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from boxscribe.pipelines.audit import drift
from boxscribe.pipelines.audit.minhash import sketched_keys_of
from boxscribe.pipelines.audit.profile import Profile
from boxscribe.pipelines.audit.registry import AUDIT_VERSION, CATALOGUE
from boxscribe.pipelines.checks.base import RowCheck
from boxscribe.pipelines.checks.batch import RowBatch
from boxscribe.pipelines.checks.findings import errors_first, findings_of, passes
from boxscribe.pipelines.checks.registry import CHECKS_VERSION, checks_of
from boxscribe.pipelines.checks.row_hashes import Keys
from boxscribe.pipelines.checks.scan import Scan, scan
from boxscribe.pipelines.checks.thresholds import resolve_thresholds
from boxscribe.schemas.check_results import Audit
from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.rows import Split


@dataclass(frozen=True)
class Examination:
    """All that a report is made from. `suite` and `validation` are Great Expectations' own documents."""

    dataset: Dataset
    audit: Audit
    found: Scan
    profile: Profile
    older: Profile | None
    suite: Any
    validation: Any


def examine(
    dataset: Dataset, against: Dataset | None = None, thresholds: Mapping[str, float] | None = None
) -> Examination:
    thresholds = resolve_thresholds(thresholds, {**CATALOGUE, **drift.CATALOGUE})
    older = Profile.of(against) if against else None
    profile = Profile(dataset)

    def remember(batch: RowBatch, split: Split) -> Keys:
        keys = sketched_keys_of(batch, split)
        profile.add(batch, keys)
        return keys

    from boxscribe.pipelines.checks.gx_suite import Expectations  # The import takes seconds.

    expectations = Expectations(checks_of(RowCheck, CATALOGUE), thresholds)
    found = scan(dataset, expectations.validate, CATALOGUE, remember)
    findings = findings_of(dataset, found, thresholds, CATALOGUE)
    if older:
        findings = errors_first([*findings, *drift.compare(older, profile, thresholds)])
    audit = Audit(
        passed=passes(findings),
        findings=findings,
        rows=profile.rows,
        manifest_sha256=dataset.manifest_sha256(),
        thresholds=thresholds,
        checks_version=CHECKS_VERSION,
        audit_version=AUDIT_VERSION,
        dataset=dataset.source,
        against=against.source if against else None,
    )
    validation = expectations.validation_json(found.rows, profile.rows)
    return Examination(dataset, audit, found, profile, older, expectations.suite_json(), validation)
