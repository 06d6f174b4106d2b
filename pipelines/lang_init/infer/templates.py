"""Guess rules for the templates that appear in sentences and values."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from boxscribe import sentinels
from boxscribe.messages import counted
from boxscribe.pipelines.lang_init.articles import Article
from boxscribe.pipelines.lang_init.evidence import Learned
from boxscribe.pipelines.lang_init.infer import template_heuristics
from boxscribe.pipelines.lang_init.infer.template_heuristics import IMAGE, NOTICE, Guess, RuleGuesser, Usage
from boxscribe.pipelines.lang_init.template_calls import Call, all_calls
from boxscribe.pipelines.wikitext.limits import LimitExceededError
from boxscribe.pipelines.wikitext.renderer import Renderer, WikiSyntax

_MIN_FAMILY = 3
_MIN_PATTERN = 10
_MAX_CALLS = 200
_MAX_TEMPLATES = 1000
_CODE_IN_NAME = re.compile(r"([^-]+-)([a-z]{2,3})(?:-[a-z]+)*")


def guess_templates(
    articles: Sequence[Article], syntax: WikiSyntax, guesser: RuleGuesser
) -> tuple[dict[Guess, list[Learned]], list[Call]]:
    """Return the template names for each guess, and the calls of pronunciations. Skip what `syntax` can render."""
    prose = (paragraph for article in articles for paragraph in article.paragraphs)
    values = (text for article in articles for box in article.infoboxes for text in box.named.values())
    in_prose = [call for text in prose for call in all_calls(text, syntax) if not call.is_block or call.before]
    in_values = [call for text in values if "{{" in text for call in all_calls(text, syntax)]
    as_block = Counter(call.name for article in articles for call in article.blocks)
    min_in_values = max(2, len(articles) // 1500)

    names: dict[Guess, list[Learned]] = defaultdict(list)
    pronunciations: list[Call] = []
    for count, usage in _usages(in_prose, in_values):
        example = min(usage.calls[:5], key=lambda call: (not call.filled, len(call.wikitext)))
        is_rare = not usage.in_prose and count < min_in_values
        if is_rare or syntax.is_table(example.name) or all(_is_rendered(call, syntax) for call in usage.calls[:5]):
            continue
        guess = NOTICE if as_block[usage.name] >= 10 * count else guesser.guess(usage)
        if guess and (count > 1 or guess.key == "date" or not example.filled):
            names[guess].append(Learned(usage.name, f"{counted(count, 'use')}: {example.wikitext}"))
            pronunciations += usage.in_prose if guess == template_heuristics.PRONUNCIATION else ()
    if IMAGE in names:
        names[IMAGE] = _as_patterns(names[IMAGE])
    return names, pronunciations


def _is_rendered(call: Call, syntax: WikiSyntax) -> bool:
    renderer = Renderer(syntax, "")
    try:
        return not renderer.template_log.holes_in(renderer.render(sentinels.ANY.sub("", call.wikitext)))
    except LimitExceededError:
        return False


def _as_patterns(entries: Sequence[Learned]) -> list[Learned]:
    """Replace names that share a word by a pattern: a wiki has a flag for every country, and a sample only some."""

    def patterns(name: str) -> list[str]:
        words = re.split(r"([ -])", name)
        return ["".join(words[:2]) + "*", "*" + "".join(words[-2:])] if len(words) > 1 else []

    sizes = Counter(pattern for entry in entries for pattern in patterns(entry.value))
    common = {pattern: size for pattern, size in sizes.items() if size >= _MIN_PATTERN}
    alone = [entry for entry in entries if common.keys().isdisjoint(patterns(entry.value))]
    return [*(Learned(pattern, counted(size, "such template")) for pattern, size in common.items()), *alone]


def _usages(in_prose: Sequence[Call], in_values: Sequence[Call]) -> Iterator[tuple[int, Usage]]:
    """Yield the most frequent templates, each with its count and an even sample of its calls. Prose weighs more."""
    family = _families({call.name for call in (*in_prose, *in_values)})
    found: dict[str, tuple[list[Call], list[Call]]] = defaultdict(lambda: ([], []))
    for context, calls in enumerate((in_prose, in_values)):
        for call in calls:
            found[family.get(call.name, call.name)][context].append(call)
    ranked = sorted(found, key=lambda name: (-3 * len(found[name][0]) - len(found[name][1]), name))
    for name in ranked[:_MAX_TEMPLATES]:
        count = sum(map(len, found[name]))
        yield count, Usage(name, *(calls[:: count // _MAX_CALLS + 1] for calls in found[name]))


def _families(names: set[str]) -> dict[str, str]:
    """Map each name that differs from several others only in a language code to their common pattern."""
    matches = [match for match in map(_CODE_IN_NAME.fullmatch, names) if match]
    sizes = Counter(match[1] for match in matches if match[2] in template_heuristics.LANGUAGE_CODES)
    prefixes = tuple(prefix for prefix, size in sizes.items() if size >= _MIN_FAMILY)
    return {name: name.partition("-")[0] + "-*" for name in names if name.startswith(prefixes)}
