"""Check a pack on a sample, with the extractor that a build would use."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence

from boxscribe.errors import InputError
from boxscribe.languages.pack import shipped_languages
from boxscribe.option_types import listed, takes
from boxscribe.options import CheckPackOptions
from boxscribe.pipelines.build.inputs import choose_language, require_people
from boxscribe.pipelines.dumps.files import Dump, find_dumps
from boxscribe.pipelines.dumps.language import language_of
from boxscribe.pipelines.dumps.sample import Sample
from boxscribe.pipelines.lang_check.extraction import SampleExtraction
from boxscribe.pipelines.lang_check.labels import absent_names, fields_without_role
from boxscribe.pipelines.lang_check.report import Flag, PackReport, Rejection, SampleRow
from boxscribe.pipelines.lang_check.suggestions import suggest_rules
from boxscribe.pipelines.lang_check.unused_arguments import unused_arguments
from boxscribe.pipelines.lang_check.warnings import diagnose, undeclared_writers, unmatchable_entries
from boxscribe.pipelines.lang_init.init import draft_quietly
from boxscribe.pipelines.wikitext.templates.cache import CACHE, TemplateCache
from boxscribe.pipelines.wikitext.templates.store import TemplateStore
from boxscribe.schemas.rows import Reject, Row
from boxscribe.storage.location import Location

_SAMPLED_ARTICLES = 3000
_MAX_WHOLE_BYTES = 2 << 20
"""Dumps up to this size are read to the end, so that every template's page is seen."""
_SHOWN_ROWS = 5


@takes(CheckPackOptions)
def check_pack(options: CheckPackOptions) -> PackReport:
    """Try a language pack on a sample of the dumps.

    Returns:
        The pack's yield, some rows, and the rules that would win more.

    Raises:
        InputError: A dump is missing or damaged, or the pack is invalid or for another language.
    """
    dumps, lang = find_dumps(listed(options.dumps)), options.lang
    pack_file = None if options.pack is None else Location.of(options.pack)
    store = None if options.templates is None else _open_template_store(Location.of(options.templates), dumps[0])
    site, pack = choose_language(dumps, lang, pack_file, draft_quietly)
    if "people" in pack.model_fields_set:  # A pack that has no such section yet gets a report, with a warning.
        require_people(pack, options.entities, pack_file)
    is_small = 0 < sum(dump.size for dump in dumps) <= _MAX_WHOLE_BYTES
    sample = Sample(dumps, options.allow_damaged, sys.maxsize if is_small else _SAMPLED_ARTICLES)
    extraction = SampleExtraction(sample, pack, site, options.entities, store)
    writers = undeclared_writers(extraction)
    examples = extraction.examples
    warnings = [*unmatchable_entries(pack, site), *diagnose(extraction, writers)]
    if pack_file:
        warnings += absent_names(pack, examples)
    if extraction.templates and not (sample.is_whole or store):
        warnings.append(
            "The sample holds only some of the dump's template pages, so a build may render more than this. "
            "After a build, --templates DATASET uses them all."
        )
    return PackReport(
        wiki=site.wiki,
        pack=str(pack_file or ("shipped" if language_of(dumps, lang) in shipped_languages() else "drafted")),
        is_whole=sample.is_whole,
        template_pages=len(extraction.templates),
        funnel=extraction.funnel(),
        rejections=list(_rejections(extraction.rejects)),
        flags=list(_flags(examples)),
        rows=list(map(_row, examples[:: max(len(examples) // _SHOWN_ROWS, 1)][:_SHOWN_ROWS])),
        templates=suggest_rules(extraction, [writer.value for writer in writers]),
        warnings=warnings,
        unused_arguments=unused_arguments(extraction),
        fields_without_role=fields_without_role(pack, examples),
    )


def _open_template_store(dataset: Location, dump: Dump) -> TemplateStore | None:
    """Open a dataset's template store. Any dump of the same wiki will do, as comparing checksums takes minutes."""
    cache = TemplateCache(dataset / CACHE)
    if not (metadata := cache.valid_metadata()):
        raise InputError(
            f"{dataset} holds no cache of template pages. A build without --limit leaves one, if its dump has such "
            "pages. Give that dataset, or leave --templates out."
        )
    if dump.site.wiki and metadata.wiki != dump.site.wiki:
        raise InputError(
            f"{dataset} was built from {metadata.wiki}, and {dump.location} is a dump of {dump.site.wiki}. "
            "Give a dataset of that wiki, or leave --templates out."
        )
    return cache.open()


def _rejections(rejects: Sequence[Reject]) -> Iterator[Rejection]:
    for reason, pages in Counter(reject.reason for reject in rejects).most_common():
        first = next(reject for reject in rejects if reject.reason == reason)
        yield Rejection(reason=reason, pages=pages, title=first.title, detail=first.detail)


def _flags(examples: Sequence[Row]) -> Iterator[Flag]:
    for name, rows in Counter(flag for example in examples for flag in example.flags).most_common():
        yield Flag(name=name, rows=rows, title=next(example.title for example in examples if name in example.flags))


def _row(example: Row) -> SampleRow:
    return SampleRow(
        title=example.title,
        infobox=example.infobox,
        fields=[(field.key, field.value) for field in example.fields[1:]],
        sentence=example.sentence,
        flags=list(example.flags),
    )
