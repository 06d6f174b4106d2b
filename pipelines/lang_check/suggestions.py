"""The templates whose rules would win back the most rows. Each rule is tried, so its gain is measured."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import Any

import tomlkit

from boxscribe.pipelines import sentinels as marks
from boxscribe.pipelines.extract.extractor import Extractor
from boxscribe.pipelines.lang_check.extraction import Trial, Tried
from boxscribe.pipelines.lang_check.report import Advice
from boxscribe.pipelines.lang_init.infer.template_heuristics import Guesser, Usage
from boxscribe.pipelines.lang_init.infer.words import Prose
from boxscribe.pipelines.lang_init.template_calls import all_calls
from boxscribe.pipelines.languages.pack import Rule
from boxscribe.pipelines.wikitext import braces
from boxscribe.pipelines.wikitext.limits import PastLimitError
from boxscribe.pipelines.wikitext.postprocess import Postprocessor
from boxscribe.pipelines.wikitext.renderer import Renderer, WikiSyntax

SHOWN_TEMPLATES = 10

_OPENING = re.compile(r"\{\{([^{}|]{1,200}+)")
_GUESSED_FROM_PAGES = 60
_TEMPLATES_TRIED = 40
_SLOTS = 4


def advise(trial: Trial, writers: Collection[str]) -> list[Advice]:
    """First those that reject pages, then those that leave holes in values. No rule is good for `writers`."""
    rejected: dict[str, list[Tried]] = defaultdict(list)
    flagged: dict[str, list[Tried]] = defaultdict(list)
    for page in trial.pages:
        for name in page.outcome.templates.unrendered_in_sentence:
            rejected[name].append(page)
        for name in page.outcome.templates.unrendered_in_value:
            flagged[name].append(page)

    adviser = _Adviser(trial)
    advice: list[Advice] = []
    ruled: set[str] = set()
    candidates = {*rejected, *flagged}.difference(writers)
    for _ in range(min(_TEMPLATES_TRIED, len(candidates))):
        last_obstacle = Counter(
            name for name in candidates for page in rejected[name] if _holes(page) - ruled == {name}
        )
        name = min(candidates, key=lambda name: (-last_obstacle[name], -len(rejected[name]), -len(flagged[name]), name))
        candidates.remove(name)
        if found := adviser.add_rule(name, rejected[name], flagged[name]):
            advice.append(found)
            ruled.add(name)
        if len(advice) == SHOWN_TEMPLATES:
            break
    return advice


def _holes(page: Tried) -> frozenset[str]:
    return page.outcome.templates.unrendered_in_sentence


class _Adviser:
    """Adds one rule after another to the pack, as a user would who pasted them."""

    def __init__(self, trial: Trial) -> None:
        self._trial, self._pack, self._dialect = trial, trial.pack, trial.extractor.dialect
        self._guesser = Guesser(trial.pack, Prose([page.article for page in trial.pages if page.article]))
        self._won: set[int] = set()

    def add_rule(self, name: str, rejected: Sequence[Tried], flagged: Sequence[Tried]) -> Advice | None:
        """None where no rule can help, as with an age that the sentence can't do without."""
        pages = [*sorted(rejected, key=lambda page: len(_holes(page))), *flagged]
        examples = ((page, call) for page in pages for call in _calls(page, name, self._dialect))
        page, call = next(examples, (None, ""))
        if page is None or (self._dialect.rules.knows(name) and not self._dialect.rules.prints(name)):
            return None
        title = page.excerpt.page.title
        keys = self._guess(name, call, pages[:_GUESSED_FROM_PAGES], bool(rejected))
        self._pack = self._pack.model_copy(update={"templates": (*self._pack.templates, Rule.parse(keys, name))})
        extractor = self._trial.extractor_with(self._pack)
        won = {id(page) for page in rejected if id(page) not in self._won and extractor.complete(page.excerpt).example}
        self._won |= won
        example = extractor.complete(page.excerpt).example if rejected else None
        return Advice(
            name=name,
            rejected_pages=len(rejected),
            flagged_rows=len(flagged),
            rows_won=len(won),
            obstacle=_obstacle(name, call, title, self._dialect),
            title=title,
            call=" ".join(marks.ANY.sub("", call).split()),
            rule=tomlkit.dumps({"templates": [keys]}),
            result=example.sentence if example else self._text(call, title, extractor),
        )

    def _guess(self, name: str, example: str, pages: Sequence[Tried], in_prose: bool) -> dict[str, Any]:
        calls = [call for page in pages for call in all_calls(page.excerpt.lead, self._dialect) if call.name == name]
        if ":" in self._dialect.template_name(example[2:-2].partition("|")[0]):
            return {"names": [f"{name}:*"], "format": "{*}", "guessed": True}
        rule: dict[str, Any]
        if calls and in_prose and all(call.stands_apart for call in calls):
            rule = {"drop": "notice"}
        elif calls and (guess := self._guesser.guess(Usage(name, *((calls, []) if in_prose else ([], calls))))):
            rule = {guess.key: list(guess.value) if isinstance(guess.value, tuple) else guess.value}
        else:
            given = Counter(str(place) for call in calls for place, text in enumerate(call.positional, 1) if text)
            given = given or Counter(key for call in calls for key in call.named if re.fullmatch(r"[\w -]+", key))
            first, *others = [f"{{{key}}}" for key, _ in given.most_common(_SLOTS)] or ["{@}"]
            rule = {"format": first + "".join(f"< {slot}>" for slot in others)}
        return {"names": [name], **rule, "guessed": True}

    def _text(self, call: str, title: str, extractor: Extractor) -> str:
        with suppress(PastLimitError):
            return Postprocessor(self._pack).sentence(Renderer(extractor.dialect, title).render(call))
        return ""


def _calls(page: Tried, name: str, dialect: WikiSyntax) -> Iterator[str]:
    """As they are written. Those in the page's prose come first, as its infobox may call the template too."""
    for wikitext in (*(page.article.paragraphs if page.article else ()), page.excerpt.lead, page.excerpt.appendix):
        for opening in _OPENING.finditer(wikitext):
            if dialect.template_name(opening[1]).lower().partition(":")[0] == name:
                with suppress(PastLimitError):
                    if template := braces.split_template(wikitext, opening.start()):
                        yield wikitext[opening.start() : template[1]]


def _obstacle(name: str, call: str, title: str, dialect: WikiSyntax) -> str:
    if dialect.rules.knows(name):
        return "has a rule that doesn't fit this call"
    renderer = Renderer(dialect, title)
    with suppress(PastLimitError):
        renderer.render(call, in_prose=True)
    return renderer.obstacles.get(name, "")
