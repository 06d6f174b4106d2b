"""Cut dumps into work units, and read a unit's pages. However a dump is cut, its units give the same pages."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from boxscribe.pipelines.dumps.decompress import Chunk, Chunks, Gap
from boxscribe.pipelines.dumps.files import Dump
from boxscribe.pipelines.dumps.page import Page
from boxscribe.pipelines.dumps.page_parser import Corruption, assemble_pages
from boxscribe.pipelines.dumps.xml_splitter import find_tags

MIN_UNIT_BYTES = 3 << 20
"""Two units both decompress the bzip2 block at their border, which is about 250 kB."""
MAX_UNIT_BYTES = 32 << 20
_WANTED_UNITS = 32
_MAX_SEQUENTIAL_UNITS = 64
"""A worker that gets the units of a gzip or xz file out of order has to start at its beginning for each."""
_REWIND_BYTES = 16 << 20


@dataclass(frozen=True)
class Unit:
    """The pages whose `<page>` tag is stored from byte `start` to before byte `stop`, or to the file's end."""

    dump: Dump
    start: int = 0
    stop: int | None = None

    @property
    def size(self) -> int:
        return (self.dump.size if self.stop is None else self.stop) - self.start


def plan_units(dumps: Sequence[Dump]) -> list[Unit]:
    """Units in dump order. They depend on the files alone, so a build can resume with other workers."""
    size = min(max(sum(dump.size for dump in dumps) // _WANTED_UNITS, MIN_UNIT_BYTES), MAX_UNIT_BYTES)
    return [unit for dump in dumps for unit in cut(dump, _borders(dump, size))]


def cut(dump: Dump, borders: Sequence[int]) -> list[Unit]:
    return [Unit(dump, start or 0, stop) for start, stop in pairwise([None, *borders, None])]


def _borders(dump: Dump, unit_size: int) -> list[int]:
    if not dump.seekable or dump.size <= unit_size:
        return []
    count = 2 * round(dump.size / unit_size / 2)  # Even, so that two workers end together.
    if not dump.random_access:
        count = min(count, _MAX_SEQUENTIAL_UNITS)
    return [dump.size * index // count for index in range(1, count)]


class Reader:
    """Reads units one after another, and keeps its place in a file that can only be read from the beginning."""

    def __init__(self) -> None:
        self._tape: _Tape | None = None

    def read(self, unit: Unit) -> Iterator[Page | Corruption]:
        stop = math.inf if unit.stop is None else unit.stop
        return assemble_pages(find_tags(self._chunks(unit)), unit.dump.site, unit.start == 0, stop)

    def _chunks(self, unit: Unit) -> Chunks:
        if unit.dump.random_access or (unit.start == 0 and unit.stop is None):
            return unit.dump.chunks(unit.start)
        if not (self._tape and self._tape.can_play(unit)):
            self._tape = _Tape(unit.dump)
        return self._tape.play(unit.start)


class _Tape:
    """A file's chunks in order. It rewinds a little, as a unit's last page reaches into the next unit."""

    def __init__(self, dump: Dump) -> None:
        self._dump = dump
        self._ahead = dump.chunks()
        self._recent: deque[Chunk | Gap] = deque()
        self._recent_bytes = 0
        self._forgotten = -1
        self._failed = False

    def can_play(self, unit: Unit) -> bool:
        return unit.dump == self._dump and unit.start > self._forgotten and not self._failed

    def play(self, start: int) -> Chunks:
        yield from [chunk for chunk in self._recent if chunk.offset >= start]
        try:
            for chunk in self._ahead:
                self._remember(chunk)
                if chunk.offset >= start:
                    yield chunk
        except Exception:
            self._failed = True  # To a second try, the tape would seem to have ended.
            raise

    def _remember(self, chunk: Chunk | Gap) -> None:
        self._recent.append(chunk)
        self._recent_bytes += _size(chunk)
        while self._recent_bytes > _REWIND_BYTES:
            oldest = self._recent.popleft()
            self._recent_bytes -= _size(oldest)
            self._forgotten = oldest.offset


def _size(chunk: Chunk | Gap) -> int:
    return len(chunk.xml) if isinstance(chunk, Chunk) else 0
