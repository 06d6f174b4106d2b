"""Settings and stored documents: pydantic models in which an unknown key is an error with a remedy."""

import codecs
import hashlib
import json
import re
import tomllib
import types
import typing
from collections.abc import Mapping
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from boxscribe.errors import InputError
from boxscribe.messages import suggest
from boxscribe.storage.location import Location

_QUOTED = 120
"""So many characters of a wrong value stand in its message."""


class StrictModel(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    @classmethod
    def parse(cls, values: Any, source: object) -> Self:
        """Validate `values`. `source` says where they came from, for the message."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InputError(f"{source}: " + " ".join(_explain(cls, fault) for fault in error.errors())) from None


class VersionedJson(StrictModel):
    """A record stored as JSON, with the version of its format."""

    newest_format: ClassVar[int] = 1
    format_version: int = 1

    @classmethod
    def read(cls, file: Location) -> Self:
        content = file.read_bytes()
        try:
            values = json.loads(content)
        except ValueError as error:
            raise InputError(f"{file} is damaged ({error}). Restore it, or make it again with --overwrite.") from None
        version = values.get("format_version") if isinstance(values, dict) else None
        if isinstance(version, int) and version > cls.newest_format:
            raise InputError(
                f"{file} has format {version}, and this boxscribe reads up to {cls.newest_format}. Upgrade boxscribe."
            )
        return cls.parse(values, file)

    def write(self, file: Location) -> None:
        file.write_text(self.model_dump_json(indent=2) + "\n")


def fingerprint(value: object) -> str:
    """A SHA-256 of anything that JSON can hold, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def read_text(file: Location) -> str:
    """A text file that a person saved: UTF-8 or UTF-16, with any line ends."""
    if not file.is_file():
        raise InputError(f"{file}: no such file. Check the path.")
    return decode_text(file.read_bytes(), file)


def decode_text(content: bytes, source: object) -> str:
    encoding = "utf-16" if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{source}, line {line}: this isn't UTF-8 text. Save the file as UTF-8.") from None
    if "\0" in text:
        raise InputError(f"{source}: this isn't UTF-8 text. Save the file as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def parse_toml(text: str, source: object) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        # `repr` shows what an editor hides, such as a no-break space.
        line = ": " + repr(text.split("\n")[int(place[1]) - 1][:80]) if place else ""
        raise InputError(f"{source} isn't valid TOML: {error}. Correct that line{line}.") from None


def _explain(model: type[BaseModel], fault: ErrorDetails) -> str:
    key = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        return f"unknown setting '{key}'. {suggest(str(fault['loc'][-1]), _keys_at(model, fault['loc'][:-1]))}"
    if fault["type"] == "missing":
        return f"'{key}' is missing. Add it."
    message = fault["msg"].removeprefix("Value error, ").rstrip(".")
    if isinstance(fault["input"], Mapping) or not key:
        return f"{key}: {message}." if key else f"{message}."
    value = repr(fault["input"])
    return f"{key} = {value if len(value) <= _QUOTED else value[:_QUOTED] + '…'}: {message}."


def _keys_at(annotation: Any, path: tuple[int | str, ...]) -> list[str]:
    """The keys that the record at `path` takes."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        fields = {field.alias or name: field for name, field in annotation.model_fields.items()}
        return _keys_at(fields[str(path[0])].annotation, path[1:]) if path else list(fields)
    arguments = typing.get_args(annotation)
    if typing.get_origin(annotation) in (typing.Union, types.UnionType):
        return _keys_at(arguments[0], path)
    return _keys_at(arguments[-1], path[1:]) if arguments else []
