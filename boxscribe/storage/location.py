"""Files and folders on any fsspec file system.

On a remote one, every operation retries transient errors, and none answers from a cached listing.
"""

import gzip
import hashlib
import os
import posixpath
import shutil
import uuid
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, TypeVar, cast

import fsspec
from fsspec.implementations.local import LocalFileSystem

from boxscribe.errors import InputError
from boxscribe.option_types import PathLike
from boxscribe.redaction import has_user, public_url
from boxscribe.storage.remote_files import OBJECT_STORES, download, upload
from boxscribe.storage.retries import with_retries

T = TypeVar("T")

_GZIP = b"\x1f\x8b"


@dataclass(frozen=True)
class Location:
    """A path or URL. It holds no connection, so it can be pickled for a worker."""

    url: str

    @classmethod
    def of(cls, where: PathLike) -> "Location":
        """Parse a path or URL. A local path becomes absolute, as workers have their own working directories."""
        if isinstance(where, Location):
            return where
        url = os.fspath(where)
        if "://" not in url:  # fsspec would read `a::b` as a chain of file systems
            return cls(os.path.abspath(os.path.expanduser(url)))  # noqa: PTH100, PTH111
        if url.startswith(OBJECT_STORES) and has_user(url):
            raise InputError(f"{cls(url)}: a bucket's URL takes no credentials. Put them in the environment.")
        try:
            filesystem, path = _resolve(url)
        except (ImportError, ValueError) as error:
            raise InputError(
                f"{cls(url)}: can't open this kind of URL ({error}). "
                "For s3:// and gs://, install boxscribe's s3 or gcs extra."
            ) from error
        return cls(path if isinstance(filesystem, LocalFileSystem) else url.rstrip("/"))

    def __truediv__(self, name: str) -> "Location":
        return Location(f"{self.url}/{name}")

    def __str__(self) -> str:
        """The URL without passwords or signatures: safe in a message or a manifest."""
        return public_url(self.url) if "://" in self.url else self.url

    def __fspath__(self) -> str:
        return self.url

    def __repr__(self) -> str:
        return f"Location({str(self)!r})"

    @property
    def filesystem(self) -> Any:
        return _resolve(self.url)[0] if "://" in self.url else LocalFileSystem()

    @property
    def path(self) -> str:
        """The path within `filesystem`."""
        return _resolve(self.url)[1] if "://" in self.url else self.url

    @property
    def name(self) -> str:
        return posixpath.basename(str(self))

    @property
    def is_local(self) -> bool:
        return isinstance(self.filesystem, LocalFileSystem)

    @property
    def parent(self) -> "Location":
        return Location(posixpath.dirname(self.url))

    @property
    def parents(self) -> list["Location"]:
        """The folders above this one, the nearest first, up to the bucket or to just below the root."""
        scheme, separator, path = self.url.rpartition("://")
        ends = [end for end, character in enumerate(path) if character == "/" and path[:end].strip("/")]
        return [Location(scheme + separator + path[:end]) for end in reversed(ends)]

    def resolved(self) -> "Location":
        """The location with symbolic links resolved."""
        return Location(os.path.realpath(self.url)) if self.is_local else self

    def is_within(self, outer: "Location") -> bool:
        """Whether this is `outer` or lies below it, or is reached through it, however the two are spelt or linked."""
        if type(self.filesystem) is not type(outer.filesystem):
            return False
        steps = [self]
        if self.is_local:
            steps = [self.parent.resolved() / self.name, *(step.resolved() for step in (self, *self.parents))]
        return any(f"{step.path}/".startswith(f"{outer.resolved().path.rstrip('/')}/") for step in steps)

    def attempt(self, action: Callable[[Any, str], T]) -> T:
        """Call `action` with the file system and the path. On a remote store it must be safe to repeat."""
        filesystem, path = self.filesystem, self.path
        if self.is_local:
            return action(filesystem, path)
        filesystem.invalidate_cache(path)
        return with_retries(lambda: action(filesystem, path), self)

    def info(self) -> dict[str, Any]:
        return self.attempt(lambda filesystem, path: dict(filesystem.info(path)))

    def exists(self) -> bool:
        return self._kind() is not None

    def is_file(self) -> bool:
        return self._kind() == "file"

    def is_folder(self) -> bool:
        return self._kind() == "directory"

    def _kind(self) -> str | None:
        """The entry's type, if it exists. fsspec's `isfile` swallows errors, so an outage looks like a missing file."""
        with suppress(OSError if self.is_local else FileNotFoundError):
            return str(self.info()["type"])
        return None

    def size(self) -> int:
        return int(self.info()["size"])

    def files(self) -> list[str]:
        """Every file below this folder, as sorted relative paths."""
        root = self.path
        # A web console represents a folder as an object whose name ends in a slash.
        return sorted(posixpath.relpath(path, root) for path in self._find() if path != root and path[-1] != "/")

    def _find(self) -> list[str]:
        return self.attempt(lambda filesystem, path: list(filesystem.find(path)))

    def open(self, read_ahead: int | None = None) -> BinaryIO:
        if self.is_local:
            return cast(BinaryIO, self.filesystem.open(self.path, "rb"))
        return download(self.filesystem, self.path, self, read_ahead)

    def read_bytes(self) -> bytes:
        return self.attempt(lambda filesystem, path: bytes(filesystem.cat_file(path)))

    def sha256(self) -> str:
        with self.open() as file:
            return hashlib.file_digest(cast(Any, file), "sha256").hexdigest()

    @contextmanager
    def create(self) -> Iterator[BinaryIO]:
        """Open a file for an atomic write: it appears whole or not at all."""
        filesystem, path = self.filesystem, self.path
        if not self.is_local:
            with upload(filesystem, path, self) as file:
                yield file
            return
        folder, name = posixpath.split(path)
        filesystem.makedirs(folder, exist_ok=True)
        temporary = Location(f"{folder}/.{name}.{uuid.uuid4().hex}.partial")
        try:
            with filesystem.open(temporary.path, "wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            filesystem.mv(temporary.path, path)
        finally:
            temporary.remove()

    def write_bytes(self, content: bytes) -> None:
        with self.create() as file:
            file.write(content)

    def write_text(self, text: str) -> None:
        self.write_bytes(text.encode())

    def move_to(self, target: "Location") -> None:
        """Move this file within its file system. The target appears whole, and only then does the file go."""
        if self.is_local:
            Path(target.path).parent.mkdir(parents=True, exist_ok=True)
            Path(self.path).replace(target.path)
            return
        if self.url.startswith(OBJECT_STORES):
            self.attempt(lambda filesystem, path: filesystem.cp_file(path, target.path))
        else:
            with self.open() as source, target.create() as copy:
                shutil.copyfileobj(source, copy, 1 << 20)
        self.remove()

    def remove_if_empty(self) -> None:
        """Delete this folder from a disk, if nothing is in it. A bucket has no empty folders."""
        if self.is_local:
            with suppress(OSError):
                Path(self.path).rmdir()

    def remove(self) -> None:
        """Delete this file or folder, if it is there. Of a symbolic link, only the link goes."""
        filesystem, path = self.filesystem, self.path
        with suppress(FileNotFoundError):
            if self.is_local and Path(path).is_symlink():
                Path(path).unlink()
                return
            if self.is_local:
                filesystem.rm(path, recursive=True)
                return
            # A remote `rm` treats the path as a glob, and `run[1]` would delete `run1`.
            for file in self._find():
                with suppress(FileNotFoundError):
                    with_retries(partial(filesystem.rm_file, file), self)


@contextmanager
def writing(out: Location, remedy: str = "Choose another --out.") -> Iterator[None]:
    """Report an output that the file system refuses as bad input."""
    try:
        yield
    except (PermissionError, IsADirectoryError, NotADirectoryError, FileExistsError) as error:
        raise InputError(f"{out} can't be written to ({error.strerror}). {remedy}") from error


@contextmanager
def decompressed(file: Any) -> Iterator[BinaryIO]:
    """Open a `Location`, or anything else with its `open`, whether or not it is gzipped."""
    with file.open() as stream:
        is_gzip = stream.read(len(_GZIP)) == _GZIP
        stream.seek(0)
        try:
            yield cast(BinaryIO, gzip.GzipFile(fileobj=stream)) if is_gzip else stream
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise InputError(f"{file} is cut short or damaged ({error}). Get an intact copy.") from None


def is_partial(name: str) -> bool:
    """Whether this is the temporary file of a `Location.create` that is running or was killed."""
    return posixpath.basename(name).startswith(".") and name.endswith(".partial")


def _resolve(url: str) -> tuple[Any, str]:
    """The URL's file system and path. A bucket's listings are never cached, as other processes write there too."""
    options = {"use_listings_cache": False} if url.startswith(OBJECT_STORES) else {}
    return cast(tuple[Any, str], fsspec.core.url_to_fs(url, **options))
