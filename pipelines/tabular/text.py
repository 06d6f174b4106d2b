"""A file's bytes and its text, whether or not it is compressed, and whichever usual encoding it has."""

import codecs
import gzip
import io
import logging
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import BinaryIO, Protocol, Self, TextIO, cast

from boxscribe.errors import InputError
from boxscribe.option_types import PathLike
from boxscribe.storage.location import Location

_log = logging.getLogger(__name__)

_BLOCK = 1 << 20
_GZIP = b"\x1f\x8b"
_UNREAD = {
    b"PK\x03\x04": "a ZIP archive or an Excel workbook",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"BZh91AY": "compressed with bzip2",
    b"\xfd7zXZ": "compressed with xz",
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
}
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_NOT_WINDOWS_1252 = re.compile(
    rb"""
      [\x81\x8d\x8f\x90\x9d]                           # unassigned
    | [\xc0-\xff]{4}                                   # a word in another script
    | [a-z][\x83\x87\x88\x8a\x8c\x8e\x9f]              # an accent of DOS or the old Mac
    """,
    re.VERBOSE,
)
_UTF8_LETTER = re.compile(rb"[\xc2-\xc5\xd0\xd1][\x80-\xbf]|\xe2[\x80-\x84][\x80-\xbf]")


class Readable(Protocol):
    """Anything that can be opened more than once, and prints as its name."""

    def open(self) -> BinaryIO: ...


@dataclass(frozen=True)
class Piped:
    """Bytes that came from no file."""

    name: str
    content: bytes

    def open(self) -> BinaryIO:
        return io.BytesIO(self.content)

    def __str__(self) -> str:
        return self.name


def given_file(path: PathLike) -> Readable:
    """`-` is standard input."""
    if path == "-":
        return Piped("standard input", sys.stdin.buffer.read())
    file = Location.of(path)
    if file.is_folder():
        raise InputError(f"{file} is a folder. Give one of its files.")
    if not file.is_file():
        raise InputError(f"{file}: no such file. Check the path.")
    return file


@contextmanager
def unpacked(file: Readable) -> Iterator[BinaryIO]:
    with file.open() as stream:
        is_packed = stream.read(len(_GZIP)) == _GZIP
        stream.seek(0)
        try:
            yield cast(BinaryIO, gzip.GzipFile(fileobj=stream)) if is_packed else stream
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise InputError(f"{file} is cut short or damaged ({error}). Get a sound copy.") from None


def first_bytes(file: Readable, count: int) -> bytes:
    with unpacked(file) as stream:
        return stream.read(count)


@dataclass(frozen=True)
class TextFile:
    file: Readable
    encoding: str

    @classmethod
    def of(cls, file: Readable) -> Self:
        return cls(file, _encoding(file))

    @contextmanager
    def open(self, newline: str | None = None) -> Iterator[TextIO]:
        with unpacked(self.file) as stream:
            try:
                yield io.TextIOWrapper(stream, self.encoding, newline=newline)
            except UnicodeError:
                raise InputError(f"{self} isn't whole {self.encoding.upper()} text. Save it again as UTF-8.") from None

    def read(self, characters: int = -1) -> str:
        with self.open() as text:
            return text.read(characters)

    def __str__(self) -> str:
        return str(self.file)


def _encoding(file: Readable) -> str:
    start = first_bytes(file, 256)
    for signature, kind in _UNREAD.items():
        if start.startswith(signature):
            raise InputError(f"{file} is {kind}. Unpack it, or save it as CSV.")
    for mark, encoding in _MARKS.items():
        if start.startswith(mark):
            return encoding
    # In UTF-16, every other byte of ASCII text is zero.
    even, odd = start[::2].count(0), start[1::2].count(0)
    if abs(even - odd) > len(start) // 16:
        return "utf-16-be" if even > odd else "utf-16-le"
    line = _first_line_not_utf8(file)
    if line is None:
        return "utf-8-sig"
    if start.startswith(codecs.BOM_UTF8) or _is_partly_utf8(file):
        raise InputError(
            f"{file}, line {line}: this isn't UTF-8, though other text in it is. Save it as UTF-8, and look over "
            "its accents."
        )
    if any(_NOT_WINDOWS_1252.search(block) for _, block in _blocks(file)):
        raise InputError(f"{file}, line {line}: the encoding is neither UTF-8 nor Windows-1252. Save it as UTF-8.")
    _log.warning("%s, line %d isn't UTF-8, so the file is read as Windows-1252.", file, line)
    return "cp1252"


def _is_partly_utf8(file: Readable) -> bool:
    """In Windows-1252, a capital and a mark such as `Ä”` are UTF-8 by chance, but seldom, and not inside a word."""
    letters = strays = 0
    for _, block in _blocks(file):
        for letter in _UTF8_LETTER.finditer(block):
            if block[max(letter.start() - 1, 0) : letter.start()].islower():
                return True
            letters += 1
        strays += len(block) - len(block.decode(errors="ignore").encode())
    return letters > strays


def _first_line_not_utf8(file: Readable) -> int | None:
    for line, block in _blocks(file):
        try:
            block.decode()
        except UnicodeDecodeError as error:
            return line + block.count(b"\n", 0, error.start)
    return None


def _blocks(file: Readable) -> Iterator[tuple[int, bytes]]:
    """Blocks that end on a whole character of UTF-8, each with the number of its first line."""
    line = 1
    with unpacked(file) as stream:
        while block := stream.read(_BLOCK):
            while not block[-1:].isascii() and (following := stream.read(64)):
                block += following
            yield line, block
            line += block.count(b"\n")
