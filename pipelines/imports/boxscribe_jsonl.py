"""The rows of `export jsonl`. If they were read as other JSON is, their labels and tokens would become fields."""

from typing import Any

from boxscribe.errors import InputError
from boxscribe.pipelines.imports.base import SourceRow
from boxscribe.pipelines.tabular.records import Pairs, Record
from boxscribe.schemas.rows import Field, Mention, Split

_ROW_KEYS = frozenset(["id", "title", "fields", "sentence", "sentence_tokens", "selection", "plan"])


def is_exported_row(row: Record) -> bool:
    return isinstance(row.value, Pairs) and _ROW_KEYS.issubset(name for name, _ in row.value)


def exported_row(row: Record, split: Split | None) -> SourceRow:
    """Read an exported row. Its labels are derived again, except for a plan that its corpus gave."""
    given = dict(row.value)
    try:
        fields = [_field(dict(field)) for field in given["fields"]]
        steps = [dict(step) for step in given["plan"]]
        plan = [_given_step(step, fields) for step in steps if step["match"] == "given"]
        text, tokens = _texts([given["sentence"]])[0], _texts(given["sentence_tokens"])
    except (LookupError, TypeError, ValueError):
        raise InputError(f"{row.place} isn't a complete row of `boxscribe export`. Export the dataset again.") from None
    title, row_id = str(given["title"] or ""), str(given["id"] or "")
    return SourceRow(row.place, title, fields, text, tokens, split, row_id, plan or None)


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
