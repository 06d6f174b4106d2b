"""The base class of the importers, and the rows that they yield."""

import json
import logging
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

from boxscribe.errors import InputError
from boxscribe.languages.pack import PACK_FORMAT, ImportColumns, Pack
from boxscribe.option_types import declared
from boxscribe.options import ImportOptions
from boxscribe.pipelines.tabular.text import codec_name
from boxscribe.schemas.fields import field_key
from boxscribe.schemas.manifest import Benchmark
from boxscribe.schemas.rows import Field, Mention, Split
from boxscribe.storage.location import Location

_LANGUAGE_CODE = re.compile(r"[a-z]{2,3}(?:-[a-z0-9]+)*")
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SourceRow:
    """One row of a source, before it is labelled. `split`, `id` and `plan` are None where the source gives none."""

    place: str
    title: str
    fields: Sequence[Field]
    text: str
    tokens: Sequence[str]
    split: Split | None
    id: str | None = None
    plan: Sequence[Mention] | None = None
    table_id: str | None = None
    """What the references of one table share, if the source gives each of them an id of its own."""
    infobox: str = ""
    subset: str | None = None

    @property
    def reject_reason(self) -> str | None:
        return "empty_text" if not self.text.strip() else None if self.fields else "empty_table"


class Importer(ABC):
    """Reads one format. A subclass sets `files` to those that it reads, and yields their rows at each iteration."""

    options_type: ClassVar[type[ImportOptions]] = ImportOptions
    """A subclass of `ImportOptions` adds the format's own flags and arguments. Each needs a default."""
    finds_references: ClassVar[bool] = False
    """Whether rows without ids that have the same values are references of one table."""
    benchmark: Benchmark | None = None
    files: Sequence[Location]

    def __init__(self, options: ImportOptions, columns: ImportColumns | None = None) -> None:
        self.source, self.encoding = Location.of(options.source), codec_name(options.encoding)
        self.pack = _choose_pack(options.lang, columns)
        shared = {one.key for one in declared(ImportOptions)}
        self.settings = {key: str(value) for key, value in options.changed().items() if key not in shared}
        """The format's own options that were given. They are part of the dataset's fingerprint."""

    @abstractmethod
    def __iter__(self) -> Iterator[SourceRow]: ...

    def title(self, fields: Sequence[Field]) -> str:
        """Choose a title for a row whose source has none: its name, or else its first value."""
        keys = {"name", *map(field_key, self.pack.tables.name_fields)}
        return next((field.value for field in fields if field.key in keys), fields[0].value if fields else "")


def reference_id(table_id: str, number: int) -> str:
    """The id of a table's reference, which counts from 1. The first has the table's own."""
    return table_id if number == 1 else f"{table_id}#{number}"


def _choose_pack(lang: str, columns: ImportColumns | None) -> Pack:
    """Take the language's shipped pack, or a neutral one, and add the columns that aren't fields."""
    code = lang.lower().replace("_", "-")
    if not _LANGUAGE_CODE.fullmatch(code):
        raise InputError(f"--lang {lang}: this is not a language code. Give one such as en, tr or pt-BR.")
    try:
        text = Pack.shipped(code.partition("-")[0]).text
    except InputError:
        _log.warning("There is no language pack for '%s', so labels are derived without stop words.", code)
        text = f'# A neutral pack: no stop words, and months from CLDR.\nversion = {PACK_FORMAT}\nlang = "{code}"\n'
    if columns:
        keys = (f"{role} = {json.dumps(key, ensure_ascii=False)}\n" for role, key in columns.model_dump().items())
        text += "\n[columns]\n" + "".join(keys)
    return Pack.load(text, f"the pack for '{code}'")
