"""Audit a dataset, and write the report and its JSON files. The dataset is only read."""

import re

from boxscribe.errors import InputError
from boxscribe.option_types import takes
from boxscribe.options import AuditOptions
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
    ".html": b'<meta name="generator" content="boxscribe audit">',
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
    files = _files(out)
    for read in filter(None, (dataset, against)):
        require_outside_shards(out, read)
        if files[".json"].is_within(read.location / MANIFEST):
            raise InputError(f"--out {out} would replace the manifest of {read.location}. Choose another name.")
    if options.overwrite:
        require_outside_versions(out, overwrite=True)
    for suffix, file in files.items():
        _require_replaceable(file, _SIGNATURES[suffix], options.overwrite)
    scanned = audit_scan(dataset, against, options.thresholds)
    with ProgressBar("Writing the report"):
        page = render(scanned)
    with writing(out):
        scanned.validation.write(files[".suite.json"], files[".validation.json"])
        scanned.audit.write(files[".json"])
        out.write_text(page)
    return scanned.audit


def _files(out: Location) -> dict[str, Location]:
    stem = re.sub(r"(?i)\.html?$", "", out.url)
    if stem == out.url:
        raise InputError(f"--out {out}: a report is a web page. Give a name that ends in .html.")
    return {suffix: Location(stem + suffix) for suffix in _SIGNATURES} | {".html": out}


def _require_replaceable(file: Location, signature: bytes, overwrite: bool) -> None:
    if not file.exists():
        return
    if not file.is_file():
        raise InputError(f"{file} is a folder. Choose another --out.")
    with file.open() as stream:
        if not overwrite and file.size() and signature not in stream.read(1 << 20):
            raise InputError(f"{file} is not part of an audit report. Choose another --out, or pass --overwrite.")
