"""How a wiki writes dates: from CLDR, and from its pages where CLDR lacks the language."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import regex
from babel import Locale
from babel.dates import get_month_names, tokenize_pattern

from boxscribe.messages import counted
from boxscribe.pipelines.lang_init.articles import Article, bare_text
from boxscribe.pipelines.lang_init.evidence import Entry
from boxscribe.pipelines.lang_init.template_calls import Call
from boxscribe.pipelines.languages.date_finder import has_months
from boxscribe.pipelines.languages.name_patterns import any_of

MONTH_NUMBER = "month_number"

_MIN_DATES = 2
_SLOTS = {"d": "{day}", "M": "{month}", "y": "{year}"}
_IN_FIGURES = "{year}<-{month}><-{day}>"
_FIGURES = re.compile(r"(?<!\d)(\d{1,4})[./|-] ?(\d\d?)[./|-] ?(\d{1,4})(?!\d)")
_DAY_AND_WORD = regex.compile(r"(?<!\d)(\d\d?)\.? (?:\p{L}{1,2} )?(\p{L}[\p{L}\p{M}]{2,})")
_LITERAL = r"([^\d{}<>()\ufffc]{1,8}?)"


@dataclass(frozen=True)
class Month:
    name: str
    number: int
    evidence: str


def cldr_months(locale: Locale) -> dict[str, int]:
    if not has_months(locale):
        return {}
    names = (get_month_names("wide", context, locale) for context in ("stand-alone", "format"))
    return {name: number for months in names for number, name in months.items()}


def find_months(articles: Sequence[Article], infoboxes: Sequence[Sequence[Call]]) -> list[Month]:
    """Words that follow a day in the lead, where the infobox has that day in figures. The commonest come first."""
    votes: dict[str, Counter[int]] = defaultdict(Counter)
    days: dict[str, set[int]] = defaultdict(set)
    for article, boxes in zip(articles, infoboxes, strict=True):
        months = dict(date for box in boxes for text in box.named.values() for date in _days_and_months(text))
        for day, word in (
            _DAY_AND_WORD.findall(bare_text(article.paragraphs[0])) if months and article.paragraphs else ()
        ):
            if int(day) in months:
                votes[word][months[int(day)]] += 1
                days[word].add(int(day))
    found = []
    for word, numbers in sorted(votes.items(), key=lambda voted: (-voted[1].total(), voted[0])):
        number, count = numbers.most_common(1)[0]
        if len(days[word]) >= _MIN_DATES and count >= 0.8 * numbers.total():
            found.append(Month(word, number, f"{counted(count, 'date')} that the infobox has in figures"))
    return found


def _days_and_months(wikitext: str) -> Iterator[tuple[int, int]]:
    for first, month, last in _FIGURES.findall(wikitext):
        if max(len(first), len(last)) == 4 and 1 <= int(month) <= 12:
            yield int(last if len(first) == 4 else first), int(month)


def find_format(locale: Locale, months: Mapping[str, int], paragraphs: Sequence[str]) -> Entry:
    if has_months(locale):
        pattern = locale.date_formats["long"].pattern
        return Entry(_format(_cldr_pieces(pattern, locale)), f"CLDR's long date, {pattern}")
    shapes = Counter(_written_shapes(months, paragraphs))
    if len(set(months.values())) < 12 or not shapes:
        return Entry(_IN_FIGURES, "in figures, as neither CLDR nor the pages gave all twelve months")
    pieces, count = shapes.most_common(1)[0]
    return Entry(_format(pieces), f"as in {count:,} of {counted(shapes.total(), 'written date')}")


def _cldr_pieces(pattern: str, locale: Locale) -> list[str]:
    """Slots, each followed by a literal. A month's name may hold its literal, and a word for "year" is left out."""
    pieces: list[str] = []
    for kind, value in tokenize_pattern(pattern):
        if kind == "field" and value[0].replace("L", "M") in _SLOTS:
            pieces += [_SLOTS[value[0].replace("L", "M")], ""]
        elif kind == "chars" and pieces:
            pieces[-1] += re.sub(r"\s", " ", str(value))
    month = pieces.index("{month}")
    if month_numbers(locale):
        pieces[month] = f"{{month:{MONTH_NUMBER}}}"
    elif _has_figure_for_month(locale):
        pieces[month + 1] = pieces[month + 1].removeprefix(get_month_names("wide", "format", locale)[1][1:])
    if pieces[-1].startswith(" "):
        pieces[-1] = ""
    return pieces


def _has_figure_for_month(locale: Locale) -> bool:
    return not re.search("MMM|LLL", locale.date_formats["long"].pattern)


def month_numbers(locale: Locale) -> dict[str, str]:
    """The lookup that a format needs where dates have a month's number, and its name is no such number."""
    names = get_month_names("wide", "format", locale)
    is_needed = has_months(locale) and _has_figure_for_month(locale) and not names[1].startswith("1")
    return {name: str(number) for number, name in names.items()} if is_needed else {}


def _written_shapes(months: Mapping[str, int], paragraphs: Sequence[str]) -> Iterator[tuple[str, ...]]:
    parts = {"d": r"(?<!\d)\d\d?(?!\d)", "M": any_of(months), "y": r"(?<!\d)\d{4}(?!\d)"}
    for order in ("dMy", "Mdy", "yMd", "ydM"):
        written = re.compile(_LITERAL.join(parts[part] for part in order))
        first, second, third = (_SLOTS[part] for part in order)
        for paragraph in paragraphs:
            yield from ((first, one, second, other, third, "") for one, other in written.findall(paragraph))


def _format(pieces: Sequence[str]) -> str:
    """Each part is optional, with the literal that follows it. A year that comes last is what the others lead to."""
    *parts, last = (slot + literal for slot, literal in zip(pieces[::2], pieces[1::2], strict=True))
    return "".join(f"<{part}>" for part in parts) + (last if last.startswith("{year}") else f"<{last}>")


def find_first_day(articles: Sequence[Article], months: Mapping[str, int]) -> Entry | None:
    """The ending that only a month's first day has, be it written out or as a template."""
    day = re.compile(rf"(?<!\d)([12])(?:\{{\{{)?([^\W\d]{{0,3}}|[º°])(?:\}}\}})?[ |]{any_of(months)}")
    found = Counter(fit for article in articles for text in article.paragraphs for fit in day.findall(text))
    endings = Counter({ending: count for (number, ending), count in found.items() if number == "1" and ending})
    for ending, count in endings.most_common(1):
        if count >= max(_MIN_DATES, found["1", ""] / 4) and not found["2", ending]:
            return Entry(f"1{ending}", f"in {counted(count, 'date')}")
    return None
