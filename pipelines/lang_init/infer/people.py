"""What marks a page as a biography.

In any language, a person is what has two years a human lifetime apart. The categories and fields that hold such years
are the first signs, and those that go with them are the others.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations
from statistics import median_low

from boxscribe.messages import counted
from boxscribe.pipelines.lang_init.articles import Article, first_year
from boxscribe.pipelines.lang_init.evidence import Entry, share
from boxscribe.pipelines.lang_init.template_calls import Call, can_be_named

Years = Mapping[str, int]
"""A page's years, by the field or the pattern of categories that holds each."""

_LIFETIME = range(18, 106)
_TYPICAL_LIFETIME = range(55, 89)
_MIN_PAGES = 3
_MAX_YEARS = 12
_SURE = 0.9
_ONE_YEAR = re.compile(r"(\D*)(\d{4})(\D*)")


@dataclass(frozen=True)
class Signs:
    categories: Sequence[Entry]
    templates: Sequence[Entry]
    fields: Sequence[Entry]
    other_infoboxes: Sequence[Entry]
    appendices: Sequence[Entry]


@dataclass(frozen=True)
class _Lifetime:
    birth: str
    death: str
    spans: Sequence[int]

    @property
    def evidence(self) -> str:
        return f"typically {median_low(self.spans)} years apart on {counted(len(self.spans), 'page')}"


def find_signs(articles: Sequence[Article], infoboxes: Sequence[Sequence[Call]]) -> Signs:
    """`infoboxes` holds each article's."""
    least = max(_MIN_PAGES, len(articles) // 1500)
    in_categories = [_category_years(article) for article in articles]
    in_fields = [_field_years(boxes) for boxes in infoboxes]

    categories, born = [], [0] * len(articles)
    for life in _lifetimes(in_categories, least)[:1]:
        categories = [
            Entry(life.birth, f"a birth: this and the next are {life.evidence}"),
            Entry(life.death, "a death"),
        ]
        born = [years.get(life.birth, 0) for years in in_categories]
    filed = {page for page, years in enumerate(in_categories) if any(entry.value in years for entry in categories)}

    fields = _birth_fields(in_fields, born, least)
    dated = {page for page, years in enumerate(in_fields) if not fields.keys().isdisjoint(years)}
    people = filed | dated
    by_category = _pages_by(article.categories for article in articles)
    by_infobox = _pages_by([call.name for call in boxes] for boxes in infoboxes)
    appendices = _appendices(articles, born, least)
    companions = _exclusive(by_category, people, max(20, len(people) / 4), 0.8)
    return Signs(
        categories=[*categories, *(Entry(_escape(entry.value), entry.evidence) for entry in companions)],
        templates=[*_exclusive(by_infobox, people, 10, _SURE), *appendices],
        fields=[Entry(key, evidence) for key, evidence in fields.items()],
        other_infoboxes=_unfiled(by_infobox, dated, filed),
        appendices=appendices,
    )


def _category_years(article: Article) -> Years:
    fits = filter(None, map(_ONE_YEAR.fullmatch, article.categories))
    return {rf"{_escape(fit[1])}\d+{_escape(fit[3])}": int(fit[2]) for fit in fits if fit[1] or fit[3]}


def _escape(text: str) -> str:
    return re.escape(text).replace(r"\ ", " ")


def _field_years(boxes: Sequence[Call]) -> Years:
    fields = (field for call in boxes for field in call.named.items())
    return {key: year for key, text in fields if (year := first_year(text)) and can_be_named(key)}


def _lifetimes(pages: Iterable[Years], least: int) -> list[_Lifetime]:
    """The pairs whose years lie apart as births and deaths do, the commonest first."""
    spans: dict[tuple[str, str], list[int]] = defaultdict(list)
    for years in pages:
        for one, other in permutations(list(years)[:_MAX_YEARS], 2):
            spans[one, other].append(years[other] - years[one])
    lives = [
        _Lifetime(*pair, found)
        for pair, found in spans.items()
        if len(found) >= least
        and len(set(found)) >= _MIN_PAGES
        and median_low(found) in _TYPICAL_LIFETIME
        and share(found, _LIFETIME.__contains__) >= _SURE
    ]
    return sorted(lives, key=lambda life: -len(life.spans))


def _birth_fields(pages: Sequence[Years], born: Sequence[int], least: int) -> dict[str, str]:
    """Those that begin a lifetime, or that hold the year of the category of birth."""
    uses = Counter(key for years in pages for key in years)
    compared = Counter(key for years, year in zip(pages, born, strict=True) if year for key in years)
    same = Counter(key for years, year in zip(pages, born, strict=True) for key in years if years[key] == year)
    fields: dict[str, str] = {}
    for life in _lifetimes(pages, least):
        # Buildings stand for a lifetime too, but are never filed as born.
        is_filed = same[life.birth] > compared[life.birth] / 2
        if is_filed or not (fields or any(born)):
            fields.setdefault(life.birth, f"this and '{life.death}' are {life.evidence}")
    for key, count in same.most_common():
        if count >= max(_MIN_PAGES, _SURE * compared[key], uses[key] / 2):
            fields.setdefault(key, f"holds the year of the category of birth on {counted(count, 'page')}")
    return fields


def _appendices(articles: Sequence[Article], born: Sequence[int], least: int) -> list[Entry]:
    """Footers that state the year of birth on most biographies."""
    stating = Counter(
        call.name
        for article, year in zip(articles, born, strict=True)
        for call in article.footers
        if year in _field_years([call]).values()
    )
    return [
        Entry(name, f"has the year of the category of birth on {counted(count, 'page')}")
        for name, count in stating.most_common()
        if count >= max(least, sum(map(bool, born)) / 2)
    ]


def _pages_by(names: Iterable[Iterable[str]]) -> dict[str, set[int]]:
    pages: dict[str, set[int]] = defaultdict(set)
    for page, found in enumerate(names):
        for name in found:
            pages[name].add(page)
    return dict(sorted(pages.items(), key=lambda named: (-len(named[1]), named[0])))


def _exclusive(pages_by_name: Mapping[str, set[int]], people: set[int], least: float, sure: float) -> list[Entry]:
    """The names that only people have."""
    return [
        Entry(name, f"{len(pages & people):,} of its {len(pages):,} pages have another sign")
        for name, pages in pages_by_name.items()
        if len(pages) >= least and len(pages & people) >= sure * len(pages)
    ]


def _unfiled(by_infobox: Mapping[str, set[int]], dated: set[int], filed: Collection[int]) -> list[Entry]:
    """Horses and characters are born too. Where people are filed by their years, these stand out as they aren't."""
    if share(dated, filed.__contains__) < 0.8:
        return []
    return [
        Entry(name, f"{counted(len(pages & dated), 'page')} with a date of birth, and none in a category of birth")
        for name, pages in by_infobox.items()
        if len(pages & dated) >= _MIN_PAGES and pages.isdisjoint(filed)
    ]
