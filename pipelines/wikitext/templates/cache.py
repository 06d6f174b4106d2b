"""A table of template pages in a folder on any file system, bound to the dumps that it was gathered from."""

import shutil
import tempfile
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import ClassVar

from boxscribe.errors import InputError
from boxscribe.pipelines.wikitext.templates.store import TABLE_FORMAT, TemplatePage, TemplateStore
from boxscribe.schemas.base import VersionedJson
from boxscribe.storage.location import Location

CACHE = ".cache"
"""The folder in a dataset. It is no part of the dataset, so `--overwrite` leaves it, and it can be deleted."""


class Label(VersionedJson):
    """Written after the table, which doesn't exist if there are no `pages`."""

    newest_format: ClassVar[int] = TABLE_FORMAT
    format_version: int = TABLE_FORMAT
    fingerprint: str
    wiki: str
    pages: int
    sha256: str = ""


@dataclass(frozen=True)
class TemplateCache:
    folder: Location

    @property
    def file(self) -> Location:
        return self.folder / "templates.sqlite"

    @property
    def _label_file(self) -> Location:
        return self.folder / "templates.json"

    def exists(self) -> bool:
        return self._label_file.is_file()

    def label(self) -> Label:
        return Label.read(self._label_file)

    def sound_label(self) -> Label | None:
        """None if the table is missing, damaged, or of another format."""
        with suppress(FileNotFoundError, NotADirectoryError, InputError):
            label = self.label()
            if label.format_version == TABLE_FORMAT and (not label.pages or self.file.sha256() == label.sha256):
                return label
        return None

    def store(self, entries: Iterable[TemplatePage], fingerprint: str, wiki: str) -> None:
        with tempfile.TemporaryDirectory(prefix="boxscribe-") as folder:
            draft = Path(folder, self.file.name)
            with closing(TemplateStore.create(entries, draft)) as table:
                pages = len(table)
            if pages:
                with draft.open("rb") as source, self.file.create() as target:
                    shutil.copyfileobj(source, target, 1 << 22)
            sha256 = Location.of(draft).sha256() if pages else ""
        Label(fingerprint=fingerprint, wiki=wiki, pages=pages, sha256=sha256).write(self._label_file)

    def open(self) -> TemplateStore | None:
        label = self.label()
        if not label.pages:
            return None
        return TemplateStore.open(Path(self.file.path)) if self.file.is_local else _download(self.file, label.sha256)

    def remove(self) -> None:
        self._label_file.remove()
        self.file.remove()
        if self.folder.is_local:
            with suppress(OSError):
                Path(self.folder.path).rmdir()


@lru_cache(maxsize=1)
def _download(file: Location, sha256: str) -> TemplateStore:
    """Once for each process. The copy has no name once it is open, so not even a killed worker leaves it behind."""
    with tempfile.NamedTemporaryFile(prefix="boxscribe-") as copy:
        with file.open() as source:
            shutil.copyfileobj(source, copy, 1 << 22)
        copy.flush()
        if Location.of(copy.name).sha256() != sha256:
            raise OSError(f"{file} changed while it was in use")
        return TemplateStore.open(Path(copy.name))
