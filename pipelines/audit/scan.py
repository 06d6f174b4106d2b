"""One pass over a dataset that runs every check and computes its profile."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from boxscribe.pipelines.audit.drift import DRIFT_CHECKS, drift_checks, measure_drift
from boxscribe.pipelines.audit.minhash import sketched_keys_of
from boxscribe.pipelines.audit.profile import Profile
from boxscribe.pipelines.audit.registry import AUDIT_CHECKS, AUDIT_VERSION
from boxscribe.pipelines.audit.tooling import Tooling
from boxscribe.pipelines.checks.registry import CHECKS_VERSION, resolve_thresholds, suited_to
from boxscribe.pipelines.checks.scan import Scan, scan
from boxscribe.schemas.check_results import Audit
from boxscribe.schemas.dataset import Dataset

if TYPE_CHECKING:
    from boxscribe.pipelines.checks.gx_suite import Validation


@dataclass(frozen=True)
class AuditScan:
    """Everything that a report is made from. `older` is the profile of the dataset that was compared with."""

    audit: Audit
    found: Scan
    profile: Profile
    older: Profile | None
    tooling: Tooling | None
    validation: "Validation"


def audit_scan(
    dataset: Dataset, against: Dataset | None = None, thresholds: Mapping[str, float] | None = None
) -> AuditScan:
    checks = suited_to(dataset.manifest, AUDIT_CHECKS)
    thresholds = resolve_thresholds(thresholds, {**checks, **DRIFT_CHECKS})
    tooling = Tooling(against, dataset) if against else None
    compared = drift_checks(tooling) if tooling else {}
    older, profile = Profile.of(against) if against else None, Profile(dataset)
    found = scan(dataset, checks, sketched_keys_of, profile.add)
    measurements = found.measurements() | (measure_drift(compared, older, profile) if older else {})

    from boxscribe.pipelines.checks.gx_suite import validate, within_thresholds

    validation = validate(within_thresholds({**checks, **compared}, measurements, thresholds))
    audit = Audit(
        passed=validation.passed,
        findings=validation.findings,
        rows=profile.rows,
        manifest_sha256=dataset.manifest_sha256(),
        thresholds=thresholds,
        checks_version=CHECKS_VERSION,
        audit_version=AUDIT_VERSION,
        dataset=dataset.source,
        against=against.source if against else None,
    )
    return AuditScan(audit, found, profile, older, tooling, validation)
