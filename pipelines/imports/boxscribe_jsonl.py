"""The files of `export jsonl`. Read as any other JSON, their labels and the text's tokens would become fields."""

from typing import Any

from boxscribe.errors import InputError
from boxscribe.pipelines.export import MARKER
from boxscribe.pipelines.imports.base import Entry
from boxscribe.pipelines.tabular.records import Placed
from boxscribe.pipelines.tabular.text import first_bytes
from boxscribe.schemas.rows import Field, Mention, Split
from boxscribe.storage.location import Location

_ROW_KEYS = frozenset(["id", "title", "fields", "sentence", "sentence_tokens", "selection", "plan"])


def is_export_marker(file: Location) -> bool:
    return file.name == MARKER and b'"dataset_fingerprint"' in first_bytes(file, 4096)


def is_exported_row(row: Placed) -> bool:
    return _ROW_KEYS.issubset(name for name, _ in row.record)


def exported_entry(row: Placed, split: Split | None) -> Entry:
    """Labels are derived again, except for a plan that was given."""
    given = dict(row.record)
    try:
        fields = [_field(dict(field)) for field in given["fields"]]
        steps = [dict(step) for step in given["plan"]]
        plan = [_given_step(step, fields) for step in steps if step["match"] == "given"]
        text, tokens = _texts([given["sentence"]])[0], _texts(given["sentence_tokens"])
    except (LookupError, TypeError, ValueError):
        raise InputError(f"{row.place} isn't a whole row of `boxscribe export`. Export the dataset again.") from None
    return Entry(
        row.place, str(given["title"] or ""), fields, text, tokens, split, str(given["id"] or ""), plan or None
    )


def _field(given: dict[str, Any]) -> Field:
    key, value = _texts([given["key"], given["value"]])
    starts = [int(start) for start in given["item_starts"]]
    return Field(key, value, _texts(given["tokens"]), item_starts=starts, entity=given["entity"], group=given["group"])


def _given_step(step: dict[str, Any], fields: list[Field]) -> Mention:
    field, token = int(step["field"]), int(step["token"])
    if field < 0 or not 0 <= token < len(fields[field].tokens):
        raise IndexError(token)
    return Mention(field, token, None, "given")


def _texts(values: Any) -> list[str]:
    if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
        raise TypeError(values)
    return values
