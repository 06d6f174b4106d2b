"""A user's own Great Expectations suite, validated batch by batch. Importing this module takes seconds."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import great_expectations as gx
import pandas as pd
import pyarrow as pa
from great_expectations.execution_engine import PandasExecutionEngine
from great_expectations.expectations.expectation_configuration import ExpectationConfigurationSchema
from great_expectations.expectations.registry import list_registered_expectation_implementations

from boxscribe.errors import InputError
from boxscribe.messages import suggest
from boxscribe.pipelines.checks.base import MAX_EXAMPLES, Measurement
from boxscribe.pipelines.checks.batch import RowBatch
from boxscribe.pipelines.checks.gx_suite import Criterion, batch_loader
from boxscribe.schemas.base import read_text
from boxscribe.schemas.rows import Row, rows_to_arrow
from boxscribe.storage.location import Location

VALIDATION_ROWS = 16_384
"""Batches are gathered up to this many rows, as each validation has a fixed cost of several ms an expectation."""

_BATCHWISE_TYPES = re.compile(
    r"expect_column_values_to_(not_)?(be_(between|in_set|null|of_type|in_type_list|\w+_parseable)|match_\w+)"
    r"|expect_(column_value_lengths|column_pair_values|multicolumn|select_column_values)_\w+"
    r"|expect_(column_to_exist|column_type_to_be|table_column\w+)"
)
_ROWWISE_METHODS = re.compile("between|isin|(is|not)(na|null)|str|contains|(starts|ends)with|len|lower|dt|year|month")
_RESULT_FORMAT = {"result_format": "SUMMARY", "partial_unexpected_count": MAX_EXAMPLES}


@dataclass
class _Tally:
    """One expectation's counts over the batches so far. `considered` counts the rows that `mostly` is a share of."""

    expectation: Any
    considered: int = 0
    unexpected: int = 0
    examples: list[str] = field(default_factory=list)

    def add(self, batch: Any, ids: pd.Series) -> None:
        outcome = _evaluate(self.expectation, batch)
        # An expectation of the columns or their types has no counts: it holds for all rows or for none.
        result, failed = outcome.result, ids.index[:0] if outcome.success else ids.index
        self.considered += result.get("element_count", len(ids)) - (result.get("missing_count") or 0)
        self.unexpected += result.get("unexpected_count", len(failed))
        rows = result.get("partial_unexpected_index_list", failed)[: MAX_EXAMPLES - len(self.examples)]
        self.examples += [ids[row] or f"row {row}" for row in rows]


class UserSuite:
    """A suite file, and its counts of the rows that are added. A file that can't be used raises `InputError`."""

    def __init__(self, file: Location) -> None:
        self.file, self.text, self._load = file, read_text(file), batch_loader()
        self._frames: list[pd.DataFrame] = []
        self._tallies: list[_Tally] = []
        suite = _parse(self.text, file)
        for number, entry in enumerate(suite["expectations"], start=1):
            with self._naming(number, entry.get("type") if isinstance(entry, dict) else entry):
                self._tallies.append(_Tally(_load_expectation(entry, suite.get("suite_parameters"))))

    def add(self, batch: RowBatch) -> None:
        self._frames.append(frame_of(batch))
        if sum(map(len, self._frames)) >= VALIDATION_ROWS:
            self._validate_frames()

    def criteria(self) -> Iterator[Criterion]:
        """Expect each expectation to be met by `mostly` of all the rows that were added."""
        if self._frames:
            self._validate_frames()
        for number, tally in enumerate(self._tallies, start=1):
            given, considered = tally.expectation.configuration, max(tally.considered, 1)
            arguments = ", ".join(f"{key}={getattr(tally.expectation, key)!r}" for key in given.kwargs)
            meaning = given.description or f"The row doesn't meet {given.type}({arguments})."
            expectation = gx.expectations.ExpectColumnMinToBeBetween(
                column=f"suite:{number}:{given.type}",
                min_value=given.kwargs.get("mostly", 1),
                severity=given.severity,
                notes=[meaning, f"Correct these rows at their source, or change expectation {number} of the suite."],
                meta={"expectation": given.to_json_dict(), "rows": tally.considered, "unexpected": tally.unexpected},
            )
            measured = Measurement(tally.unexpected, tally.unexpected / considered, tally.examples)
            yield Criterion(expectation, (considered - tally.unexpected) / considered, measured)

    def _validate_frames(self) -> None:
        frame, self._frames = pd.concat(self._frames), []
        batch, ids = self._load(frame), frame["id"].fillna("")
        for number, tally in enumerate(self._tallies, start=1):
            with self._naming(number, tally.expectation.expectation_type):
                tally.add(batch, ids)

    @contextmanager
    def _naming(self, number: int, kind: object) -> Iterator[None]:
        """Name the expectation in any error. Great Expectations, marshmallow and pydantic each raise their own."""
        try:
            yield
        except Exception as error:
            problem = " ".join(str(error).split()).rstrip(".")
            raise InputError(f"{self.file}, expectation {number} ({kind}): {problem}. Correct or remove it.") from None


def frame_of(batch: RowBatch) -> pd.DataFrame:
    """Return the columns that a suite is validated on, indexed by row number.

    All are scalars, as Great Expectations can't look into lists. Their types are the same with and without nulls.
    """
    frame = batch.rows.select(["id", "lang", "title", "infobox", "sentence", "revised"]).to_pandas()
    frame["split"] = batch.split
    for name in "page_id", "revision_id":  # As int64, a null would turn the column into floats.
        frame[name] = pd.Series(batch.rows[name].to_pylist(), dtype=object)
    # Widened through its decimal form, as the stored float32 0.7 would otherwise be less than a bound of 0.7.
    frame["coverage"] = batch.rows["coverage"].cast(pa.string()).cast(pa.float64()).to_pandas()
    frame["field_count"] = batch.fields.length_L
    frame["table_token_count"] = batch.table_lengths
    frame["sentence_token_count"] = batch.sentence_tokens.length_L
    frame["plan_step_count"] = batch.plan.length_L
    frame["flag_count"] = batch.flags.length_L
    return frame.set_axis(frame.index + batch.first_row)


def trial_frame() -> pd.DataFrame:
    """Return the columns of one invented row, on which an expectation is tried before any real row is read."""
    row = Row("id", "en", 1, 1, datetime.now(UTC), "title", "infobox", [], "sentence", [], [], [], 0.5, [])
    return frame_of(RowBatch(rows_to_arrow([row]).to_batches()[0], pack=None))


def _parse(text: str, file: Location) -> dict[str, Any]:
    remedy = "Save `suite.to_json_dict()` of Great Expectations 1.x as JSON."
    try:
        suite = json.loads(text)
    except ValueError as error:
        raise InputError(f"{file} isn't valid JSON ({error}). {remedy}") from None
    if not (isinstance(suite, dict) and "name" in suite and isinstance(suite.get("expectations"), list)):
        raise InputError(f"{file} is not a suite: it needs a `name` and a list of `expectations`. {remedy}")
    return suite


def _load_expectation(entry: Any, parameters: Any) -> Any:
    """Build one expectation and try it. `ExpectationSuite` would only log an invalid one, and leave it out."""
    given = ExpectationConfigurationSchema().load(entry)
    known = list_registered_expectation_implementations()
    if given.type not in known:
        raise InputError(f"there is no such type. {suggest(given.type, filter(_BATCHWISE_TYPES.fullmatch, known))}")
    if not _BATCHWISE_TYPES.fullmatch(given.type):
        raise InputError("it can't be evaluated batch by batch, as it doesn't judge each row by itself")
    given.process_suite_parameters(parameters)
    expectation = given.to_domain_obj()
    columns = [given.kwargs[key] for key in ("column", "column_A", "column_B") if key in given.kwargs]
    condition, trial = getattr(expectation, "row_condition", None), trial_frame()
    for column in (*columns, *given.kwargs.get("column_list", ()), *(_columns_in(condition) if condition else ())):
        if column not in trial.columns:
            raise InputError(f"there is no column '{column}'. {suggest(column, trial.columns)}")
    batch = batch_loader()(trial)
    _evaluate(expectation, batch)
    if condition:  # It may have left out the trial's row.
        _evaluate(expectation.copy(update={"row_condition": None}), batch)
    return expectation


def _columns_in(condition: Any) -> Iterator[str]:
    """Yield the names in a row condition. pandas runs it as code, so it may use only what looks at a single row."""
    query = getattr(condition, "pass_through_filter", None)
    query = query or PandasExecutionEngine().condition_to_filter_clause(condition)
    for node in ast.walk(ast.parse(re.sub(r"`(\w+)`", r"\1", query.strip()), "row_condition", "eval")):
        if isinstance(node, ast.Name):
            yield node.id
        elif isinstance(node, ast.Subscript) or (
            isinstance(node, ast.Attribute) and not _ROWWISE_METHODS.fullmatch(node.attr)
        ):
            raise InputError(f"`{ast.unparse(node)}` in its row_condition can't be evaluated batch by batch")


def _evaluate(expectation: Any, batch: Any) -> Any:
    """Validate one batch. An expectation that raises only seems to fail, so its exception is raised again."""
    outcome = batch.validate(expectation, result_format=_RESULT_FORMAT)
    # The exception is reported either for the expectation, or for each of its metrics.
    reports = outcome.exception_info
    for report in [reports] if "raised_exception" in reports else reports.values():
        if report["raised_exception"]:
            raise InputError(f"it raised an error: {report['exception_message']}")
    return outcome
