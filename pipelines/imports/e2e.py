"""The E2E dataset (Novikova, Dušek and Rieser 2017): CSV files with a row for each reference."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from boxscribe.errors import InputError
from boxscribe.options import ImportOptions
from boxscribe.pipelines.imports.base import Importer, SourceRow, reference_id
from boxscribe.pipelines.imports.split_files import files_in, split_named
from boxscribe.pipelines.tabular.reader import open_records
from boxscribe.pipelines.tabular.records import Hints, Pairs
from boxscribe.pipelines.tabular.text import TextFile
from boxscribe.schemas.fields import camel_case_key, make_field
from boxscribe.schemas.rows import Field, Split
from boxscribe.schemas.tokenizer import tokenize
from boxscribe.storage.location import Location

_COLUMNS = ("mr", "ref")
_CSV = re.compile(r"\.csv(?:\.gz)?$", re.IGNORECASE)
_SLOT = re.compile(r"\s*([^\[\],\s][^\[\],]*)\[\s*([^\[\]\s][^\[\]]*)\]\s*(?:,|$)")


class E2E(Importer):
    benchmark = "e2e"

    def __init__(self, options: ImportOptions) -> None:
        super().__init__(options)
        files = {path: file for path, file in files_in(self.source).items() if _CSV.search(path)}
        # The published folder also has the test set without its references.
        self._parts = [
            (file, split_named(path.lower().replace("set", " ")))
            for path, file in files.items()
            if next(self._pairs(file), None)
        ]
        if not self._parts:
            raise InputError(
                f"{self.source} has no CSV file with the columns mr and ref. Give the folder that has E2E's "
                "trainset.csv, devset.csv and testset_w_refs.csv."
            )
        self.files = [file for file, _ in self._parts]

    def __iter__(self) -> Iterator[SourceRow]:
        numbers: defaultdict[Split | None, dict[str, int]] = defaultdict(dict)
        references = Counter[str]()
        for file, split in self._parts:
            for place, meaning, text in self._pairs(file):
                table_id = f"{split or 'e2e'}-{numbers[split].setdefault(meaning, len(numbers[split]) + 1)}"
                references[table_id] += 1
                fields, row_id = parse_meaning(meaning, place), reference_id(table_id, references[table_id])
                yield SourceRow(
                    place, self.title(fields), fields, text, tokenize(text), split, row_id, table_id=table_id
                )

    def _pairs(self, file: Location) -> Iterator[tuple[str, str, str]]:
        """Yield each row's place, meaning representation and reference. A file without those columns has none."""
        records = open_records(file, Hints(_COLUMNS, many=True), self.encoding)
        for row in () if isinstance(records, TextFile) else records():
            cells = {name.lower(): cell for name, cell in row.value} if isinstance(row.value, Pairs) else {}
            if not cells.keys() >= set(_COLUMNS):
                return
            yield row.place, " ".join(str(cells["mr"]).split()), " ".join(str(cells["ref"]).split())


def parse_meaning(meaning: str, place: str) -> list[Field]:
    """Make a field of each slot of a meaning representation, such as `name[The Quill], eatType[pub]`."""
    fields, start = [], 0
    while start < len(meaning):
        if not (slot := _SLOT.match(meaning, start)):
            raise InputError(f"{place}: '{meaning[start:][:60].strip()}' isn't a slot like food[Italian]. Correct it.")
        fields.append(make_field(camel_case_key(slot[1]), [slot[2].strip()]))
        start = slot.end()
    return fields
