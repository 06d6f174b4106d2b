"""RotoWire (Wiseman et al. 2017) in the files of Puduppully et al. (2019), with their content plans."""

from collections.abc import Iterator, Mapping

from boxscribe.errors import InputError
from boxscribe.pipelines.imports.base import SourceRow
from boxscribe.pipelines.imports.corpus import CorpusImporter, split_tokens, tokenized_field
from boxscribe.schemas.rows import Field, Mention

_RECORDS, _TEXTS, _PLANS = _PATTERNS = ("src_*.txt", "tgt_*.txt", "*_content_plan.txt")
_BAR = "\uffe8"
_SPECIAL = "<blank>"
"""The entity of the records that stand for a decoder's special tokens."""


class RotoWire(CorpusImporter):
    patterns = _PATTERNS

    def __iter__(self) -> Iterator[SourceRow]:
        for part in self.parts:
            part.require(_TEXTS)
            for number, lines in part.zip_lines(_PATTERNS):
                place = part.place(_RECORDS, number)
                records = dict(_records(lines[_RECORDS], place))
                plan = _plan(lines[_PLANS], records, part.place(_PLANS, number)) if _PLANS in lines else None
                fields, tokens = list(records.values()), split_tokens(lines[_TEXTS])
                title = " vs ".join(field.value for field in fields if field.key == "team-name")
                yield SourceRow(place, title, fields, " ".join(tokens), tokens, part.split, plan=plan)


def _records(line: str, place: str) -> Iterator[tuple[int, Field]]:
    """Yield each record with its index in the line, less those of the special tokens."""
    for index, record in enumerate(split_tokens(line)):
        parts = record.split(_BAR)
        if len(parts) != 4 or not all(parts):
            raise InputError(f"{place}: '{record[:60]}' isn't value{_BAR}entity{_BAR}type{_BAR}side. Correct it.")
        value, entity, kind, side = parts
        if entity != _SPECIAL:
            yield index, tokenized_field(kind, [value], entity, side)


def _plan(line: str, records: Mapping[int, Field], place: str) -> list[Mention]:
    field_of = {str(index): field for field, index in enumerate(records)}
    steps = split_tokens(line)
    if unknown := next((step for step in steps if step not in field_of), None):
        raise InputError(
            f"{place}: '{unknown[:60]}' is the index of no record in the table. A plan lists indexes that count from 0."
        )
    return [Mention(field_of[step], 0, None, "given") for step in steps]
