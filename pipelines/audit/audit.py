"""Audit a dataset, and write the report and its JSON files. The dataset is only read."""

from boxscribe.errors import InputError
from boxscribe.option_types import takes
from boxscribe.options import AuditOptions
from boxscribe.pages.report_files import page_signature, page_stem, require_replaceable
from boxscribe.pipelines.audit.report.html import render
from boxscribe.pipelines.audit.scan import audit_scan
from boxscribe.pipelines.progress import ProgressBar
from boxscribe.pipelines.writer.path_checks import require_outside_shards
from boxscribe.schemas.check_results import Audit
from boxscribe.schemas.dataset import MANIFEST, Dataset
from boxscribe.schemas.output_guards import require_outside_versions
from boxscribe.storage.location import Location, writing

_SIGNATURES = {
    ".json": b'"audit_version":',
    ".suite.json": b'"name": "boxscribe"',
    ".validation.json": b'"suite_name": "boxscribe"',
    ".html": page_signature("audit"),
}
"""For each file's suffix, the bytes that show that an audit wrote it."""


@takes(AuditOptions)
def audit(options: AuditOptions) -> Audit:
    """Run the checks and the deeper ones, and write an HTML report. The dataset is only read.

    Returns:
        The findings. A dataset that fails raises nothing: see `Audit.passed`.

    Raises:
        InputError: It is not a dataset, a threshold is invalid, or `out` would replace another file.
    """
    against = None if options.against is None else Dataset.open(options.against)
    dataset, out = Dataset.open(options.dataset), Location.of(options.out)
    files = {suffix: Location(page_stem(out) + suffix) for suffix in _SIGNATURES} | {".html": out}
    for read in filter(None, (dataset, against)):
        require_outside_shards(out, read)
        if files[".json"].is_within(read.location / MANIFEST):
            raise InputError(f"--out {out} would replace the manifest of {read.location}. Choose another name.")
    if options.overwrite:
        require_outside_versions(out, overwrite=True)
    for suffix, file in files.items():
        require_replaceable(file, _SIGNATURES[suffix], "an audit report", options.overwrite)
    scanned = audit_scan(dataset, against, options.thresholds)
    with ProgressBar("Writing the report"):
        page = render(scanned)
    with writing(out):
        scanned.validation.write(files[".suite.json"], files[".validation.json"])
        scanned.audit.write(files[".json"])
        out.write_text(page)
    return scanned.audit
