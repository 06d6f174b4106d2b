"""Say what becomes of each file in a source's folder, so that no split goes missing unnoticed."""

import logging
import re
from collections.abc import Sequence

from boxscribe.errors import InputError
from boxscribe.pipelines.imports.boxscribe_jsonl import is_export_marker
from boxscribe.pipelines.imports.split_files import files_in, split_named
from boxscribe.pipelines.tabular.records import abridged
from boxscribe.schemas.rows import SPLITS
from boxscribe.storage.location import Location

_log = logging.getLogger(__name__)

_NO_DATA = re.compile(r"(?:readme|licen[cs]e)(?:\.\w+)?", re.IGNORECASE)


def account_for_files(source: Location, read: Sequence[Location], resplit: bool) -> None:
    """Corpora have spare files, such as `train.url`, so one is an error only where nothing of its split is read."""
    if source.is_file():
        return
    files, taken = files_in(source), set(read)
    splits = {path: split_named(path) for path, file in files.items() if file in taken}
    unread = [
        path
        for path, file in files.items()
        if file not in taken and not _NO_DATA.fullmatch(file.name) and not is_export_marker(file)
    ]
    missing = set(SPLITS) - set(splits.values())
    if lost := [path for path in unread if split_named(path) in missing]:
        raise InputError(
            f"{source}: a split would be missing, as this format doesn't read {abridged(lost)}. Give each split "
            f"files like {abridged(list(splits), 3)}, or move what is no data out of the folder."
        )
    if unread:
        _log.warning("%s: these files aren't read: %s", source, abridged(unread))
    for split in () if resplit else SPLITS:
        if paths := [path for path, named in splits.items() if named == split]:
            _log.warning("Taken as the %s split, by name: %s", split, abridged(paths))
