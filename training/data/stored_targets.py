"""Trim a large dataset's sentences once, before training. That takes ten times as long as encoding them."""

import io
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq

from boxscribe.errors import InputError
from boxscribe.schemas.dataset import is_corruption
from boxscribe.schemas.rows import Row, rows_to_arrow
from boxscribe.storage.location import Location
from boxscribe.training.data.row_ranges import RowRange, row_groups
from boxscribe.training.data.stored_rows import StoredRows


def store_targets(shards: Sequence[RowRange], rewrite: Callable[[Row], Row], folder: Location) -> None:
    """Write a file of rewritten rows for each row group of the shards, unless `folder` has it."""
    stored = set(folder.files())
    missing = {name: group for name, group in _by_file(shards).items() if name not in stored}
    contents = StoredRows(list(missing.values()), "trimming sentences").map(partial(_parquet, rewrite))
    for name, content in zip(missing, contents, strict=True):
        (folder / name).write_bytes(content)


def stored_targets(shards: Sequence[RowRange], folder: Location) -> list[RowRange]:
    """The rows that `store_targets` wrote for these shards."""
    files = enumerate(_by_file(shards).items())
    return [RowRange(number, partial(_read, folder / name), range(len(group))) for number, (name, group) in files]


def _by_file(shards: Sequence[RowRange]) -> dict[str, RowRange]:
    return {f"{number:06}.parquet": group for number, group in enumerate(row_groups(shards))}


def _parquet(rewrite: Callable[[Row], Row], rows: Sequence[Row]) -> bytes:
    file = io.BytesIO()
    pq.write_table(rows_to_arrow(list(map(rewrite, rows))), file, compression="zstd", write_page_checksum=True)
    return file.getvalue()


def _read(file: Location, rows: range) -> Iterator[pa.RecordBatch]:
    try:
        table = pq.ParquetFile(pa.BufferReader(file.read_bytes()), page_checksum_verification=True).read(
            use_threads=False
        )
    except Exception as error:
        if not is_corruption(error):
            raise
        raise InputError(f"{file} is damaged ({error}). Delete it, and run the same command again.") from error
    yield from table[rows.start : rows.stop].to_batches()
