"""Check a dataset, and store the verdict in it."""

import json

from boxscribe.errors import InputError
from boxscribe.options import CheckOptions
from boxscribe.pipelines.checks.base import FileCheck, RowCheck
from boxscribe.pipelines.checks.findings import findings_of, passes
from boxscribe.pipelines.checks.registry import CHECKS_VERSION, checks_of
from boxscribe.pipelines.checks.scan import scan
from boxscribe.pipelines.checks.thresholds import resolve_thresholds
from boxscribe.schemas.check_results import Verdict
from boxscribe.schemas.dataset import CHECKS, VERDICT, Dataset

SUITE = f"{CHECKS}/suite.json"
VALIDATION = f"{CHECKS}/validation.json"


def check(options: CheckOptions) -> Verdict:
    """Run every check. A dataset that fails gives a verdict that says so, not an exception."""
    dataset, thresholds = Dataset.open(options.dataset), resolve_thresholds(options.thresholds)
    manifest_sha256 = dataset.manifest_sha256()

    from boxscribe.pipelines.checks.gx_suite import Expectations  # The import takes seconds.

    expectations = Expectations(checks_of(RowCheck), thresholds)
    found = scan(dataset, expectations.validate)
    findings = findings_of(dataset, found, thresholds)
    verdict = Verdict(
        passed=passes(findings),
        findings=findings,
        rows=len(found.ids),
        manifest_sha256=manifest_sha256,
        thresholds=thresholds,
        checks_version=CHECKS_VERSION,
    )
    reports = {SUITE: expectations.suite_json(), VALIDATION: expectations.validation_json(found.rows, verdict.rows)}
    try:
        for path, report in reports.items():
            (dataset.location / path).write_text(json.dumps(report, indent=2) + "\n")
        verdict.write(dataset.location / VERDICT)
    except PermissionError as error:
        raise InputError(
            f"{dataset.location} can't be written to, so its verdict can't be stored. Check a copy that you own."
        ) from error
    return verdict


def is_current(options: CheckOptions) -> bool:
    """Whether the stored verdict is what `check` would give again, as far as can be told without reading a shard."""
    dataset, thresholds = Dataset.open(options.dataset), resolve_thresholds(options.thresholds)
    try:
        verdict = dataset.verdict()
    except InputError:
        return False
    if verdict is None or (verdict.thresholds, verdict.checks_version) != (thresholds, CHECKS_VERSION):
        return False
    # Files can be mended or damaged while the manifest stays the same.
    errors = {finding.name for finding in verdict.findings if finding.severity == "error"}
    if any(check.name in errors for check in checks_of(FileCheck)):
        return False
    files = ((dataset.location / shard.path, shard.size) for shard in dataset.shards())
    return all(file.is_file() and file.size() == size for file, size in files)
