"""A finished dataset, opened for reading."""

import hashlib
import itertools
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.parquet as pq

from boxscribe.errors import CheckFailedError, InputError
from boxscribe.messages import suggest
from boxscribe.option_types import PathLike
from boxscribe.schemas.check_results import Verdict
from boxscribe.schemas.current_version import follow
from boxscribe.schemas.manifest import Manifest, Shard, Source
from boxscribe.schemas.rows import SPLITS, Row, Split, rows_from_arrow
from boxscribe.storage.location import Location

MANIFEST = "manifest.json"
CARD = "README.md"
PACK = "pack.toml"
DATA = "data"
REJECTS = "rejects"
CHECKS = "checks"
VERDICT = f"{CHECKS}/result.json"


@dataclass(frozen=True)
class Dataset:
    """A folder in dataset format 1."""

    location: Location
    manifest: Manifest

    @classmethod
    def open(cls, where: "PathLike | Dataset") -> "Dataset":
        if isinstance(where, Dataset):
            return where
        location = follow(Location.of(where))
        if not (location / MANIFEST).is_file():
            raise InputError(
                f"{location} is no dataset: it has no {MANIFEST}. "
                "Check the path, or run `boxscribe build` to make or finish it."
            )
        return cls(location, Manifest.read(location / MANIFEST))

    @property
    def source(self) -> Source:
        return Source(url=str(self.location), fingerprint=self.manifest.fingerprint)

    def shards(self, split: Split | None = None) -> list[Shard]:
        if split is not None and split not in SPLITS:
            raise InputError(f"Unknown split '{split}'. {suggest(split, SPLITS)}")
        return [shard for shard in self.manifest.shards if split in (None, shard.split)]

    def batches(self, shard: Shard, columns: Sequence[str] | None = None, size: int = 2048) -> Iterator[pa.RecordBatch]:
        with self._parquet(shard) as parquet:
            yield from parquet.iter_batches(size, columns=columns, use_threads=False)

    def span(self, shard: Shard, rows: range, size: int = 2048) -> Iterator[pa.RecordBatch]:
        """Some neighbouring rows of a shard. Only the row groups that hold them are read."""
        with self._parquet(shard, read_ahead=1) as parquet:
            if parquet.metadata.num_rows != shard.rows:
                raise InputError(
                    f"{self.location / shard.path} has other rows than its manifest lists. Run `boxscribe check`."
                )
            sizes = (parquet.metadata.row_group(group).num_rows for group in range(parquet.num_row_groups))
            starts = [0, *itertools.accumulate(sizes)]
            groups = range(bisect_right(starts, rows.start) - 1, bisect_left(starts, rows.stop))
            first = starts[groups.start]
            for batch in parquet.iter_batches(size, groups, use_threads=False) if rows else ():
                if wanted := batch[max(rows.start - first, 0) : rows.stop - first]:
                    yield wanted
                if (first := first + len(batch)) >= rows.stop:
                    return

    @contextmanager
    def _parquet(self, shard: Shard, read_ahead: int | None = None) -> Iterator[pq.ParquetFile]:
        try:
            with (self.location / shard.path).open(read_ahead) as file:
                yield pq.ParquetFile(file)
        except Exception as error:
            if not (isinstance(error, FileNotFoundError) or is_corruption(error)):
                raise
            raise InputError(
                f"{self.location / shard.path} can't be read ({error}). "
                "Restore it, or build the dataset again with --overwrite."
            ) from error

    def rows(self, split: Split | None = None) -> Iterator[Row]:
        """Stream the rows of one split, or of all."""
        for shard in self.shards(split):
            for batch in self.batches(shard, size=512):
                yield from rows_from_arrow(batch)

    def pack_text(self) -> str:
        if not (self.location / PACK).is_file():
            raise InputError(f"{self.location / PACK} is missing. Build the dataset again with --overwrite.")
        return (self.location / PACK).read_bytes().decode()

    def manifest_sha256(self) -> str:
        return hashlib.sha256((self.location / MANIFEST).read_bytes()).hexdigest()

    def verdict(self) -> Verdict | None:
        """The last check's result, unless the manifest has changed since."""
        if not (self.location / VERDICT).is_file():
            return None
        verdict = Verdict.read(self.location / VERDICT)
        return verdict if verdict.manifest_sha256 == self.manifest_sha256() else None

    def require_passed(self) -> None:
        verdict = self.verdict()
        if verdict is None:
            raise CheckFailedError(
                f"{self.location} hasn't been checked. Run `boxscribe check` on it, or pass --unchecked."
            )
        if not verdict.passed:
            errors = ", ".join(finding.name for finding in verdict.findings if finding.severity == "error")
            raise CheckFailedError(
                f"{self.location} failed its checks ({errors}). `boxscribe check` gives the remedies; "
                "--unchecked trains on it all the same."
            )
        for shard in self.shards():
            file = self.location / shard.path
            if not file.is_file() or file.size() != shard.size:
                raise CheckFailedError(f"{file} has changed since it was checked. Run `boxscribe check` again.")


def is_corruption(error: Exception) -> bool:
    """Whether reading Parquet failed on the file's content, and not on the disk, the network or memory."""
    # Arrow reports a corrupt page as a bare OSError.
    is_bare = type(error) is OSError and error.errno is None
    return is_bare or isinstance(error, pa.ArrowInvalid | pa.ArrowNotImplementedError | UnicodeDecodeError)
