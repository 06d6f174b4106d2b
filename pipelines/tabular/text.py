"""Open a user's file as bytes or as text, whether or not it is gzipped."""

import codecs
import io
import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import dropwhile, islice
from typing import BinaryIO, Self, TextIO

from boxscribe.errors import InputError
from boxscribe.option_types import PathLike
from boxscribe.schemas.base import detect_encoding
from boxscribe.storage.location import Location, decompressed

ZIP = b"PK\x03\x04"
OLE = b"\xd0\xcf\x11\xe0"
_NOT_TEXT = {
    ZIP: "a ZIP archive or an Excel workbook",
    OLE: "an Excel workbook in the old .xls format, or with a password",
    b"BZh91AY": "compressed with bzip2",
    b"\xfd7zXZ": "compressed with xz",
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
}
_MOJIBAKE = re.compile(rb"[a-z][\xc2-\xc5][\x80-\xbf]|\xe2\x80|(?:[\xc2-\xef][\x80-\xbf]{1,2}){3}")
"""UTF-8 that no Windows-1252 text holds by chance: an accent inside a word, a dash or quote, or three letters."""
_BLOCK = 1 << 16
_REMEDY = "name its encoding, as in --encoding cp1250, or save it as UTF-8."
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class StandardInput:
    content: bytes

    def open(self) -> BinaryIO:
        return io.BytesIO(self.content)

    def __str__(self) -> str:
        return "standard input"


Readable = Location | StandardInput


def given_file(path: PathLike) -> Readable:
    """The file at a path that the user gave, where `-` is standard input."""
    if path == "-":
        return StandardInput(sys.stdin.buffer.read())
    file = Location.of(path)
    if file.is_folder():
        raise InputError(f"{file} is a folder. Give one of its files.")
    if not file.is_file():
        raise InputError(f"{file}: no such file. Check the path.")
    return file


def codec_name(encoding: str | None) -> str | None:
    """Validate `--encoding`, and return Python's name for it, so that windows-1250 and cp1250 are the same."""
    try:
        return None if encoding is None else codecs.lookup(io.TextIOWrapper(io.BytesIO(), encoding).encoding).name
    except (LookupError, ValueError):
        raise InputError(f"--encoding {encoding}: unknown. Give a name such as cp1250, latin-1 or shift_jis.") from None


def first_bytes(file: Readable, count: int) -> bytes:
    with decompressed(file) as stream:
        return stream.read(count)


@dataclass(frozen=True)
class TextFile:
    file: Readable
    encoding: str

    @classmethod
    def of(cls, file: Readable, encoding: str | None = None) -> Self:
        """The file in the given encoding, or else in the one detected from its start and its first non-ASCII text."""
        with decompressed(file) as stream:
            blocks = iter(lambda: stream.read(_BLOCK), b"")
            sample = b"".join([next(blocks, b""), *islice(dropwhile(bytes.isascii, blocks), 2)])
        if kind := next((kind for signature, kind in _NOT_TEXT.items() if sample.startswith(signature)), None):
            raise InputError(f"{file} is {kind}. Unpack it, or save it as CSV.")
        detected = detect_encoding(sample, "cp1252")
        if not sample.isascii():
            if not encoding and detected == "cp1252":
                _refuse_mixed_encodings(file)
                _log.warning("%s isn't UTF-8, so it is read as Windows-1252. If that is wrong, %s", file, _REMEDY)
            elif encoding and detected.startswith("utf") and not encoding.startswith("utf"):
                _log.warning("%s looks like %s, but is read as --encoding %s says.", file, detected.upper(), encoding)
        return cls(file, encoding or detected)

    @contextmanager
    def open(self, newline: str | None = None) -> Iterator[TextIO]:
        """Open the text after any byte-order mark."""
        with decompressed(self.file) as stream:
            text = io.TextIOWrapper(stream, self.encoding, newline=newline)
            try:
                if text.read(1) != "\ufeff":
                    text.seek(0)
                yield text
            except UnicodeError:
                text.seek(0)
                text.reconfigure(errors="replace")
                line = 1
                with suppress(UnicodeError):  # UTF-16 without a byte-order mark fails even so.
                    line = next((number for number, line in enumerate(text, start=1) if "\ufffd" in line), 1)
                raise InputError(f"{self}, line {line} isn't valid {self.encoding.upper()}: {_REMEDY}") from None

    def read(self, characters: int = -1) -> str:
        with self.open() as text:
            return text.read(characters)

    def __str__(self) -> str:
        return str(self.file)


def _refuse_mixed_encodings(file: Readable) -> None:
    with decompressed(file) as lines:
        if number := next((number for number, line in enumerate(lines, start=1) if _MOJIBAKE.search(line)), None):
            raise InputError(
                f"{file}, line {number} looks like UTF-8, but other text isn't. Correct that, or {_REMEDY}"
            )
