"""The rows of `export jsonl`. If they were read as other JSON is, their labels and tokens would become fields."""

from pydantic import BaseModel, ValidationError

from boxscribe.errors import InputError
from boxscribe.pipelines.imports.base import SourceRow
from boxscribe.pipelines.tabular.json_reader import plain
from boxscribe.pipelines.tabular.records import Pairs, Record
from boxscribe.schemas.rows import Field, Mention, Split

_ROW_KEYS = frozenset(["id", "title", "fields", "sentence", "sentence_tokens", "selection", "plan"])


class _ExportedRow(BaseModel, coerce_numbers_to_str=True):
    id: str | None
    title: str | None
    fields: list[Field]
    sentence: str
    sentence_tokens: list[str]
    plan: list[Mention]
    table_id: str | None = None
    subset: str | None = None


def is_exported_row(row: Record) -> bool:
    return isinstance(row.value, Pairs) and _ROW_KEYS.issubset(name for name, _ in row.value)


def exported_row(row: Record, split: Split | None) -> SourceRow:
    """Read an exported row. Its labels are derived again, except for a plan that its corpus gave."""
    incomplete = InputError(f"{row.place} isn't a complete row of `boxscribe export`. Export the dataset again.")
    try:
        given = _ExportedRow.model_validate(plain(row.value))
    except ValidationError:
        raise incomplete from None
    fields = given.fields
    plan = [Mention(step.field, step.token, None, "given") for step in given.plan if step.match == "given"]
    if not all(0 <= step.field < len(fields) and 0 <= step.token < len(fields[step.field].tokens) for step in plan):
        raise incomplete
    title, row_id = given.title or "", given.id or ""
    text, tokens, grouping = given.sentence, given.sentence_tokens, given.model_dump(include={"table_id", "subset"})
    return SourceRow(row.place, title, fields, text, tokens, split, row_id, plan or None, **grouping)
