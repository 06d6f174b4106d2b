"""Downloads and uploads that outlast a store's passing faults."""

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
"""s3fs would read 50 MiB for a dump's header, or for a work unit of 3."""
SMALL_UPLOAD_BYTES = 16 << 20
"""Up to here a file waits in memory, and goes in one request."""


def download(filesystem: Any, path: str, place: object, read_ahead: int | None = None) -> BinaryIO:
    """A stream that goes on where it was cut off."""
    file = with_retries(lambda: filesystem.open(path, "rb", block_size=read_ahead or READ_AHEAD_BYTES), place)
    return cast(BinaryIO, io.BufferedReader(_Download(file, place), 1 << 16))


class _Download(io.RawIOBase):
    def __init__(self, file: Any, place: object) -> None:
        self._file = file
        self._place = place
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._file.seek(self._position)
        self._file.seek(offset, whence)
        self._position = int(self._file.tell())
        return self._position

    def readall(self) -> bytes:
        return self._read(-1)

    def readinto(self, buffer: Any) -> int:
        data = self._read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        self._file.close()
        super().close()

    def _read(self, count: int) -> bytes:
        def read() -> bytes:
            self._file.seek(self._position)
            return cast(bytes, self._file.read(count))

        data = with_retries(read, self._place)
        self._position += len(data)
        return data


@contextmanager
def upload(filesystem: Any, path: str, place: object) -> Iterator[BinaryIO]:
    """A stream that is sent when the block ends well. It is kept here until then, so that it can be sent again."""
    with SpooledTemporaryFile(SMALL_UPLOAD_BYTES) as spool:
        content = cast(BinaryIO, spool)
        yield content
        is_small = content.seek(0, io.SEEK_END) <= SMALL_UPLOAD_BYTES
        send = _send_at_once if is_small and str(place).startswith(OBJECT_STORES) else _send_in_parts
        try:
            with_retries(lambda: send(filesystem, path, content), place)
        except FileNotFoundError:
            raise AccessError(f"{place}: there is no such bucket or folder. Check its name, or create it.") from None


def _send_at_once(filesystem: Any, path: str, content: BinaryIO) -> None:
    content.seek(0)
    filesystem.pipe_file(path, content.read())


def _send_in_parts(filesystem: Any, path: str, content: BinaryIO) -> None:
    content.seek(0)
    file = filesystem.open(path, "wb", autocommit=False)
    try:
        with file:
            shutil.copyfileobj(content, file, 1 << 20)
        file.commit()
    except BaseException:
        with suppress(Exception):  # The first fault is the one to tell.
            file.discard()
        raise
