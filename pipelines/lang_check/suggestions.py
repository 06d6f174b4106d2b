"""Suggest rules for the templates that cost the most rows. Each rule is applied, so its gain is measured."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

import tomlkit

from boxscribe import sentinels
from boxscribe.languages.template_sections import Rule
from boxscribe.pipelines.extract.extractor import Extractor
from boxscribe.pipelines.lang_check.extraction import PageResult, SampleExtraction
from boxscribe.pipelines.lang_check.report import RuleSuggestion
from boxscribe.pipelines.lang_init.infer.template_heuristics import RuleGuesser, Usage
from boxscribe.pipelines.lang_init.infer.words import WordStats
from boxscribe.pipelines.lang_init.template_calls import all_calls
from boxscribe.pipelines.wikitext.limits import LimitExceededError
from boxscribe.pipelines.wikitext.postprocess import Postprocessor
from boxscribe.pipelines.wikitext.renderer import Renderer, WikiSyntax

_MAX_SUGGESTIONS = 10
_MAX_PAGES_PER_GUESS = 60
_MAX_CANDIDATES = 40
_MAX_PLACEHOLDERS = 4


def suggest_rules(extraction: SampleExtraction, writers: Collection[str]) -> list[RuleSuggestion]:
    """Greedily pick the templates that reject pages, then those that leave holes in values. No rule fixes `writers`."""
    rejected: dict[str, list[PageResult]] = defaultdict(list)
    flagged: dict[str, list[PageResult]] = defaultdict(list)
    for page in extraction.pages:
        for name in page.outcome.templates.unrendered_in_sentence:
            rejected[name].append(page)
        for name in page.outcome.templates.unrendered_in_value:
            flagged[name].append(page)

    tester = _RuleTester(extraction)
    suggestions: list[RuleSuggestion] = []
    candidates = {*rejected, *flagged}.difference(writers)
    for _ in range(min(_MAX_CANDIDATES, len(candidates))):
        with_rule = {suggestion.name for suggestion in suggestions}
        gain = Counter(name for name in candidates for page in rejected[name] if _holes(page) - with_rule == {name})
        name = min(candidates, key=lambda name: (-gain[name], -len(rejected[name]), -len(flagged[name]), name))
        candidates.remove(name)
        if found := tester.add_rule(name, rejected[name], flagged[name]):
            suggestions.append(found)
        if len(suggestions) == _MAX_SUGGESTIONS:
            break
    return suggestions


def _holes(page: PageResult) -> frozenset[str]:
    return page.outcome.templates.unrendered_in_sentence


class _RuleTester:
    """Adds one rule after another to the pack, as a user would who pasted them, and counts the rows won."""

    def __init__(self, extraction: SampleExtraction) -> None:
        self._extraction, self._pack, self._syntax = extraction, extraction.pack, extraction.syntax
        self._guesser = RuleGuesser(extraction.pack, WordStats(extraction.articles))
        self._won: set[int] = set()

    def add_rule(self, name: str, rejected: list[PageResult], flagged: list[PageResult]) -> RuleSuggestion | None:
        """Guess a rule and measure it. None if no rule can help, as with an age that the sentence needs."""
        pages = [*sorted(rejected, key=lambda page: len(_holes(page))), *flagged]
        examples = ((page, call) for page in pages for call in page.calls(name, self._syntax))
        page, call = next(examples, (None, ""))
        if page is None or (self._syntax.rules.knows(name) and not self._syntax.rules.prints(name)):
            return None
        title = page.excerpt.page.title
        keys = self._guess(name, call, pages[:_MAX_PAGES_PER_GUESS], bool(rejected))
        self._pack = self._pack.model_copy(update={"templates": (*self._pack.templates, Rule.parse(keys, name))})
        extractor = self._extraction.extractor_with(self._pack)
        won = {id(page) for page in rejected if id(page) not in self._won and extractor.complete(page.excerpt).example}
        self._won |= won
        example = extractor.complete(page.excerpt).example if rejected else None
        return RuleSuggestion(
            name=name,
            rejected_pages=len(rejected),
            flagged_rows=len(flagged),
            rows_won=len(won),
            obstacle=_obstacle(name, call, title, self._syntax),
            title=title,
            call=sentinels.as_written(call),
            rule=tomlkit.dumps({"templates": [keys]}),
            result=example.sentence if example else self._text(call, title, extractor),
        )

    def _guess(self, name: str, example: str, pages: Sequence[PageResult], in_prose: bool) -> dict[str, Any]:
        calls = [call for page in pages for call in all_calls(page.excerpt.lead, self._syntax) if call.name == name]
        if ":" in self._syntax.called_name(example):
            return {"names": [f"{name}:*"], "format": "{*}", "guessed": True}
        rule: dict[str, Any]
        if calls and in_prose and all(call.is_block for call in calls):
            rule = {"drop": "notice"}
        elif calls and (guess := self._guesser.guess(Usage(name, *((calls, []) if in_prose else ([], calls))))):
            rule = {guess.key: guess.value}
        else:
            given = Counter(str(position) for call in calls for position, text in enumerate(call.positional, 1) if text)
            given = given or Counter(key for call in calls for key in call.named if re.fullmatch(r"[\w -]+", key))
            first, *others = [f"{{{key}}}" for key, _ in given.most_common(_MAX_PLACEHOLDERS)] or ["{@}"]
            rule = {"format": first + "".join(f"< {slot}>" for slot in others)}
        return {"names": [name], **rule, "guessed": True}

    def _text(self, call: str, title: str, extractor: Extractor) -> str:
        with suppress(LimitExceededError):
            return Postprocessor(self._pack).sentence(Renderer(extractor.syntax, title).render(call))
        return ""


def _obstacle(name: str, call: str, title: str, syntax: WikiSyntax) -> str:
    if syntax.rules.knows(name):
        return "has a rule that doesn't fit this call"
    renderer = Renderer(syntax, title)
    with suppress(LimitExceededError):
        renderer.render(call, in_prose=True)
    return renderer.expander.obstacles.get(name, "") if renderer.expander else ""
