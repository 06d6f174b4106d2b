"""Downloads and uploads that survive a store's transient errors."""

import io
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from tempfile import SpooledTemporaryFile
from typing import Any, BinaryIO, cast

from boxscribe.errors import AccessError
from boxscribe.storage.retries import with_retries

OBJECT_STORES = ("s3://", "s3a://", "gs://", "gcs://")
READ_AHEAD_BYTES = 4 << 20
"""The default block size. s3fs's own would read 50 MiB for a dump's header, or for a work unit of 3 MiB."""
SMALL_UPLOAD_BYTES = 16 << 20
"""A file up to this size is buffered in memory, and sent in one request."""


def download(filesystem: Any, path: str, url: object, read_ahead: int | None = None) -> BinaryIO:
    """Open a remote file whose reads are retried from the position at which they failed."""
    file = with_retries(lambda: filesystem.open(path, "rb", block_size=read_ahead or READ_AHEAD_BYTES), url)
    return cast(BinaryIO, io.BufferedReader(_Download(file, url), 1 << 16))


class _Download(io.RawIOBase):
    def __init__(self, file: Any, url: object) -> None:
        self._file = file
        self._url = url

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._file.seek(offset, whence)
        return int(self._file.tell())

    def read(self, size: int = -1) -> bytes:
        start = self._file.tell()

        def attempt() -> bytes:
            self._file.seek(start)
            return cast(bytes, self._file.read(size))

        return with_retries(attempt, self._url)

    readall = read

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        self._file.close()
        super().close()


@contextmanager
def upload(filesystem: Any, path: str, url: object) -> Iterator[BinaryIO]:
    """Yield a stream that is uploaded if the block succeeds. It is spooled locally, so that a retry can resend it."""
    with SpooledTemporaryFile(SMALL_UPLOAD_BYTES) as spool:
        content = cast(BinaryIO, spool)
        yield content
        in_one_request = content.seek(0, io.SEEK_END) <= SMALL_UPLOAD_BYTES and str(url).startswith(OBJECT_STORES)
        try:
            with_retries(lambda: _send(filesystem, path, content, in_one_request), url)
        except FileNotFoundError:
            raise AccessError(f"{url}: there is no such bucket or folder. Check its name, or create it.") from None


def _send(filesystem: Any, path: str, content: BinaryIO, in_one_request: bool) -> None:
    content.seek(0)
    if in_one_request:
        filesystem.pipe_file(path, content.read())
        return
    file = filesystem.open(path, "wb", autocommit=False)
    try:
        with file:
            shutil.copyfileobj(content, file, 1 << 20)
        file.commit()
    except BaseException:
        with suppress(Exception):  # Report the first error, not the cleanup's.
            file.discard()
        raise
