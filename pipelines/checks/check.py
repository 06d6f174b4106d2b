"""Check a dataset, and store the verdict in it."""

import logging

from boxscribe.errors import InputError
from boxscribe.option_types import takes
from boxscribe.options import CheckOptions
from boxscribe.pipelines.checks.base import FileCheck
from boxscribe.pipelines.checks.registry import CHECKS_VERSION, ROUTINE_CHECKS, checks_of, resolve_thresholds, suited_to
from boxscribe.pipelines.checks.scan import scan
from boxscribe.schemas.base import fingerprint, read_text
from boxscribe.schemas.check_results import Verdict
from boxscribe.schemas.dataset import CHECKS, VALIDATION, VERDICT, Dataset
from boxscribe.storage.location import Location, writing

_log = logging.getLogger(__name__)

SUITE = f"{CHECKS}/suite.json"
USER_SUITE = f"{CHECKS}/user_suite.json"
"""A copy of the last `--suite`. Later checks apply it too, so that leaving out the flag doesn't lift its gate."""


@takes(CheckOptions)
def check(options: CheckOptions) -> Verdict:
    """Validate a dataset with Great Expectations, and store the verdict in it, where `train` looks for it.

    Returns:
        The verdict. A dataset that fails raises nothing: see `Verdict.passed`.

    Raises:
        InputError: It is not a dataset or can't be written to, or a threshold or the suite is invalid.
    """
    dataset = Dataset.open(options.dataset)
    checks = suited_to(dataset.manifest, ROUTINE_CHECKS)
    thresholds = resolve_thresholds(options.thresholds, checks)
    manifest_sha256 = dataset.manifest_sha256()
    file, kept = _suite_file(options, dataset), dataset.location / USER_SUITE

    from boxscribe.pipelines.checks.gx_suite import validate, within_thresholds
    from boxscribe.pipelines.checks.user_suite import UserSuite

    if file and options.suite is None:
        _log.warning(f"Applying the suite of an earlier check, {kept}. To check without it, delete that file.")
    suite = UserSuite(file) if file else None
    found = scan(dataset, checks, on_batch=(lambda batch, _: suite.add(batch)) if suite else None)
    criteria = within_thresholds(checks, found.measurements(), thresholds)
    validation = validate([*criteria, *(suite.criteria() if suite else ())])
    verdict = Verdict(
        passed=validation.passed,
        findings=validation.findings,
        rows=len(found.ids),
        manifest_sha256=manifest_sha256,
        thresholds=thresholds,
        checks_version=CHECKS_VERSION,
        suite_fingerprint=fingerprint(suite.text) if suite else None,
    )
    with writing(dataset.location, "The verdict is stored there, so check a copy that you own."):
        if suite and file != kept:
            if kept.is_file() and kept.read_bytes() != suite.text.encode():
                _log.warning(f"{file} replaces the suite of an earlier check, which no longer counts.")
            kept.write_text(suite.text)
        validation.write(dataset.location / SUITE, dataset.location / VALIDATION)
        verdict.write(dataset.location / VERDICT)
    return verdict


def is_current(options: CheckOptions) -> bool:
    """Whether the stored verdict is what `check` would give again. It verifies checksums, and decodes no row."""
    dataset = Dataset.open(options.dataset)
    thresholds = resolve_thresholds(options.thresholds, suited_to(dataset.manifest, ROUTINE_CHECKS))
    try:
        verdict, file = dataset.verdict(), _suite_file(options, dataset)
        dataset.verify()
    except InputError:
        return False
    wanted = (thresholds, CHECKS_VERSION, fingerprint(read_text(file)) if file else None)
    if verdict is None or (verdict.thresholds, verdict.checks_version, verdict.suite_fingerprint) != wanted:
        return False
    # Files can be restored or damaged while the manifest stays the same.
    errors = {finding.name for finding in verdict.findings if finding.severity == "error"}
    if any(check.name in errors for check in checks_of(FileCheck, ROUTINE_CHECKS)):
        return False
    # The dataset may have been verified long ago, and sizes cost little to compare again.
    files = ((dataset.location / shard.path, shard.size) for shard in dataset.shards())
    has_sizes = all(file.is_file() and file.size() == size for file, size in files)
    return has_sizes and all(map(dataset.is_intact, dataset.manifest.reject_shards))


def _suite_file(options: CheckOptions, dataset: Dataset) -> Location | None:
    """Find the suite that applies: the given one, or else the dataset's copy of an earlier one."""
    if options.suite is not None:
        return Location.of(options.suite)
    return dataset.location / USER_SUITE if (dataset.location / USER_SUITE).is_file() else None
