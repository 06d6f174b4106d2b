"""The verdict, as Great Expectations decides it. Importing this module takes seconds.

A dataset is too large to validate at once, and `mostly` would hold only within each batch. So the batches' counts are
summed, and Great Expectations validates a table of one row, with one column and one expectation for each check.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import great_expectations as gx
import pandas as pd
from great_expectations.data_context.types import base as gx_config

from boxscribe.pipelines.checks.base import MAX_EXAMPLES, Measurement
from boxscribe.pipelines.checks.registry import Registry
from boxscribe.schemas.check_results import Finding
from boxscribe.storage.location import Location


@dataclass(frozen=True)
class Criterion:
    """An expectation and the value that it validates. Its column names the finding, and its notes explain it."""

    expectation: Any
    value: float
    measured: Measurement


@dataclass(frozen=True)
class Validation:
    """Great Expectations' suite and its result, and the findings that follow from the result, errors first."""

    suite: Any
    result: Any
    findings: list[Finding]

    @property
    def passed(self) -> bool:
        return bool(self.result.get_max_severity_failure() != "critical")

    def write(self, suite_file: Location, result_file: Location) -> None:
        for file, document in (suite_file, self.suite), (result_file, self.result):
            file.write_text(json.dumps(document.to_json_dict(), indent=2) + "\n")


def within_thresholds(
    checks: Registry, measurements: Mapping[str, Measurement], thresholds: Mapping[str, float]
) -> list[Criterion]:
    """Expect each check's share to be at most its threshold."""
    criteria = []
    for name, measured in measurements.items():
        notes = [checks[name].meaning, checks[name].remedy]
        expectation = gx.expectations.ExpectColumnMaxToBeBetween(column=name, max_value=thresholds[name], notes=notes)
        criteria.append(Criterion(expectation, measured.share, measured))
    return criteria


def validate(criteria: Sequence[Criterion]) -> Validation:
    """Let Great Expectations decide. A finding is an error if its expectation is critical and fails."""
    suite = gx.ExpectationSuite("boxscribe", [criterion.expectation for criterion in criteria])
    totals = pd.DataFrame([{criterion.expectation.column: criterion.value for criterion in criteria}])
    result = batch_loader()(totals).validate(suite)
    failed = [outcome.expectation for outcome in result.results if not outcome.success]
    errors = {expectation.column for expectation in failed if expectation.severity == "critical"}
    findings = [
        Finding(
            name=criterion.expectation.column,
            severity="error" if criterion.expectation.column in errors else "warning",
            count=criterion.measured.count,
            share=criterion.measured.share,
            examples=list(criterion.measured.examples[:MAX_EXAMPLES]),
            meaning=criterion.expectation.notes[0],
            remedy=criterion.expectation.notes[1],
        )
        for criterion in criteria
        if criterion.measured.count
    ]
    return Validation(suite, result, sorted(findings, key=lambda finding: finding.severity != "error"))


def batch_loader() -> Callable[[pd.DataFrame], Any]:
    """Return a function that loads a data frame as a batch, in place of the one before, whose memory is then freed."""
    config = gx_config.DataContextConfig(
        store_backend_defaults=gx_config.InMemoryStoreBackendDefaults(),
        progress_bars=gx_config.ProgressBarsConfig(globally=False),
        analytics_enabled=False,
    )
    context = gx.get_context(mode="ephemeral", project_config=config)
    asset = context.data_sources.add_pandas("boxscribe").add_dataframe_asset("dataset")
    definition = asset.add_batch_definition_whole_dataframe("all")
    return lambda frame: definition.get_batch({"dataframe": frame})
