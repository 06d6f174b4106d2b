"""Tokenized corpora, whose splits are parallel text files with a line for each row."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from boxscribe.errors import InputError
from boxscribe.options import ImportOptions
from boxscribe.pipelines.imports.base import Importer
from boxscribe.pipelines.imports.split_files import files_in, split_named
from boxscribe.pipelines.tabular.text import TextFile
from boxscribe.schemas.fields import field_key
from boxscribe.schemas.rows import Field, Split
from boxscribe.storage.location import Location


@dataclass(frozen=True)
class ParallelFiles:
    """The files of one part of a corpus, by the patterns of their names, in which `*` stands for `stem`."""

    stem: str
    split: Split | None
    files: Mapping[str, Location]
    encoding: str | None

    def require(self, pattern: str, alternative: str = "") -> None:
        if pattern not in self.files:
            raise InputError(
                f"{next(iter(self.files.values()))} has no {pattern.replace('*', self.stem)} beside it. "
                f"Put that there{alternative.replace('*', self.stem)}."
            )

    def lines(self, pattern: str) -> Iterator[str]:
        with self._texts[pattern].open(newline="\n") as text:
            yield from (line.rstrip("\r\n") for line in text)

    def zip_lines(self, patterns: Sequence[str]) -> Iterator[tuple[int, dict[str, str]]]:
        """Yield each line's number, and that line of each of these files that is present."""
        present = [pattern for pattern in patterns if pattern in self.files]
        counts = {pattern: self.count(pattern) for pattern in present}
        if len(set(counts.values())) > 1:
            listing = ", ".join(f"{self.files[pattern]} has {count:,}" for pattern, count in counts.items())
            raise InputError(f"The files need one line for each row, but {listing}. Get complete copies of them.")
        for number, lines in enumerate(zip(*map(self.lines, present), strict=True), start=1):
            yield number, dict(zip(present, lines, strict=True))

    def count(self, pattern: str) -> int:
        return sum(1 for _ in self.lines(pattern))

    def place(self, pattern: str, line: int) -> str:
        return f"{self.files[pattern]}, line {line}"

    @cached_property
    def _texts(self) -> Mapping[str, TextFile]:
        return {pattern: TextFile.of(file, self.encoding) for pattern, file in self.files.items()}


class CorpusImporter(Importer):
    """Finds each file that matches the first pattern, and its neighbours that match the rest, gzipped or not."""

    patterns: ClassVar[Sequence[str]]

    def __init__(self, options: ImportOptions) -> None:
        super().__init__(options)
        leading = re.compile(re.escape(self.patterns[0]).replace(r"\*", "(.+)") + r"(?:\.gz)?")
        found: dict[tuple[str, str], ParallelFiles] = {}
        for path, file in files_in(self.source).items():
            if match := leading.fullmatch(file.name):
                folder, stem = posixpath.dirname(file.url), match[1]
                files = {
                    pattern: neighbour
                    for pattern in self.patterns
                    for ending in (".gz", "")
                    if (neighbour := Location(folder) / (pattern.replace("*", stem) + ending)).is_file()
                }
                found[folder, stem] = ParallelFiles(stem, split_named(path), files, self.encoding)
        if not found:
            example = self.patterns[0].replace("*", "train")
            raise InputError(f"{self.source} has no file named like {example}. Check the path and the format.")
        self.parts = list(found.values())
        self.files = [file for part in self.parts for file in part.files.values()]


def split_tokens(line: str) -> list[str]:
    """Split a line at ASCII spaces and tabs only, as corpora have no-break spaces inside their tokens."""
    return [token for token in line.replace("\t", " ").split(" ") if token]


def tokenized_field(name: str, tokens: Sequence[str], entity: str | None = None, group: str | None = None) -> Field:
    return Field(field_key(name) or "_", " ".join(tokens), tokens, entity=entity, group=group)
