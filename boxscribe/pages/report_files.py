"""Where a report may be written."""

import re

from boxscribe.errors import InputError
from boxscribe.storage.location import Location

_SIGNED_BYTES = 1 << 20


def page_stem(out: Location) -> str:
    """The page's URL without its suffix, which must be that of a web page."""
    stem = re.sub(r"(?i)\.html?$", "", out.url)
    if stem == out.url:
        raise InputError(f"--out {out}: a report is a web page. Give a name that ends in .html.")
    return stem


def page_signature(command: str) -> bytes:
    """The bytes that show that this command wrote a page."""
    return f'<meta name="generator" content="boxscribe {command}">'.encode()


def require_replaceable(file: Location, signature: bytes, report: str, overwrite: bool) -> None:
    """Refuse to replace a file without the signature. `report` names the kind that would have it."""
    if not file.exists():
        return
    if not file.is_file():
        raise InputError(f"{file} is a folder. Choose another --out.")
    with file.open() as stream:
        if not overwrite and file.size() and signature not in stream.read(_SIGNED_BYTES):
            raise InputError(f"{file} is not part of {report}. Choose another --out, or pass --overwrite.")
