"""Download one whole dump of a wiki into a folder."""

import datetime
import logging
from contextlib import closing
from dataclasses import replace

from boxscribe.errors import OutputConflictError
from boxscribe.option_types import takes
from boxscribe.options import FetchOptions
from boxscribe.pipelines.fetch.download import download
from boxscribe.pipelines.fetch.folder import Folder
from boxscribe.pipelines.fetch.layouts import find_releases
from boxscribe.pipelines.fetch.mirror import Mirror
from boxscribe.pipelines.fetch.releases import Part, Release, parse_date
from boxscribe.schemas.output_guards import clear_abandoned_lock, require_outside_versions, writing_alone
from boxscribe.storage.location import Location

_log = logging.getLogger(__name__)


@takes(FetchOptions)
def fetch(options: FetchOptions) -> list[str]:
    """Download a wiki's dump, or resume its download.

    Returns:
        The paths of the dump's files, which `build` takes.

    Raises:
        InputError: There is no such wiki or date, or `out` holds another dump.
    """
    wiki, date = options.wiki, None if options.date is None else parse_date(options.date)
    folder = Folder(Location.of(options.out))
    held = folder.release()
    clear_abandoned_lock(folder.location)
    with closing(Mirror(options.mirror)) as mirror:
        # A date that we hold needs no server, which may have deleted it by now.
        if held and _is_complete(folder, held, wiki, date):
            return folder.urls(held)
        offered = find_releases(mirror, wiki, date)
        if held and _is_complete(folder, held, wiki, offered[0].date):
            return folder.urls(held)
        require_outside_versions(folder.location, options.overwrite)
        with writing_alone(folder.location):
            held = folder.release()  # Another fetch may have ended while this one waited.
            release = _choose(folder, held, offered, options.overwrite)
            if held and held != release:
                if not folder.missing(held):
                    staged = folder.stage(release)
                    _download(mirror, release, staged.begin(release), staged)
                folder.discard(held)
            _download(mirror, release, folder.take_staged(release, folder.begin(release)), folder)
            folder.finish(release)
    return folder.urls(release)


def _download(mirror: Mirror, release: Release, missing: list[Part], folder: Folder) -> None:
    if missing:
        _log.info(f"Fetching {release} from {mirror.location}: {len(missing)} of {len(release.parts)} files to go")
        download(mirror, release, missing, folder)


def fetch_by_date(options: FetchOptions) -> list[str]:
    """Fetch into OUT/WIKI/DATE, beside the dumps of other dates."""
    if options.date is None:
        with closing(Mirror(options.mirror)) as mirror:
            options = replace(options, date=find_releases(mirror, options.wiki, None)[0].date)
    return fetch(**vars(replace(options, out=Location.of(options.out) / options.wiki / str(parse_date(options.date)))))


def _is_complete(folder: Folder, held: Release, wiki: str, date: datetime.date | None) -> bool:
    return (held.wiki, held.date) == (wiki, date) and not (folder.missing(held) or folder.replacement.is_for(held))


def _choose(folder: Folder, held: Release | None, offered: list[Release], overwrite: bool) -> Release:
    """Resume the release that was begun, if the server still has it. If not, take the best."""
    best = offered[0]
    if held is None:
        return best
    if (held.wiki, held.date) == (best.wiki, best.date):
        if any((release.folder, release.checksums) == (held.folder, held.checksums) for release in offered):
            return held
    elif not overwrite:
        keep = f" To keep that one, pass --date {held.date}." if held.wiki == best.wiki else ""
        raise OutputConflictError(
            f"{folder.location} holds {held}, which mustn't be mixed with {best}. "
            f"Choose another --out, or pass --overwrite to replace it.{keep}"
        )
    return best
