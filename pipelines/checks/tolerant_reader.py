"""A reader for datasets that may be damaged. It records each problem and goes on."""

from collections.abc import Iterator
from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq

from boxscribe.errors import InputError
from boxscribe.languages.pack import Pack
from boxscribe.pipelines.checks.batch import RowBatch
from boxscribe.schemas.dataset import PACK, Dataset, is_corruption
from boxscribe.schemas.manifest import Shard

BATCH_ROWS = 1024


class TolerantReader:
    """One pass over a dataset's files, which lists the paths of the damaged shards by their problem."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.pack: Pack | None = None
        with suppress(InputError, UnicodeDecodeError):
            self.pack = Pack.load(dataset.pack_text(), dataset.location / PACK)
        self.missing: list[str] = []
        self.changed: list[str] = []
        self.unreadable: list[str] = []
        self.wrong_schema: list[str] = []
        self.miscounted: list[str] = []

    def row_batches(self) -> Iterator[RowBatch]:
        """Yield every row that can be read, numbered in the order of the manifest's shards."""
        first_row = 0
        for shard in self.dataset.shards():
            for rows in self.batches(shard, self.dataset.schema):
                yield RowBatch(rows, self.pack, shard.split or "train", first_row)
                first_row += len(rows)

    def batches(self, shard: Shard, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        """Yield as many of the shard's rows as can be read."""
        file = self.dataset.location / shard.path
        if not file.is_file():
            self.missing.append(shard.path)
            return
        if not self.dataset.is_intact(shard, again=True):
            self.changed.append(shard.path)
        with file.open() as stream:
            try:
                yield from self._decode(pq.ParquetFile(stream), shard, schema)
            except Exception as error:
                if not is_corruption(error):
                    raise
                self.unreadable.append(shard.path)

    def _decode(self, parquet: pq.ParquetFile, shard: Shard, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        if not parquet.schema_arrow.equals(schema):
            self.wrong_schema.append(shard.path)
            return
        if parquet.metadata.num_rows != shard.rows:
            self.miscounted.append(shard.path)
        for batch in parquet.iter_batches(BATCH_ROWS, use_threads=False):
            batch.validate(full=True)
            yield batch
