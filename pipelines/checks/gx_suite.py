"""The checks of rows as a Great Expectations suite. This is the only module that imports it."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from boxscribe.pipelines.checks.base import RowCheck
from boxscribe.pipelines.checks.batch import Integers

# Checking a dataset must not call home, and the switch has to be set before the import.
os.environ["GX_ANALYTICS_ENABLED"] = "false"

import great_expectations as gx
from great_expectations.core import ExpectationSuiteValidationResult, ExpectationValidationResult
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)

_EVERY_INDEX = {"result_format": "COMPLETE", "partial_unexpected_count": 0, "return_unexpected_index_query": False}


class Expectations:
    """One expectation for each check, on the column that bears the check's name and holds its measure."""

    def __init__(self, checks: Sequence[RowCheck], thresholds: Mapping[str, float]) -> None:
        config = DataContextConfig(
            store_backend_defaults=InMemoryStoreBackendDefaults(),
            progress_bars=ProgressBarsConfig(globally=False),
            analytics_enabled=False,
        )
        context = gx.get_context(mode="ephemeral", project_config=config)
        asset = context.data_sources.add_pandas("boxscribe").add_dataframe_asset("measures")
        self._batches = asset.add_batch_definition_whole_dataframe("rows")
        self._thresholds = thresholds
        self._suite = gx.ExpectationSuite("boxscribe", [_expect(check, thresholds[check.name]) for check in checks])

    def validate(self, measures: pa.Table) -> dict[str, Integers]:
        """For each check, the indexes of the rows in `measures` that aren't as expected."""
        batch = self._batches.get_batch({"dataframe": measures.to_pandas()})
        unexpected = {}
        for outcome in batch.validate(self._suite, result_format=_EVERY_INDEX).results:
            # An expectation that breaks doesn't raise: it fails with no result.
            assert outcome.result, outcome.exception_info
            indexes = outcome.result["unexpected_index_list"]
            assert len(indexes) == outcome.result["unexpected_count"]
            unexpected[outcome.expectation_config.kwargs["column"]] = np.array(indexes, np.int64)
        return unexpected

    def suite_json(self) -> Any:
        return self._suite.to_json_dict()

    def validation_json(self, hits: Mapping[str, Integers], rows: int) -> Any:
        """The result of one validation of all rows. The batches' own verdicts won't do: `mostly` holds per batch."""
        results = []
        for expectation in self._suite.expectations:
            count = len(hits[expectation.column])
            share = count / max(rows, 1)
            result = {"element_count": rows, "unexpected_count": count, "unexpected_percent": 100 * share}
            success = share <= self._thresholds[expectation.column]
            results.append(ExpectationValidationResult(success, expectation.configuration, result))
        successes = sum(result.success for result in results)
        statistics = {
            "evaluated_expectations": len(results),
            "successful_expectations": successes,
            "unsuccessful_expectations": len(results) - successes,
            "success_percent": 100 * successes / len(results),
        }
        return ExpectationSuiteValidationResult(
            success=successes == len(results),
            results=results,
            suite_name=self._suite.name,
            statistics=statistics,
            meta={"great_expectations_version": gx.__version__},
        ).to_json_dict()


def _expect(check: RowCheck, threshold: float) -> Any:
    return gx.expectations.ExpectColumnValuesToBeBetween(
        column=check.name,
        min_value=check.bounds[0],
        max_value=check.bounds[1],
        mostly=1 - threshold,
        notes=[check.meaning, check.remedy],
    )
