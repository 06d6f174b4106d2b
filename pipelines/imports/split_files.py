"""The files of a source, the splits that their names stand for, and files that are read side by side."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from boxscribe.errors import InputError
from boxscribe.pipelines.tabular.text import TextFile
from boxscribe.schemas.rows import Split
from boxscribe.storage.location import Location

SPLIT_NAMES: Mapping[str, Split] = {
    "train": "train",
    "training": "train",
    "valid": "valid",
    "validation": "valid",
    "val": "valid",
    "dev": "valid",
    "test": "test",
    "testing": "test",
}


def files_in(source: Location) -> dict[str, Location]:
    """The files below a folder by their relative paths, less hidden ones; or one file by its name."""
    if source.is_file():
        return {source.name: source}
    if not source.exists():
        raise InputError(f"{source}: no such file or folder. Check the path.")
    return {path: source / path for path in source.files() if not re.search(r"(?:^|/)(?:\.|__MACOSX)", path)}


def split_named(path: str) -> Split | None:
    """The split that is a word of a file's name, or else of its folder's."""
    for name in reversed(path.lower().split("/")):
        if splits := {SPLIT_NAMES[word] for word in re.findall(r"[a-z]+", name) if word in SPLIT_NAMES}:
            return splits.pop() if len(splits) == 1 else None
    return None


@dataclass(frozen=True)
class Bundle:
    """Files that belong together, by the patterns of their names, in which `*` stands for `stem`."""

    stem: str
    split: Split | None
    files: Mapping[str, Location]

    def require(self, pattern: str, alternative: str = "") -> None:
        if pattern not in self.files:
            raise InputError(
                f"{next(iter(self.files.values()))} has no {pattern.replace('*', self.stem)} beside it. "
                f"Put that there{alternative.replace('*', self.stem)}."
            )

    def lines(self, pattern: str) -> Iterator[str]:
        with self._texts[pattern].open(newline="\n") as text:
            yield from (line.rstrip("\r\n") for line in text)

    def side_by_side(self, patterns: Sequence[str]) -> Iterator[tuple[int, dict[str, str]]]:
        """Each line's number, and that line of each of these files that is present."""
        present = [pattern for pattern in patterns if pattern in self.files]
        counts = {pattern: self.count(pattern) for pattern in present}
        if len(set(counts.values())) > 1:
            listing = ", ".join(f"{self.files[pattern]} has {count:,}" for pattern, count in counts.items())
            raise InputError(f"The files need one line for each row, but {listing}. Get whole copies of them.")
        for number, lines in enumerate(zip(*map(self.lines, present), strict=True), start=1):
            yield number, dict(zip(present, lines, strict=True))

    def count(self, pattern: str) -> int:
        return sum(1 for _ in self.lines(pattern))

    def place(self, pattern: str, line: int) -> str:
        return f"{self.files[pattern]}, line {line}"

    @cached_property
    def _texts(self) -> Mapping[str, TextFile]:
        return {pattern: TextFile.of(file) for pattern, file in self.files.items()}


def find_bundles(source: Location, patterns: Sequence[str]) -> list[Bundle]:
    """A bundle for each file that fits the first pattern, with its neighbours that fit the rest. Any may be gzipped."""
    leading = re.compile(re.escape(patterns[0]).replace(r"\*", "(.+)") + r"(?:\.gz)?")
    bundles: dict[tuple[str, str], Bundle] = {}
    for path, file in files_in(source).items():
        if fit := leading.fullmatch(file.name):
            folder, stem = posixpath.dirname(file.url), fit[1]
            files = {
                pattern: neighbour
                for pattern in patterns
                for ending in (".gz", "")
                if (neighbour := Location(folder) / (pattern.replace("*", stem) + ending)).is_file()
            }
            bundles[folder, stem] = Bundle(stem, split_named(path), files)
    if not bundles:
        raise InputError(
            f"{source} has no file named like {patterns[0].replace('*', 'train')}. Check the path and the format."
        )
    return list(bundles.values())
