import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from boxscribe import check
from boxscribe.errors import InputError
from boxscribe.pipelines.checks import check as suite
from boxscribe.pipelines.checks import scan
from boxscribe.pipelines.checks import tolerant_reader as reading
from boxscribe.pipelines.checks.base import RowCheck
from boxscribe.pipelines.checks.check import SUITE, VALIDATION, is_current
from boxscribe.pipelines.checks.gx_suite import Expectations, gx
from boxscribe.pipelines.checks.registry import CATALOGUE, checks_of
from boxscribe.pipelines.checks.thresholds import resolve_thresholds
from boxscribe.schemas.dataset import VERDICT
from tests.pipelines.checks.valid import SMALL_PACK, dataset_with, found
from tests.schemas.datasets import edit_manifest, invented_row, write_dataset

ROOT = Path(__file__).parents[3]


def cut_off(number):
    row = invented_row(number)
    return replace(row, sentence=row.sentence.rstrip("."))


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True)


def test_a_sound_dataset_has_no_findings_and_may_be_trained_on(tmp_path):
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
    verdict = check(dataset_with(tmp_path, [cut_off(n) for n in range(damaged)], sound=100 - damaged), thresholds)
    [finding] = verdict.findings
    assert (finding.severity, finding.count, finding.share) == (severity, damaged, damaged / 100)
    assert verdict.passed == (severity == "warning")
    assert json.loads((tmp_path / VALIDATION).read_text())["success"] == verdict.passed


def test_defects_are_summed_across_batches_and_shards(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "BATCH_ROWS", 7)
    monkeypatch.setattr(scan, "VALIDATION_ROWS", 30)
    damaged = list(range(3, 100, 8))
    rows = [cut_off(number) if number in damaged else invented_row(number) for number in range(100)]
    dataset = write_dataset(tmp_path, [("train", rows[:60]), ("valid", rows[60:85]), ("test", rows[85:])], SMALL_PACK)

    verdict = check(dataset)
    assert found(verdict) == {"cut_off_sentence": [f"enwiki:{number}" for number in damaged[:10]]}
    assert (verdict.findings[0].count, verdict.findings[0].share) == (13, 0.13)
    expectations = Expectations(checks_of(RowCheck), verdict.thresholds)
    assert scan.scan(dataset, expectations.validate).rows["cut_off_sentence"].tolist() == damaged


def test_great_expectations_reads_the_stored_suite_and_results(tmp_path):
    check(dataset_with(tmp_path, [cut_off(1)], sound=9), {"cut_off_sentence": 0.05})
    stored = gx.ExpectationSuite(**json.loads((tmp_path / SUITE).read_text()))
    mostly = {expectation.column: expectation.mostly for expectation in stored.expectations}
    assert (mostly["cut_off_sentence"], mostly["dangling_plan"]) == (0.95, 1)
    results = gx.core.ExpectationSuiteValidationResultSchema().loads((tmp_path / VALIDATION).read_text())
    [failure] = [result for result in results.results if not result.success]
    assert failure.expectation_config.kwargs["column"] == "cut_off_sentence"
    assert failure.result == {"element_count": 10, "unexpected_count": 1, "unexpected_percent": 10}


def test_checking_is_silent_and_only_checking_imports_great_expectations(tmp_path):
    dataset_with(tmp_path, [cut_off(1)])
    ran = run_python(f"""
import sys
from boxscribe.pipelines.checks.check import check, is_current
from boxscribe.schemas.dataset import Dataset
dataset = Dataset.open({str(tmp_path)!r})
assert not is_current(dataset) and "great_expectations" not in sys.modules
connections = []
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and connections.append(event))
assert check(dataset).findings and not connections
""")
    assert (ran.stdout, ran.stderr) == ("", "")


def test_a_verdict_is_current_until_something_changes(tmp_path, monkeypatch):
    dataset = dataset_with(tmp_path, sound=3)
    check(dataset, {"split_leakage": 0.5})
    assert not is_current(dataset)
    assert is_current(dataset, {"split_leakage": 0.5, "duplicate_id": 0})
    check(dataset)
    with monkeypatch.context() as patch:
        patch.setattr(suite, "CHECKS_VERSION", suite.CHECKS_VERSION + 1)
        assert not is_current(dataset)
    assert is_current(dataset)
    assert not is_current(edit_manifest(dataset, licence="other"))


def test_a_verdict_lapses_when_a_shard_is_lost_and_when_it_is_restored(tmp_path):
    dataset = dataset_with(tmp_path, sound=3)
    shard = dataset.location / dataset.shards()[0].path
    content = shard.read_bytes()
    check(dataset)
    shard.remove()
    assert not is_current(dataset)
    check(dataset)
    shard.write_bytes(content)
    assert not is_current(dataset)


def test_a_damaged_verdict_is_not_current(tmp_path):
    dataset = dataset_with(tmp_path, sound=3)
    (dataset.location / VERDICT).write_text("{")
    assert not is_current(dataset)


def test_an_unknown_threshold_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'split_leakage'"):
        resolve_thresholds({"split_leak": 0.1})


@pytest.mark.parametrize("share", [-0.1, 5, "1%", True, float("nan")])
def test_a_threshold_is_a_share(share):
    with pytest.raises(InputError, match="a share from 0 to 1"):
        resolve_thresholds({"split_leakage": share})


def test_the_manual_lists_every_check_with_its_threshold():
    manual = (ROOT / "docs/checks.md").read_text(encoding="utf-8")
    listed = {name: float(share) for name, share in re.findall(r"^\| `(\w+)` \| ([\d.]+) \|", manual, re.MULTILINE)}
    assert listed == {name: check.threshold for name, check in CATALOGUE.items()}
