"""How a wiki's articles open, and which templates write that opening in place of the page."""

import re
from collections import defaultdict
from collections.abc import Sequence

from boxscribe.pipelines.lang_init.articles import Article, bare_text
from boxscribe.pipelines.lang_init.evidence import Entry, share

_MIN_PAGES = 3
_NAME_STARTS_WITHIN = 80
_WORD = re.compile(r"\w+")
_CUSTOM = 0.75
"""With this share of pages, a name in bold is the wiki's custom."""


def opens_in_bold(article: Article) -> bool:
    return any("'''" in paragraph[:_NAME_STARTS_WITHIN] for paragraph in article.paragraphs[:2])


def _names_all(article: Article) -> bool:
    """Whether the prose opens with most of the title, where a second sentence has a pronoun or a surname."""
    title = _WORD.findall(article.title.partition(" (")[0].casefold())
    opening = bare_text("".join(article.paragraphs[:1]))[:_NAME_STARTS_WITHIN].casefold()
    return len(title) > 1 and share(title, set(_WORD.findall(opening)).__contains__) > 0.5


def find_writers(articles: Sequence[Article]) -> list[Entry]:
    """Blocks with fields after which the prose doesn't open with the name, on a wiki where it otherwise does.

    Other boxes share pages with a writer, so each is judged on the pages that no commoner writer explains.
    """
    pages: dict[str, set[int]] = defaultdict(set)
    for number, article in enumerate(articles):
        for call in article.blocks:
            if len(call.filled) >= 3 and article.paragraphs:
                pages[call.name].add(number)
    bold = {number for number, article in enumerate(articles) if opens_in_bold(article) or _names_all(article)}
    writers = []
    explained: set[int] = set()
    for name in sorted(pages, key=lambda name: (-len(pages[name] - bold), name)) if bold else ():
        own = pages[name] - explained
        if len(own - bold) >= max(_MIN_PAGES, 0.6 * len(own)):
            writers.append(
                Entry(name, f"the prose doesn't open with the name on {len(own - bold):,} of {len(own):,} pages")
            )
            explained |= own
    return writers


def never_named(articles: Sequence[Article]) -> bool:
    """Then there is no page to compare with, and `find_writers` can't tell."""
    return len(articles) >= _MIN_PAGES and not any(opens_in_bold(one) or _names_all(one) for one in articles)


def bold_custom(articles: Sequence[Article]) -> str | None:
    """The evidence that first sentences set the name in bold, if they do."""
    bold = share(articles, opens_in_bold)
    return f"{bold:.0%} of the pages with an infobox open so" if bold >= _CUSTOM else None
