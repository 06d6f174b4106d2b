"""Try a pack on a sample, with the extractor that a build would use."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence

from boxscribe.errors import InputError
from boxscribe.option_types import listed
from boxscribe.options import CheckPackOptions
from boxscribe.pipelines.build.inputs import choose_language
from boxscribe.pipelines.dumps.files import Dump, find_dumps
from boxscribe.pipelines.dumps.language import language_of
from boxscribe.pipelines.dumps.sample import Sample
from boxscribe.pipelines.extract.results import UnlabelledRow
from boxscribe.pipelines.lang_check.extraction import Trial
from boxscribe.pipelines.lang_check.report import Flag, PackReport, Rejection, SampleRow
from boxscribe.pipelines.lang_check.suggestions import advise
from boxscribe.pipelines.lang_check.warnings import diagnose, slips, writers_in
from boxscribe.pipelines.lang_init.init import draft_quietly
from boxscribe.pipelines.languages.pack import shipped_languages
from boxscribe.pipelines.wikitext.templates.cache import CACHE, TemplateCache
from boxscribe.pipelines.wikitext.templates.store import TemplateStore
from boxscribe.storage.location import Location

ARTICLES = 3000
WHOLE_BYTES = 2 << 20
"""Dumps up to this size are read to the end, so that every template's page is seen."""

_SHOWN_ROWS = 5


def check_pack(options: CheckPackOptions) -> PackReport:
    """Extract a sample of the dumps with a pack, and report what came of it."""
    dumps, lang = find_dumps(listed(options.dumps)), options.lang
    pack_file = None if options.pack is None else Location.of(options.pack)
    table = None if options.templates is None else _table_of(Location.of(options.templates), dumps[0])
    site, pack = choose_language(dumps, lang, pack_file, draft_quietly)
    sample = Sample(
        dumps, options.allow_damaged, sys.maxsize if 0 < sum(dump.size for dump in dumps) <= WHOLE_BYTES else ARTICLES
    )
    trial = Trial.run(sample, pack, site, options.entities, table)
    writers = writers_in(trial)
    warnings = [*slips(pack, site), *diagnose(trial, writers)]
    if trial.templates and not (sample.is_whole or table):
        warnings.append(
            "The sample holds only some of the dump's template pages, so a build may render more than this. "
            "After a build, --templates DATASET uses them all."
        )
    examples = [page.outcome.example for page in trial.pages if page.outcome.example]
    return PackReport(
        wiki=site.wiki,
        pack=str(pack_file or ("shipped" if language_of(dumps, lang) in shipped_languages() else "drafted")),
        is_whole=sample.is_whole,
        template_pages=len(trial.templates),
        funnel=_funnel(trial),
        rejections=list(_rejections(trial)),
        flags=list(_flags(examples)),
        rows=list(map(_row, examples[:: max(len(examples) // _SHOWN_ROWS, 1)][:_SHOWN_ROWS])),
        templates=advise(trial, [writer.value for writer in writers]),
        warnings=warnings,
    )


def _table_of(dataset: Location, dump: Dump) -> TemplateStore | None:
    """Any dump of the same wiki will do for a trial, and comparing checksums would take minutes."""
    cache = TemplateCache(dataset / CACHE)
    if not (label := cache.sound_label()):
        raise InputError(
            f"{dataset} holds no table of template pages. A build without --limit leaves one, if its dump has such "
            "pages. Give that dataset, or leave --templates out."
        )
    if dump.site.wiki and label.wiki != dump.site.wiki:
        raise InputError(
            f"{dataset} was built from {label.wiki}, and {dump.location} is a dump of {dump.site.wiki}. "
            "Give a dataset of that wiki, or leave --templates out."
        )
    return cache.open()


def _funnel(trial: Trial) -> dict[str, int]:
    funnel = {"pages": len(trial.pages)}
    funnel["articles"] = left = len(trial.pages) - len(trial.skipped("other_namespace", "redirect"))
    if trial.entities == "people":
        funnel["people"] = left = left - len(trial.skipped("not_a_person"))
    funnel["with_infobox"] = left - len(trial.skipped("no_infobox"))
    return funnel | {"rows": sum(page.outcome.example is not None for page in trial.pages)}


def _rejections(trial: Trial) -> Iterator[Rejection]:
    rejects = [page.outcome.reject for page in trial.pages if page.outcome.reject]
    for reason, pages in Counter(reject.reason for reject in rejects).most_common():
        first = next(reject for reject in rejects if reject.reason == reason)
        yield Rejection(reason=reason, pages=pages, title=first.title, detail=first.detail)


def _flags(examples: Sequence[UnlabelledRow]) -> Iterator[Flag]:
    for name, rows in Counter(flag for example in examples for flag in example.flags).most_common():
        yield Flag(name=name, rows=rows, title=next(example.title for example in examples if name in example.flags))


def _row(example: UnlabelledRow) -> SampleRow:
    return SampleRow(
        title=example.title,
        infobox=example.infobox,
        fields=[(field.key, field.value) for field in example.fields[1:]],
        sentence=example.sentence,
        flags=list(example.flags),
    )
