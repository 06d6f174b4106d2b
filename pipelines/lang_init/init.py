"""Draft a pack from dumps: into a file for `lang init`, or in memory for a build that has none."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace

from boxscribe.errors import InputError, OutputConflictError
from boxscribe.languages.pack import LANGUAGE_CODE, Pack
from boxscribe.option_types import listed, takes
from boxscribe.options import DraftPackOptions
from boxscribe.pipelines.dumps.files import Dump, find_dumps
from boxscribe.pipelines.dumps.language import language_of
from boxscribe.pipelines.dumps.sample import Sample
from boxscribe.pipelines.lang_init.draft import Draft, draft_from
from boxscribe.schemas.output_guards import require_outside_versions
from boxscribe.storage.location import Location, writing

_log = logging.getLogger(__name__)


@takes(DraftPackOptions)
def draft_pack(options: DraftPackOptions) -> Draft:
    """Draft a language pack from a sample of the dumps, and write it as TOML.

    Returns:
        The pack's text, with warnings about what couldn't be learned.

    Raises:
        InputError: A dump is missing or damaged, its language is unknown, or `out` holds another pack.
    """
    dumps, out = find_dumps(listed(options.dumps)), Location.of(options.out)
    lang = language_of(dumps, options.lang)
    if out.exists() and not out.is_file():
        raise InputError(f"{out} is a folder. Give a file as --out, such as {lang}.toml.")
    if any(dump.location.is_within(out) for dump in dumps):
        raise InputError(f"{out} is the dump itself. Give another --out, such as {lang}.toml.")
    require_outside_versions(out, options.overwrite)
    draft = _draft(dumps, lang, options.allow_damaged)
    if out.exists() and not options.overwrite and out.read_bytes() != draft.text.encode():
        raise OutputConflictError(
            f"{out} exists, and may hold your edits. Choose another --out, or pass --overwrite to replace it."
        )
    with writing(out):
        out.write_text(draft.text)
    return draft


def draft_for_build(dumps: Sequence[Dump], lang: str) -> Pack:
    """Draft a pack, ignoring damage: the build reports that, and a retry with --allow-damaged gets the same pack."""
    _log.warning(
        "No language pack ships for '%s', so one is drafted from the dump and stored as the dataset's pack.toml. "
        "To improve on it, edit a copy and pass that as --pack.",
        lang,
    )
    draft = _draft(dumps, lang, allow_damaged=True)
    for line in (draft, *draft.warnings):
        _log.warning("%s", line)
    return Pack.load(draft.text, f"the pack drafted for '{lang}'")


def draft_quietly(dumps: Sequence[Dump], lang: str) -> Pack:
    """Draft the same pack as `draft_for_build`, without its warnings."""
    return Pack.load(_draft(dumps, lang, allow_damaged=True).text, f"the pack drafted for '{lang}'")


def _draft(dumps: Sequence[Dump], lang: str, allow_damaged: bool) -> Draft:
    if not re.fullmatch(LANGUAGE_CODE, code := lang.lower()):
        raise InputError(f"'{lang}' is not a language code. Give one such as nl or zh-yue with --lang.")
    site = dumps[0].site
    return draft_from(Sample(dumps, allow_damaged), replace(site, wiki=site.wiki or f"{code}wiki", lang=code))
