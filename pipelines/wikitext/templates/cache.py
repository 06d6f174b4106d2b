"""A `TemplateStore` in a folder on any file system, with the fingerprint of the dumps that it was collected from."""

import shutil
import tempfile
from collections.abc import Iterable
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path
from typing import ClassVar

from boxscribe.errors import InputError
from boxscribe.pipelines.wikitext.templates.store import STORE_FORMAT, TemplatePage, TemplateStore
from boxscribe.schemas.base import VersionedJson
from boxscribe.storage.location import Location

CACHE = ".cache"
"""The cache's folder in a dataset. It is not part of the data, so `--overwrite` leaves it, and it can be deleted."""


class CacheMetadata(VersionedJson):
    """The description of a cached store, written after the SQLite file. With no `pages` there is no such file."""

    newest_format: ClassVar[int] = STORE_FORMAT
    format_version: int = STORE_FORMAT
    fingerprint: str
    wiki: str
    pages: int
    sha256: str = ""


class TemplateCache:
    def __init__(self, folder: Location) -> None:
        self.folder, self.file = folder, folder / "templates.sqlite"
        self._metadata_file = folder / "templates.json"

    def exists(self) -> bool:
        return self._metadata_file.is_file()

    def metadata(self) -> CacheMetadata:
        return CacheMetadata.read(self._metadata_file)

    def valid_metadata(self) -> CacheMetadata | None:
        """The metadata, or None if the store is missing, damaged, or of another format."""
        with suppress(FileNotFoundError, NotADirectoryError, InputError):
            metadata = self.metadata()
            is_intact = not metadata.pages or self.file.sha256() == metadata.sha256
            if is_intact and metadata.format_version == STORE_FORMAT:
                return metadata
        return None

    def store(self, pages: Iterable[TemplatePage], fingerprint: str, wiki: str) -> None:
        with tempfile.TemporaryDirectory(prefix="boxscribe-") as folder:
            draft = Path(folder, self.file.name)
            with closing(TemplateStore.create(pages, draft)) as store:
                count = len(store)
            if count:
                with draft.open("rb") as source, self.file.create() as target:
                    shutil.copyfileobj(source, target, 1 << 22)
            sha256 = Location.of(draft).sha256() if count else ""
        CacheMetadata(fingerprint=fingerprint, wiki=wiki, pages=count, sha256=sha256).write(self._metadata_file)

    def open(self) -> TemplateStore | None:
        metadata = self.metadata()
        if not metadata.pages:
            return None
        return TemplateStore.open(Path(self.file.path)) if self.file.is_local else _download(self.file, metadata.sha256)

    def remove(self) -> None:
        self._metadata_file.remove()
        self.file.remove()
        self.folder.remove_if_empty()


@lru_cache(maxsize=1)
def _download(file: Location, sha256: str) -> TemplateStore:
    """Open a local copy, made once a process. It is unlinked at once, so not even a killed worker leaves it behind."""
    with tempfile.NamedTemporaryFile(prefix="boxscribe-") as copy:
        with file.open() as source:
            shutil.copyfileobj(source, copy, 1 << 22)
        copy.flush()
        if Location.of(copy.name).sha256() != sha256:
            raise OSError(f"{file} changed while it was in use")
        return TemplateStore.open(Path(copy.name))
