"""Reading a dataset that may be damaged. What goes wrong is noted, and the reading goes on."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from boxscribe.errors import InputError
from boxscribe.pipelines.languages.pack import Pack
from boxscribe.schemas.dataset import PACK, Dataset, is_corruption
from boxscribe.schemas.manifest import Shard

BATCH_ROWS = 1024


class Reading:
    """One pass over a dataset's files, with the paths of the shards that met each fate."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.pack = _load_pack(dataset)
        self.missing: list[str] = []
        self.changed: list[str] = []
        self.unreadable: list[str] = []
        self.wrong_schema: list[str] = []
        self.miscounted: list[str] = []

    def batches(self, shard: Shard, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        """As many of the shard's rows as can be read."""
        file = self.dataset.location / shard.path
        if not file.is_file():
            self.missing.append(shard.path)
            return
        if (file.size(), file.sha256()) != (shard.size, shard.sha256):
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


def _load_pack(dataset: Dataset) -> Pack | None:
    try:
        return Pack.load(dataset.pack_text(), dataset.location / PACK)
    except (InputError, UnicodeDecodeError):
        return None
