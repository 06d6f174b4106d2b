"""Infer how a wiki's articles start, and which templates ("writers") generate the first sentence."""

import re
from collections.abc import Sequence

from boxscribe.pipelines.lang_init.articles import Article, bare_text
from boxscribe.pipelines.lang_init.evidence import Learned, fraction, pages_by_name

_MIN_PAGES = 3
_NAME_STARTS_WITHIN = 80
_WORD = re.compile(r"\w+")
_MIN_BOLD_FRACTION = 0.75
"""If this fraction of pages start with a name in bold, that is the wiki's convention."""


def _opens_bold(article: Article) -> bool:
    return any("'''" in paragraph[:_NAME_STARTS_WITHIN] for paragraph in article.paragraphs[:2])


def _opens_with_name(article: Article) -> bool:
    """Whether the prose starts in bold or with most of the title. A second sentence has a pronoun or a surname."""
    if _opens_bold(article):
        return True
    title = _WORD.findall(article.title.partition(" (")[0].casefold())
    opening = bare_text("".join(article.paragraphs[:1]))[:_NAME_STARTS_WITHIN].casefold()
    return len(title) > 1 and fraction(title, set(_WORD.findall(opening)).__contains__) > 0.5


def find_writers(articles: Sequence[Article]) -> list[Learned]:
    """Find the blocks after which the prose doesn't start with the name, on a wiki where it otherwise does.

    Other boxes share pages with a writer, so each is judged on the pages that no more frequent writer explains.
    """
    pages = pages_by_name(
        [call.name for call in article.blocks if len(call.filled) >= 3 and article.paragraphs] for article in articles
    )
    named = {number for number, article in enumerate(articles) if _opens_with_name(article)}
    writers = []
    explained: set[int] = set()
    for name in sorted(pages, key=lambda name: (-len(pages[name] - named), name)) if named else ():
        own = pages[name] - explained
        if len(own - named) >= max(_MIN_PAGES, 0.6 * len(own)):
            evidence = f"the prose doesn't open with the name on {len(own - named):,} of {len(own):,} pages"
            writers.append(Learned(name, evidence))
            explained |= own
    return writers


def never_open_with_name(articles: Sequence[Article]) -> bool:
    """Whether no article starts with its name, which leaves `find_writers` nothing to compare with."""
    return len(articles) >= _MIN_PAGES and not any(map(_opens_with_name, articles))


def bold_name_evidence(articles: Sequence[Article]) -> str | None:
    """The evidence that first sentences have the name in bold, or None if they don't."""
    bold = fraction(articles, _opens_bold)
    return f"{bold:.0%} of the pages with an infobox open so" if bold >= _MIN_BOLD_FRACTION else None
