"""Guessed rules for the templates that stand in sentences and values."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from boxscribe.messages import counted
from boxscribe.pipelines import sentinels as marks
from boxscribe.pipelines.lang_init.articles import Article
from boxscribe.pipelines.lang_init.evidence import Entry
from boxscribe.pipelines.lang_init.infer.template_heuristics import (
    IMAGE,
    LANGUAGE_CODES,
    NOTICE,
    PRONUNCIATION,
    Guess,
    Guesser,
    Usage,
)
from boxscribe.pipelines.lang_init.template_calls import Call, all_calls
from boxscribe.pipelines.wikitext.limits import PastLimitError
from boxscribe.pipelines.wikitext.renderer import Renderer, WikiSyntax

_MIN_FAMILY = 3
_MIN_PATTERN = 10
_MAX_CALLS = 200
_MAX_TEMPLATES = 1000
_CODE_IN_NAME = re.compile(r"([^-]+-)([a-z]{2,3})(?:-[a-z]+)*")


@dataclass(frozen=True)
class Guesses:
    names: Mapping[Guess, Sequence[Entry]]
    pronunciations: Sequence[Call]


def guess_templates(
    articles: Sequence[Article], infoboxes: Sequence[Sequence[Call]], dialect: WikiSyntax, guesser: Guesser
) -> Guesses:
    """A rule for each template that shows what it is, unless `dialect` renders it without one."""
    prose = (paragraph for article in articles for paragraph in article.paragraphs)
    values = (text for boxes in infoboxes for box in boxes for text in box.named.values())
    in_prose = [call for text in prose for call in all_calls(text, dialect) if not call.stands_apart or call.before]
    in_values = [call for text in values if "{{" in text for call in all_calls(text, dialect)]
    as_block = Counter(call.name for article in articles for call in article.blocks)
    least_in_values = max(2, len(articles) // 1500)

    names: dict[Guess, list[Entry]] = defaultdict(list)
    pronunciations: list[Call] = []
    for count, usage in _usages(in_prose, in_values):
        example = min(usage.calls[:5], key=lambda call: (not call.filled, len(call.wikitext)))
        is_rare = not usage.in_prose and count < least_in_values
        if is_rare or dialect.is_table(example.name) or all(_is_rendered(call, dialect) for call in usage.calls[:5]):
            continue
        guess = NOTICE if as_block[usage.name] >= 10 * count else guesser.guess(usage)
        if guess and (count > 1 or guess.key == "date" or not example.filled):
            names[guess].append(Entry(usage.name, f"{counted(count, 'use')}: {example.wikitext}"))
            pronunciations += usage.in_prose if guess == PRONUNCIATION else ()
    if IMAGE in names:
        names[IMAGE] = _as_patterns(names[IMAGE])
    return Guesses(names, pronunciations)


def _is_rendered(call: Call, dialect: WikiSyntax) -> bool:
    renderer = Renderer(dialect, "")
    try:
        return not renderer.ledger.holes_in(renderer.render(marks.ANY.sub("", call.wikitext)))
    except PastLimitError:
        return False


def _as_patterns(entries: Sequence[Entry]) -> list[Entry]:
    """A wiki has a flag for each country, and a sample shows only some. So a word that many share stands for all."""

    def patterns(name: str) -> list[str]:
        words = re.split(r"([ -])", name)
        return ["".join(words[:2]) + "*", "*" + "".join(words[-2:])] if len(words) > 1 else []

    sizes = Counter(pattern for entry in entries for pattern in patterns(entry.value))
    common = {pattern: size for pattern, size in sizes.items() if size >= _MIN_PATTERN}
    alone = [entry for entry in entries if common.keys().isdisjoint(patterns(entry.value))]
    return [*(Entry(pattern, counted(size, "such template")) for pattern, size in common.items()), *alone]


def _usages(in_prose: Sequence[Call], in_values: Sequence[Call]) -> Iterator[tuple[int, Usage]]:
    """The commonest templates, each with its count and an even sample of its calls. Prose counts for more."""
    family = _families({call.name for call in (*in_prose, *in_values)})
    found: dict[str, tuple[list[Call], list[Call]]] = defaultdict(lambda: ([], []))
    for place, calls in enumerate((in_prose, in_values)):
        for call in calls:
            found[family.get(call.name, call.name)][place].append(call)
    ranked = sorted(found, key=lambda name: (-3 * len(found[name][0]) - len(found[name][1]), name))
    for name in ranked[:_MAX_TEMPLATES]:
        count = sum(map(len, found[name]))
        yield count, Usage(name, *(calls[:: count // _MAX_CALLS + 1] for calls in found[name]))


def _families(names: set[str]) -> dict[str, str]:
    """The pattern for each name that differs from some others only in a language's code."""
    fits = [fit for fit in map(_CODE_IN_NAME.fullmatch, names) if fit]
    sizes = Counter(fit[1] for fit in fits if fit[2] in LANGUAGE_CODES)
    prefixes = tuple(prefix for prefix, size in sizes.items() if size >= _MIN_FAMILY)
    return {name: name.partition("-")[0] + "-*" for name in names if name.startswith(prefixes)}
