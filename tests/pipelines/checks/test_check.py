import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import great_expectations as gx
import pytest

from boxscribe import check
from boxscribe.errors import InputError
from boxscribe.options import CheckOptions
from boxscribe.pipelines.checks import scan, tolerant_reader
from boxscribe.pipelines.checks.check import SUITE, VALIDATION, is_current
from boxscribe.pipelines.checks.registry import CHECKS_VERSION, ROUTINE_CHECKS, resolve_thresholds
from boxscribe.schemas.dataset import VERDICT
from tests.pipelines.checks.valid import SMALL_PACK, dataset_with, found
from tests.schemas.datasets import edit_manifest, invented_row, write_dataset

ROOT = Path(__file__).parents[3]


def cut_off(number):
    row = invented_row(number)
    return replace(row, sentence=row.sentence.rstrip("."))


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True)


def test_a_valid_dataset_has_no_findings_and_may_be_trained_on(tmp_path):
    dataset = dataset_with(tmp_path)
    verdict = check(dataset)
    assert (verdict.passed, verdict.findings, verdict.rows) == (True, [], 200)
    assert dataset.verdict() == verdict
    dataset.require_passed()


@pytest.mark.parametrize(
    ("damaged", "thresholds", "severity"),
    [
        (1, None, "warning"),
        (2, None, "error"),
        (1, {"cut_off_sentence": 0}, "error"),
        (2, {"cut_off_sentence": 0.02}, "warning"),
    ],
)
def test_a_defect_is_an_error_over_its_threshold(tmp_path, damaged, thresholds, severity):
    verdict = check(
        dataset_with(tmp_path, [cut_off(n) for n in range(damaged)], size=100 - damaged), thresholds=thresholds
    )
    [finding] = verdict.findings
    assert (finding.severity, finding.count, finding.share) == (severity, damaged, damaged / 100)
    assert verdict.passed == (severity == "warning")
    assert json.loads((tmp_path / VALIDATION).read_text())["success"] == verdict.passed


def test_defects_are_summed_across_batches_and_shards(tmp_path, monkeypatch):
    monkeypatch.setattr(tolerant_reader, "BATCH_ROWS", 7)
    damaged = list(range(3, 100, 8))
    rows = [cut_off(number) if number in damaged else invented_row(number) for number in range(100)]
    dataset = write_dataset(tmp_path, [("train", rows[:60]), ("valid", rows[60:85]), ("test", rows[85:])], SMALL_PACK)

    verdict = check(dataset)
    assert found(verdict) == {"cut_off_sentence": [f"enwiki:{number}" for number in damaged[:10]]}
    assert (verdict.findings[0].count, verdict.findings[0].share) == (13, 0.13)
    assert scan.scan(dataset, ROUTINE_CHECKS).rows["cut_off_sentence"].tolist() == damaged


def test_great_expectations_reads_the_stored_suite_and_results(tmp_path):
    check(dataset_with(tmp_path, [cut_off(1)], size=9), thresholds={"cut_off_sentence": 0.05})
    stored = gx.ExpectationSuite(**json.loads((tmp_path / SUITE).read_text()))
    bounds = {expectation.column: expectation.max_value for expectation in stored.expectations}
    assert bounds == resolve_thresholds({"cut_off_sentence": 0.05}, ROUTINE_CHECKS)
    results = gx.core.ExpectationSuiteValidationResultSchema().loads((tmp_path / VALIDATION).read_text())
    [failure] = [result for result in results.results if not result.success]
    assert (failure.expectation.column, failure.result) == ("cut_off_sentence", {"observed_value": 0.1})
    assert results.statistics["evaluated_expectations"] == len(ROUTINE_CHECKS)


def test_great_expectations_decides_the_verdict(tmp_path, monkeypatch):
    monkeypatch.setattr(gx.expectations.ExpectColumnMaxToBeBetween, "_validate", lambda *_, **__: {"success": False})
    verdict = check(dataset_with(tmp_path, [cut_off(1)]))
    assert (verdict.passed, [finding.severity for finding in verdict.findings]) == (False, ["error"])


def test_checking_is_silent_and_only_checking_imports_great_expectations(tmp_path):
    dataset_with(tmp_path, [cut_off(1)])
    ran = run_python(f"""
import sys
from boxscribe.pipelines.checks.check import check, is_current
from boxscribe.options import CheckOptions
options = CheckOptions({str(tmp_path)!r})
assert not is_current(options) and "great_expectations" not in sys.modules
connections = []
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and connections.append(event))
assert check(options.dataset).findings and not connections
""")
    assert (ran.stdout, ran.stderr) == ("", "")


def test_a_verdict_is_current_until_something_changes(tmp_path, monkeypatch):
    dataset = dataset_with(tmp_path, size=3)
    check(dataset, thresholds={"split_leakage": 0.5})
    assert not is_current(CheckOptions(dataset))
    assert is_current(CheckOptions(dataset, thresholds={"split_leakage": 0.5, "duplicate_id": 0}))
    check(dataset)
    with monkeypatch.context() as patch:
        patch.setattr("boxscribe.pipelines.checks.check.CHECKS_VERSION", CHECKS_VERSION + 1)
        assert not is_current(CheckOptions(dataset))
    with monkeypatch.context() as patch:
        patch.setitem(ROUTINE_CHECKS, "new_check", ROUTINE_CHECKS["empty_plan"])
        assert not is_current(CheckOptions(dataset))
    assert is_current(CheckOptions(dataset))
    assert not is_current(CheckOptions(edit_manifest(dataset, licence="other")))


def test_a_verdict_goes_stale_when_a_shard_is_lost_and_when_it_is_restored(tmp_path):
    dataset = dataset_with(tmp_path, size=3)
    shard = dataset.location / dataset.shards()[0].path
    content = shard.read_bytes()
    check(dataset)
    shard.remove()
    assert not is_current(CheckOptions(dataset))
    check(dataset)
    shard.write_bytes(content)
    assert not is_current(CheckOptions(dataset))


def test_a_damaged_verdict_is_not_current(tmp_path):
    dataset = dataset_with(tmp_path, size=3)
    (dataset.location / VERDICT).write_text("{")
    assert not is_current(CheckOptions(dataset))


def test_an_unknown_threshold_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'split_leakage'"):
        resolve_thresholds({"split_leak": 0.1}, ROUTINE_CHECKS)


@pytest.mark.parametrize("share", [-0.1, 5, "1%", True, float("nan")])
def test_a_threshold_is_a_share(share):
    with pytest.raises(InputError, match="a share from 0 to 1"):
        resolve_thresholds({"split_leakage": share}, ROUTINE_CHECKS)


def test_the_manual_lists_every_check_with_its_threshold():
    manual = (ROOT / "docs/checks.md").read_text(encoding="utf-8")
    listed = {name: float(share) for name, share in re.findall(r"^\| `(\w+)` \| ([\d.]+) \|", manual, re.MULTILINE)}
    assert listed == {name: check.threshold for name, check in ROUTINE_CHECKS.items()}
