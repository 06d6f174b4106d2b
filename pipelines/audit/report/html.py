"""The audit as one HTML page."""

from dataclasses import asdict

from boxscribe.pages.html import render_page
from boxscribe.pipelines.audit import drift
from boxscribe.pipelines.audit.registry import AUDIT_CHECKS
from boxscribe.pipelines.audit.report import plots
from boxscribe.pipelines.audit.report.example_rows import sample
from boxscribe.pipelines.audit.scan import AuditScan


def render(scanned: AuditScan) -> str:
    audit, profile, shown = scanned.audit, scanned.profile, sample(scanned)
    found = {finding.name for finding in audit.findings}
    not_compared = scanned.tooling.not_compared if scanned.tooling else ()
    return render_page(
        "boxscribe.pipelines.audit.report",
        {"ranking": plots.ranking},
        name=scanned.found.dataset.location.name,
        audit=audit,
        manifest=profile.manifest,
        profile=profile,
        older=scanned.older,
        tooling=scanned.tooling,
        label_version=scanned.found.dataset.label_version,
        defects=[finding for finding in audit.findings if finding.name in AUDIT_CHECKS],
        changes=[finding for finding in audit.findings if finding.name in drift.DRIFT_CHECKS],
        passed_checks=[check for check in AUDIT_CHECKS.values() if check.name not in found],
        steady_checks=[check for check in drift.DRIFT_CHECKS.values() if check.name not in {*found, *not_compared}],
        shareless={drift.tooling_changed.name, *scanned.found.files},
        plots=plots.plots(profile, scanned.older, same_labels=not not_compared),
        field_uses=plots.field_uses(profile),
        sample=shown,
        data=[asdict(row) for row in shown.rows.values()],
    )
