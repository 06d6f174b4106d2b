"""Parquet files, with their floats as their owner sees them."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from boxscribe.errors import InputError
from boxscribe.pipelines.tabular.records import Pairs, Record
from boxscribe.pipelines.tabular.text import Readable
from boxscribe.schemas.dataset import is_corruption
from boxscribe.storage.location import decompressed

_PANDAS_INDEX = "__index_level_"
_FLOATS: dict[int, Any] = {16: np.float16, 32: np.float32, 64: np.float64}


def read_parquet(file: Readable) -> Iterator[Record]:
    numbers = count(1)
    with decompressed(file) as stream:
        try:
            parquet = pq.ParquetFile(stream)
            names = [column.name for column in parquet.schema_arrow if not _is_row_number(column)]
            for batch in parquet.iter_batches(1024, columns=names, use_threads=False):
                keys = ["index" if name.startswith(_PANDAS_INDEX) else name for name in batch.schema.names]
                for values in zip(*map(_values, batch.columns), strict=True):
                    yield Record(f"{file}, row {next(numbers)}", Pairs(zip(keys, values, strict=True)))
        except Exception as error:
            if not is_corruption(error):
                raise
            raise InputError(f"{file} is cut short or damaged ({error}). Get an intact copy.") from None


def _is_row_number(column: pa.Field) -> bool:
    return bool(column.name.startswith(_PANDAS_INDEX) and pa.types.is_integer(column.type))


def _values(column: pa.Array) -> list[Any]:
    values, kind = list(column.to_pylist(maps_as_pydicts="lossy")), column.type
    may_hold_floats = pa.types.is_floating(kind) or pa.types.is_nested(kind)
    return [_with_printed_floats(value, kind) for value in values] if may_hold_floats else values


def _with_printed_floats(value: Any, kind: pa.DataType) -> Any:
    """Print floats, avoiding 1.7999999523 for a float32, and 1950.0 for a year in a column with gaps."""
    if value is None or value != value:
        return None
    if pa.types.is_floating(kind):
        number = _FLOATS[kind.bit_width](value)
        is_plain = value == 0 or 1e-10 < abs(float(value)) < 1e21
        return np.format_float_positional(number, trim="-") if is_plain else str(number)
    if pa.types.is_struct(kind):
        return {part.name: _with_printed_floats(value[part.name], part.type) for part in kind}
    if pa.types.is_map(kind):
        return {key: _with_printed_floats(item, kind.item_type) for key, item in value.items()}
    if pa.types.is_nested(kind):
        return [_with_printed_floats(item, kind.value_type) for item in value]
    return value
