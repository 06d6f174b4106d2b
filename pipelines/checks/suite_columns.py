"""The columns that a user's suite is validated on. All are scalars, as Great Expectations can't look into lists."""

from datetime import UTC, datetime

import pandas as pd
import pyarrow as pa

from boxscribe.pipelines.checks.batch import RowBatch
from boxscribe.schemas.rows import Row, rows_to_arrow


def frame_of(batch: RowBatch) -> pd.DataFrame:
    """Return a batch's columns, indexed by row number. Their types are the same with and without nulls."""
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
