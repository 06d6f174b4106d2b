"""Infer how a wiki writes dates: from CLDR, or from its pages if CLDR lacks the language."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

import regex
from babel import Locale
from babel.dates import get_month_names, tokenize_pattern

from boxscribe.languages.date_finder import has_month_names
from boxscribe.languages.name_patterns import any_of
from boxscribe.messages import counted
from boxscribe.pipelines.lang_init.articles import Article, bare_text
from boxscribe.pipelines.lang_init.evidence import Learned

MONTH_NUMBER = "month_number"

_MIN_DATES = 2
_PLACEHOLDERS = {"d": "{day}", "M": "{month}", "y": "{year}"}
_NUMERIC_FORMAT = "{year}<-{month}><-{day}>"
_NUMERIC_DATE = re.compile(r"(?<!\d)(\d{1,4})[./|-] ?(\d\d?)[./|-] ?(\d{1,4})(?!\d)")
_DAY_AND_WORD = regex.compile(r"(?<!\d)(\d\d?)\.? (?:\p{L}{1,2} )?(\p{L}[\p{L}\p{M}]{2,})")
_LITERAL = r"([^\d{}<>()\ufffc]{1,8}?)"


def cldr_months(locale: Locale) -> dict[str, int]:
    if not has_month_names(locale):
        return {}
    names = (get_month_names("wide", context, locale) for context in ("stand-alone", "format"))
    return {name: number for months in names for number, name in months.items()}


def find_months(articles: Sequence[Article]) -> Iterator[tuple[Learned, int]]:
    """Yield month names with their numbers, most frequent first, by matching the lead's dates to numeric ones."""
    votes: dict[str, Counter[int]] = defaultdict(Counter)
    days: dict[str, set[int]] = defaultdict(set)
    for article in articles:
        texts = (text for box in article.infoboxes for text in box.named.values())
        months = dict(date for text in texts for date in _days_and_months(text))
        lead = bare_text(article.paragraphs[0]) if months and article.paragraphs else ""
        for day, word in _DAY_AND_WORD.findall(lead):
            if int(day) in months:
                votes[word][months[int(day)]] += 1
                days[word].add(int(day))
    for word, numbers in sorted(votes.items(), key=lambda item: (-item[1].total(), item[0])):
        number, count = numbers.most_common(1)[0]
        if len(days[word]) >= _MIN_DATES and count >= 0.8 * numbers.total():
            yield Learned(word, f"{counted(count, 'date')} that the infobox has in figures"), number


def _days_and_months(wikitext: str) -> Iterator[tuple[int, int]]:
    for first, month, last in _NUMERIC_DATE.findall(wikitext):
        if max(len(first), len(last)) == 4 and 1 <= int(month) <= 12:
            yield int(last if len(first) == 4 else first), int(month)


def find_format(locale: Locale, months: Mapping[str, int], paragraphs: Sequence[str]) -> Learned:
    if has_month_names(locale):
        pattern = locale.date_formats["long"].pattern
        return Learned(_format(_cldr_pieces(pattern, locale)), f"CLDR's long date, {pattern}")
    formats = Counter(_observed_formats(months, paragraphs))
    if len(set(months.values())) < 12 or not formats:
        return Learned(_NUMERIC_FORMAT, "in figures, as neither CLDR nor the pages gave all twelve months")
    pieces, count = formats.most_common(1)[0]
    return Learned(_format(pieces), f"as in {count:,} of {counted(formats.total(), 'written date')}")


def _cldr_pieces(pattern: str, locale: Locale) -> list[str]:
    """Split a CLDR pattern into placeholders, each followed by a literal.

    A literal that is already in the month's name is left out, and so is a final word for "year".
    """
    pieces: list[str] = []
    for kind, value in tokenize_pattern(pattern):
        if kind == "field" and value[0].replace("L", "M") in _PLACEHOLDERS:
            pieces += [_PLACEHOLDERS[value[0].replace("L", "M")], ""]
        elif kind == "chars" and pieces:
            pieces[-1] += re.sub(r"\s", " ", str(value))
    month = pieces.index("{month}")
    if month_numbers(locale):
        pieces[month] = f"{{month:{MONTH_NUMBER}}}"
    elif _has_numeric_month(locale):
        pieces[month + 1] = pieces[month + 1].removeprefix(get_month_names("wide", "format", locale)[1][1:])
    if pieces[-1].startswith(" "):
        pieces[-1] = ""
    return pieces


def _has_numeric_month(locale: Locale) -> bool:
    return not re.search("MMM|LLL", locale.date_formats["long"].pattern)


def month_numbers(locale: Locale) -> dict[str, str]:
    """A lookup from month names to numbers, if dates use the number and the name doesn't start with it."""
    names = get_month_names("wide", "format", locale)
    is_needed = has_month_names(locale) and _has_numeric_month(locale) and not names[1].startswith("1")
    return {name: str(number) for number, name in names.items()} if is_needed else {}


def _observed_formats(months: Mapping[str, int], paragraphs: Sequence[str]) -> Iterator[tuple[str, ...]]:
    parts = {"d": r"(?<!\d)\d\d?(?!\d)", "M": any_of(months), "y": r"(?<!\d)\d{4}(?!\d)"}
    for order in ("dMy", "Mdy", "yMd", "ydM"):
        written = re.compile(_LITERAL.join(parts[part] for part in order))
        first, second, third = (_PLACEHOLDERS[part] for part in order)
        for paragraph in paragraphs:
            yield from ((first, one, second, other, third, "") for one, other in written.findall(paragraph))


def _format(pieces: Sequence[str]) -> str:
    """Build a format in which each part and its literal are optional, except for a year that comes last."""
    *parts, last = (slot + literal for slot, literal in zip(pieces[::2], pieces[1::2], strict=True))
    return "".join(f"<{part}>" for part in parts) + (last if last.startswith("{year}") else f"<{last}>")


def find_first_day(articles: Sequence[Article], months: Mapping[str, int]) -> Learned | None:
    """Find a suffix that only the first day of a month has, as in `1er`, whether as text or as a template."""
    day = re.compile(rf"(?<!\d)([12])(?:\{{\{{)?([^\W\d]{{0,3}}|[º°])(?:\}}\}})?[ |]{any_of(months)}")
    found = Counter(match for article in articles for text in article.paragraphs for match in day.findall(text))
    suffixes = Counter({suffix: count for (number, suffix), count in found.items() if number == "1" and suffix})
    for suffix, count in suffixes.most_common(1):
        if count >= max(_MIN_DATES, found["1", ""] / 4) and not found["2", suffix]:
            return Learned(f"1{suffix}", f"in {counted(count, 'date')}")
    return None
