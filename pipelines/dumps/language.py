"""The language of a wiki's dumps."""

from collections.abc import Sequence

from boxscribe.errors import InputError
from boxscribe.pipelines.dumps.files import Dump


def language_of(dumps: Sequence[Dump], lang: str | None) -> str:
    """The code of the pack that these dumps need."""
    if not (lang := stated_language(dumps, lang)):
        raise InputError(f"{dumps[0].location} doesn't say which language it is in. Give it with --lang.")
    return _without_variant(lang).lower()


def stated_language(dumps: Sequence[Dump], lang: str | None) -> str:
    """The language that `lang` or the dumps state, if any. They must agree, and the dumps must be of one wiki."""
    first = dumps[0]
    for dump in dumps:
        if (dump.site.wiki, dump.site.lang) != (first.site.wiki, first.site.lang):
            raise InputError(
                f"{first.location} is a dump of {first.site.wiki or 'an unnamed wiki'}, and {dump.location} "
                f"of {dump.site.wiki or 'an unnamed wiki'}. Build one dataset for each wiki."
            )
    stated = first.site.lang
    if lang and stated and not same_language(lang, stated):
        raise InputError(f"{first.location} is in '{stated}', but --lang is '{lang}'. Leave --lang out.")
    return lang or stated


def _without_variant(lang: str) -> str:
    """The language of a variant such as en-GB or de-formal. zh-min-nan is a language of its own, and stays."""
    base, _, variant = lang.partition("-")
    return base if variant.isupper() or variant.endswith(("formal", "simple")) else lang


def same_language(one: str, other: str) -> bool:
    return _without_variant(one) == _without_variant(other)
