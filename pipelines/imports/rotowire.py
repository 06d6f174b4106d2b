"""RotoWire (Wiseman et al. 2017) in the files of Puduppully et al. (2019), with their content plans."""

from collections.abc import Iterator, Mapping

from boxscribe.errors import InputError
from boxscribe.pipelines.imports.base import Entry, split_tokens, tokenized_field
from boxscribe.pipelines.imports.split_files import find_bundles
from boxscribe.pipelines.languages.pack import Pack
from boxscribe.schemas.rows import Field, Mention
from boxscribe.storage.location import Location

_RECORDS, _TEXTS, _PLANS = _PATTERNS = ("src_*.txt", "tgt_*.txt", "*_content_plan.txt")
_BAR = "\uffe8"
_SPECIAL = "<blank>"
"""The entity of the records that stand for a decoder's special tokens."""


class RotoWire:
    def __init__(self, source: Location, pack: Pack) -> None:
        self._bundles = find_bundles(source, _PATTERNS)
        self.files = [file for bundle in self._bundles for file in bundle.files.values()]

    def __iter__(self) -> Iterator[Entry]:
        for bundle in self._bundles:
            bundle.require(_TEXTS)
            for number, lines in bundle.side_by_side(_PATTERNS):
                place = bundle.place(_RECORDS, number)
                records = dict(_records(lines[_RECORDS], place))
                plan = _plan(lines[_PLANS], records, bundle.place(_PLANS, number)) if _PLANS in lines else None
                fields, tokens = list(records.values()), split_tokens(lines[_TEXTS])
                title = " vs ".join(field.value for field in fields if field.key == "team-name")
                yield Entry(place, title, fields, " ".join(tokens), tokens, bundle.split, plan=plan)


def _records(line: str, place: str) -> Iterator[tuple[int, Field]]:
    """The records that state something, each with its index among all."""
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
    if astray := next((step for step in steps if step not in field_of), None):
        raise InputError(
            f"{place}: '{astray[:60]}' is the index of no record in the table. A plan lists indexes that count from 0."
        )
    return [Mention(field_of[step], 0, None, "given") for step in steps]
