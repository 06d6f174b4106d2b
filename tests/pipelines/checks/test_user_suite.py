"""A user's suite gives what Great Expectations gives on the whole dataset at once, and gates training."""

import json
import re
from dataclasses import replace
from pathlib import Path

import great_expectations as gx
import great_expectations.expectations as gxe
import pandas as pd
import pytest
from great_expectations.expectations.row_conditions import Column
from typer.testing import CliRunner

import boxscribe
from boxscribe import CheckFailedError, InputError, check
from boxscribe.cli import app
from boxscribe.options import CheckOptions
from boxscribe.pipelines.checks import tolerant_reader, user_suite
from boxscribe.pipelines.checks.check import USER_SUITE, VALIDATION, is_current
from boxscribe.pipelines.checks.gx_suite import batch_loader
from boxscribe.pipelines.checks.user_suite import frame_of, trial_frame
from boxscribe.schemas.dataset import VERDICT
from tests.pipelines.checks.valid import SMALL_PACK, found
from tests.pipelines.dumps.writing import biography, dump_xml
from tests.schemas.datasets import invented_row, write_dataset

MANUAL = (Path(__file__).parents[3] / "docs/checks.md").read_text(encoding="utf-8")
HIGH_COVERAGE = {"column": "coverage", "min_value": 0.7}
BETWEEN = "expect_column_values_to_be_between"


@pytest.fixture
def dataset(tmp_path, monkeypatch):
    """Three batches. Rows 18 to 20 have a low coverage, and all 10 test rows have no page, revision or time."""
    monkeypatch.setattr(tolerant_reader, "BATCH_ROWS", 5)
    monkeypatch.setattr(user_suite, "VALIDATION_ROWS", 10)
    rows = [replace(invented_row(number), coverage=0.2 if number in (18, 19, 20) else 0.7) for number in range(30)]
    imported = [replace(row, page_id=None, revision_id=None, revised=None) for row in rows[20:]]
    shards = [("train", rows[:15]), ("valid", rows[15:20]), ("valid", []), ("test", imported)]
    return write_dataset(tmp_path / "data", shards, SMALL_PACK)


@pytest.fixture
def save(tmp_path):
    def save(*expectations, **keys):
        entries = [
            one.configuration.to_json_dict() if isinstance(one, gxe.Expectation) else one for one in expectations
        ]
        suite = gx.ExpectationSuite("audit").to_json_dict() | {"expectations": entries} | keys
        (tmp_path / "suite.json").write_text(json.dumps(suite))
        return tmp_path / "suite.json"

    return save


def entry(type, **kwargs):
    return {"type": type, "kwargs": kwargs}


def ids(*numbers):
    return [f"enwiki:{number}" for number in numbers]


def test_a_failing_suite_gives_findings_and_gates_training(dataset, save, tmp_path):
    suite = save(gxe.ExpectColumnValuesToNotBeNull(column="id"), gxe.ExpectColumnValuesToBeBetween(**HIGH_COVERAGE))
    result = CliRunner().invoke(app, ["check", dataset.location.url, "--suite", str(suite), "--json"])
    [finding] = json.loads(result.stdout)["findings"]
    assert (result.exit_code, finding["name"], finding["severity"]) == (1, f"suite:2:{BETWEEN}", "error")
    assert (finding["count"], finding["share"], finding["examples"]) == (3, 0.1, ids(18, 19, 20))
    assert "column='coverage', min_value=0.7" in finding["meaning"]
    stored = gx.core.ExpectationSuiteValidationResultSchema().loads((tmp_path / "data" / VALIDATION).read_text())
    [failure] = [one for one in stored.results if not one.success]
    assert (failure.result["observed_value"], failure.expectation.meta["expectation"]["type"]) == (0.9, BETWEEN)
    with pytest.raises(CheckFailedError, match=BETWEEN):
        dataset.require_passed()


@pytest.mark.parametrize(
    ("arguments", "severity"),
    [
        ({"mostly": 0.9}, "warning"),
        ({"mostly": 0.91}, "error"),
        ({"severity": "warning"}, "warning"),
        ({"severity": "info"}, "warning"),
        ({"mostly": 0.6, "row_condition": Column("split") == "valid"}, "warning"),
        ({"mostly": 0.61, "row_condition": Column("split") == "valid"}, "error"),
    ],
)
def test_mostly_holds_over_the_whole_dataset_and_only_critical_failures_are_errors(dataset, save, arguments, severity):
    verdict = check(dataset, suite=save(gxe.ExpectColumnValuesToBeBetween(**HIGH_COVERAGE, **arguments)))
    assert (verdict.passed, [finding.severity for finding in verdict.findings]) == (severity == "warning", [severity])


ROWWISE = [
    entry(BETWEEN, column="page_id", max_value=12, mostly=0.7),
    entry(BETWEEN, column="revised", min_value="2025-01-01T00:00:00Z"),
    entry("expect_column_values_to_be_in_set", column="split", value_set=["train", "test"]),
    entry("expect_column_values_to_not_be_in_set", column="revision_id", value_set=[3, 17], mostly=0.9),
    entry("expect_column_values_to_be_null", column="revised", mostly=0.3),
    entry("expect_column_values_to_not_be_null", column="page_id", mostly=0.7),
    entry("expect_column_values_to_match_regex", column="title", regex=r"(?<=Quill)\d$"),
    entry("expect_column_values_to_not_match_regex_list", column="sentence", regex_list=["Quill2", "Quill7"]),
    entry("expect_column_values_to_be_json_parseable", column="lang"),
    entry("expect_column_value_lengths_to_be_between", column="id", max_value=8),
    entry("expect_column_pair_values_a_to_be_greater_than_b", column_A="page_id", column_B="field_count"),
    entry("expect_column_pair_values_to_be_equal", column_A="page_id", column_B="plan_step_count"),
    entry("expect_multicolumn_sum_to_equal", column_list=["page_id", "flag_count"], sum_total=5),
    entry("expect_select_column_values_to_be_unique_within_record", column_list=["page_id", "table_token_count"]),
]


@pytest.mark.parametrize("condition", [None, "split != 'train' and `title`.str.len() > 3"])
def test_batches_add_up_to_one_validation_of_all_rows(dataset, save, condition):
    entries = [entry(one["type"], **one["kwargs"], row_condition=condition) for one in ROWWISE]
    findings = {finding.name: finding for finding in check(dataset, suite=save(*entries)).findings}
    whole = batch_loader()(pd.concat(map(frame_of, tolerant_reader.TolerantReader(dataset).row_batches())))
    for number, expectation in enumerate(gx.ExpectationSuite("whole", entries).expectations, start=1):
        outcome = whole.validate(expectation, result_format="COMPLETE")
        rows = outcome.result["unexpected_index_list"]
        finding = findings.get(f"suite:{number}:{expectation.expectation_type}")
        assert (finding and (finding.count, finding.examples, finding.severity)) == (
            (len(rows), ids(*rows[:10]), "warning" if outcome.success else "error") if rows else None
        ), expectation


def test_an_expectation_of_the_columns_holds_for_all_rows_or_none(dataset, save):
    suite = save(
        gxe.ExpectColumnToExist(column="split"),
        gxe.ExpectTableColumnsToMatchSet(column_set=["id", "coverage"], exact_match=False),
        gxe.ExpectColumnValuesToBeOfType(column="page_id", type_="int"),
        gxe.ExpectColumnValuesToBeOfType(column="title", type_="str"),
        gxe.ExpectTableColumnCountToEqual(value=2),
        gxe.ExpectColumnValuesToBeOfType(column="field_count", type_="int64"),
    )
    [finding] = check(dataset, suite=suite).findings
    assert (finding.name, finding.count) == ("suite:5:expect_table_column_count_to_equal", 30)


def test_the_derived_columns_count_a_rows_lists(dataset):
    frame = frame_of(next(tolerant_reader.TolerantReader(dataset).row_batches()))
    counts = frame[["field_count", "table_token_count", "sentence_token_count", "plan_step_count", "flag_count"]]
    assert counts.iloc[0].tolist() == [3, 6, 10, 4, 0]


def test_suite_parameters_are_filled_in(dataset, save):
    expectation = entry(BETWEEN, **HIGH_COVERAGE, mostly={"$PARAMETER": "share"})
    assert check(dataset, suite=save(expectation, suite_parameters={"share": 0.9})).passed


def test_the_file_of_a_great_expectations_project_is_read(dataset, tmp_path):
    context = gx.get_context(mode="file", project_root_dir=tmp_path)
    suite = context.suites.add(gx.ExpectationSuite("audit"))
    suite.add_expectation(gxe.ExpectColumnValuesToBeBetween(**HIGH_COVERAGE, description="Too little support."))
    [finding] = check(dataset, suite=tmp_path / "gx/expectations/audit.json").findings
    assert (finding.meaning, finding.count) == ("Too little support.", 3)


def test_a_dataset_with_no_rows_meets_any_suite(tmp_path, save):
    empty = write_dataset(tmp_path / "empty", [], SMALL_PACK)
    assert found(check(empty, suite=save(*ROWWISE[:2]))).keys() == {"empty_training_split", "empty_evaluation_split"}


ACROSS_ROWS = [
    entry("expect_column_values_to_be_unique", column="id"),
    entry("expect_compound_columns_to_be_unique", column_list=["id", "title"]),
    entry("expect_column_mean_to_be_between", column="coverage", min_value=0.5),
    entry("expect_column_quantile_values_to_be_between", column="coverage"),
    entry("expect_table_row_count_to_be_between", min_value=1),
    entry("expect_column_values_to_be_increasing", column="page_id"),
    entry("expect_column_value_z_scores_to_be_less_than", column="coverage", threshold=3, double_sided=True),
    entry("expect_column_values_to_not_be_outliers", column="coverage"),
    entry(BETWEEN, **HIGH_COVERAGE, row_condition="coverage > coverage.mean()"),
    entry(BETWEEN, **HIGH_COVERAGE, row_condition="coverage > coverage[0]"),
]
REFUSED = [
    *((one, "can't be evaluated batch by batch") for one in ACROSS_ROWS),
    (entry("expect_column_values_to_be_betwen"), f"Did you mean '{BETWEEN}'"),
    (entry(BETWEEN, column="coverge", min_value=1), "Did you mean 'coverage'"),
    (entry("expect_column_to_exist", column="fields"), "no column 'fields'"),
    (entry("expect_column_pair_values_to_be_equal", column_A="id", column_B="name"), "no column 'name'"),
    (entry(BETWEEN, **HIGH_COVERAGE, row_condition="splt == 'test'"), "Did you mean 'split'"),
    (entry(BETWEEN, **HIGH_COVERAGE, row_condition=(Column("splt") == "test").dict()), "Did you mean 'split'"),
    (entry(BETWEEN, **HIGH_COVERAGE, row_condition="coverage > @limit"), "row_condition"),
    (entry(BETWEEN, **HIGH_COVERAGE, mostly=90), "mostly"),
    (entry(BETWEEN, **HIGH_COVERAGE, maximum=1), "maximum"),
    (entry(BETWEEN, column="coverage", min_value={"$PARAMETER": "least"}), "least"),
    (entry("expect_column_values_to_match_regex", column="title", regex="("), "raised an error"),
    (entry(BETWEEN, column="title", min_value=1, row_condition="split == 'test'"), "raised an error"),
]


@pytest.mark.parametrize(("expectation", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_a_bad_expectation_is_refused_by_name_before_any_row_is_read(dataset, save, monkeypatch, expectation, message):
    monkeypatch.delattr(tolerant_reader.TolerantReader, "batches")
    with pytest.raises(InputError, match=rf"suite.json, expectation 1 \({expectation['type']}\): .*{message}"):
        check(dataset, suite=save(expectation))
    assert not (dataset.location / "checks").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "isn't valid JSON"),
        ('{"name": "a",\n}', "line 2"),
        ("[]", "is not a suite"),
        ('{"name": "a"}', "is not a suite"),
        ('{"expectation_suite_name": "a", "expectations": []}', "Great Expectations 1.x"),
        ('{"name": "a", "expectations": [1]}', "expectation 1"),
    ],
)
def test_a_file_that_is_no_suite_is_refused(dataset, tmp_path, content, message):
    (tmp_path / "suite.json").write_text(content)
    with pytest.raises(InputError, match=message):
        check(dataset, suite=tmp_path / "suite.json")


def test_an_expectation_that_raises_only_on_real_rows_gives_no_verdict(dataset, save):
    suite = save(entry(BETWEEN, **HIGH_COVERAGE, row_condition="page_id ** (1 - page_id) > 0"))
    with pytest.raises(InputError, match=f"expectation 1 .{BETWEEN}.: it raised an error"):
        check(dataset, suite=suite)
    assert dataset.verdict() is None


def test_a_suite_applies_until_it_is_replaced_or_deleted(dataset, save, caplog):
    assert not check(dataset, suite=save(entry(BETWEEN, **HIGH_COVERAGE))).passed
    save().unlink()
    assert is_current(CheckOptions(dataset))
    assert not check(dataset).passed
    assert f"{USER_SUITE}. To check without it, delete that file" in caplog.text
    assert check(dataset, suite=save(entry(BETWEEN, **HIGH_COVERAGE, mostly=0.5))).passed
    assert "replaces the suite of an earlier check" in caplog.text
    (dataset.location / USER_SUITE).remove()
    assert not is_current(CheckOptions(dataset))
    assert check(dataset).findings == []
    assert b"suite" not in (dataset.location / VERDICT).read_bytes()


def test_run_validates_the_suite_first_and_checks_again_when_it_changes(save, tmp_path, caplog):
    (tmp_path / "enwiki.xml").write_bytes(dump_xml([biography(number) for number in range(1, 9)]))
    config, verdict = tmp_path / "config.toml", tmp_path / "out/datasets/en/1" / VERDICT
    config.write_text('out = "out"\n[datasets.en]\ndumps = "enwiki.xml"\nworkers = 1\nsuite = "suite.json"\n')
    save(ACROSS_ROWS[0])
    with pytest.raises(InputError, match=r"\[datasets.en.suite\] .*to_be_unique"):
        boxscribe.run(config)
    assert not (tmp_path / "out").exists()

    suite = save(entry(BETWEEN, column="field_count", min_value=100))
    assert boxscribe.run(config).datasets["en"].outcome == "failed checks"
    assert f"--suite {suite}`" in caplog.text
    save(entry(BETWEEN, column="field_count", min_value=1))
    assert boxscribe.run(config).datasets["en"].outcome == "accepted"
    written = verdict.stat().st_mtime_ns
    assert (boxscribe.run(config).datasets["en"].outcome, verdict.stat().st_mtime_ns) == ("unchanged", written)


def test_the_manuals_example_runs(dataset, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(re.findall(r"```python\n(import json.*?)```", MANUAL, re.S)[0], {})
    verdict = check(dataset, suite="audit.json")
    assert (verdict.passed, found(verdict)) == (False, {f"suite:1:{BETWEEN}": ids(18, 19, 20)})


def test_the_manual_lists_every_column():
    section = MANUAL.partition("### Columns")[2].partition("###")[0]
    assert re.findall(r"`(\w+)`", "".join(re.findall(r"^\|([^|]*)", section, re.M))) == list(trial_frame())
