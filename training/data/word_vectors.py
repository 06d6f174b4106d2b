"""Word vectors from a text file of GloVe or fastText, plain or gzipped. The file is streamed."""

import itertools
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from boxscribe.errors import InputError
from boxscribe.storage.location import Location, decompressed

_FORMAT = "Give GloVe's .txt or fastText's .vec, plain or gzipped: on each line, a word and its numbers."


@dataclass(frozen=True)
class VectorFile:
    location: Location
    size: int
    """The size of vector that the model needs."""

    def check(self, can_resize: bool = True) -> None:
        """Refuse a file that is missing, or whose first vector doesn't fit the model."""
        if not self.location.is_file():
            raise InputError(f"vectors = {self.location}: no such file. Check the path.")
        for number, line in itertools.islice(self._lines(), 1):
            if (size := len(self._vector(number, line))) != self.size:
                resize = f", or set word_size={size}" if can_resize else ""
                raise InputError(
                    f"{self.location} has vectors of size {size}, and the model's word_size is {self.size}. "
                    f"Use vectors of size {self.size}{resize}."
                )
            return
        raise InputError(f"{self.location} has no vectors. {_FORMAT}")

    def read(self, words: Collection[str]) -> dict[str, NDArray[np.float32]]:
        """The vectors of these lower-case words. One that the file has only with capitals gets the first such form."""
        found: dict[str, NDArray[np.float32]] = {}
        wanted = set(words)
        for number, line in self._lines():
            spelling = line.split(maxsplit=1)[0].decode("utf-8-sig", "replace")
            word = spelling.lower()
            if word not in wanted or (word in found and spelling != word) or self._is_phrase(line):
                continue
            found[word] = self._vector(number, line)
            if len(found[word]) != self.size:
                raise InputError(
                    f"{self.location}, line {number}: {len(found[word])} numbers in place of {self.size}. "
                    "The file is damaged: download it again."
                )
            if spelling == word:
                wanted.remove(word)
        return found

    def _is_phrase(self, line: bytes) -> bool:
        """Whether the line's word has spaces, as `. . .` has in the largest GloVe file."""
        return len(line.split()) > 1 + self.size

    def _vector(self, number: int, line: bytes) -> NDArray[np.float32]:
        try:
            vector = np.array(line.split()[1:], np.float32)
        except ValueError:
            vector = np.array([], np.float32)
        if not len(vector) or not np.isfinite(vector).all():
            raise InputError(f"{self.location}, line {number}: this is not a word vector. {_FORMAT}")
        return vector

    def _lines(self) -> Iterator[tuple[int, bytes]]:
        """Yield the numbered lines, without blank ones and without fastText's header of count and size."""
        with decompressed(self.location) as file:
            for number, line in enumerate(file, 1):
                is_header = number == 1 and [part.isdigit() for part in line.split()] == [True, True]
                if not (is_header or line.isspace()):
                    yield number, line
