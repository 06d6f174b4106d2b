"""From what a scan found to findings, each with its severity."""

from collections.abc import Iterable, Mapping

from boxscribe.pipelines.checks.base import EXAMPLES
from boxscribe.pipelines.checks.registry import CATALOGUE, Catalogue
from boxscribe.pipelines.checks.scan import Scan
from boxscribe.schemas.check_results import Finding
from boxscribe.schemas.dataset import Dataset


def findings_of(
    dataset: Dataset, found: Scan, thresholds: Mapping[str, float], catalogue: Catalogue = CATALOGUE
) -> list[Finding]:
    shards = len(dataset.manifest.shards) + len(dataset.manifest.reject_shards)
    findings = []
    for name, paths in found.files.items():
        if paths:
            share = len(paths) / max(shards, len(paths))
            findings.append(catalogue[name].finding(len(paths), share, paths, thresholds[name]))
    for name, rows in found.rows.items():
        if len(rows):
            ids = [found.ids[row].as_py() or f"row {row}" for row in rows[:EXAMPLES]]
            findings.append(catalogue[name].finding(len(rows), len(rows) / len(found.ids), ids, thresholds[name]))
    return errors_first(findings)


def errors_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: finding.severity != "error")


def passes(findings: Iterable[Finding]) -> bool:
    return all(finding.severity != "error" for finding in findings)
