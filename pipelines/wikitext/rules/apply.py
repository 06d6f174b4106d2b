"""What one call of a template prints, by the pack's rules."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from boxscribe.pipelines import sentinels as marks
from boxscribe.pipelines.languages.date_finder import DateFinder
from boxscribe.pipelines.languages.format_strings import Format
from boxscribe.pipelines.languages.name_patterns import NameIndex
from boxscribe.pipelines.languages.pack import Pack, Rule
from boxscribe.pipelines.wikitext.rules.dates import DateWriter
from boxscribe.pipelines.wikitext.rules.filters import Filters
from boxscribe.pipelines.wikitext.rules.units import Measures

_MAGIC_WORDS = (
    Rule(names=("!",), literal="|"),
    Rule(names=("=",), literal="="),
    Rule(names=("pagename", "basepagename", "fullpagename"), format=("{#}",)),
    Rule(names=("formatnum:*",), format=("{*:number?}",)),
    Rule(names=("uc:*",), format=("{*:upper}",)),
    Rule(names=("#tag:ref",), drop="footnote"),
    Rule(names=("defaultsort:*", "displaytitle:*"), drop="layout"),
)
"""MediaWiki's own, which every wiki has."""

_DROP_MARKS = {"footnote": marks.NOTE, "pronunciation": marks.MUTE, "age": marks.AGE + marks.MUTE}
_LIST_MARKER = re.compile(r"^[*#]+")


@dataclass(frozen=True)
class Call:
    """A template's arguments by key, each rendered when it is asked for."""

    name: str
    title: str
    arguments: Mapping[str, Callable[[], str]]

    def text(self, key: str) -> str:
        return self.arguments[key]().strip() if key in self.arguments else ""

    def plain(self) -> dict[str, str]:
        return {key: marks.plain(self.text(key)) for key in self.arguments}

    def positional(self) -> list[str]:
        return [self.text(key) for key in self.arguments if key.isdecimal()]


class Rules:
    def __init__(self, pack: Pack) -> None:
        calendar = DateFinder(pack)
        self._filters = Filters(pack, calendar)
        self._dates = DateWriter(pack.dates, calendar, self._filters.apply)
        self._measures = Measures(pack, lambda text: self._filters.apply("number", text))
        self._index = NameIndex(
            (name, rule)
            for rule in (*_MAGIC_WORDS, *pack.templates)
            for name in rule.names or self._filters.keys(rule.lookup or "")
        )

    def prints(self, name: str) -> bool:
        """Whether a rule gives this template text."""
        return any(rule.drop is None for rule, _ in self._index.find(name)[:1])

    def guesses(self, name: str) -> bool:
        """Whether this template has rules, and all are guessed."""
        return self.knows(name) and all(rule.guessed for rule, _ in self._index.find(name))

    def knows(self, name: str) -> bool:
        return name in self._index

    def render(self, call: Call, ledger: marks.TemplateLog) -> str:
        """The text of the first rule that fits. Without one, a country prints its name, and all else a hole."""
        guesses = ledger.guesses
        text = self._render(call, ledger)
        # A filter strips an argument's marks, so each template around a guess marks its own text too.
        return marks.GUESS + text if ledger.guesses > guesses else text

    def _render(self, call: Call, ledger: marks.TemplateLog) -> str:
        counted_as = call.name.lower().partition(":")[0]
        for rule, wildcard in self._index.find(call.name):
            if rule.drop:
                ledger.guesses += rule.guessed
                return ledger.drop(counted_as) + _DROP_MARKS.get(rule.drop, "")
            if (text := self._apply(rule, call, wildcard)) is not None:
                ledger.guesses += rule.guessed
                return text
        return self._filters.apply("country", call.name[:1].upper() + call.name[1:]) or ledger.hole(counted_as)

    def _apply(self, rule: Rule, call: Call, wildcard: str) -> str | None:
        if rule.argument is not None:
            texts = (call.arguments[key]() for key in rule.argument if key in call.arguments)
            return next((text for text in texts if text.strip()), "")
        if rule.format is not None:
            special = {"*": wildcard, "@": call.name, "#": call.title}
            filled = (
                Format.parse(text).fill(lambda key: special.get(key) or call.text(key), self._filters.apply)
                for text in rule.format
            )
            return next((text for text in filled if text is not None), None)
        if rule.list is not None:
            cells = [_LIST_MARKER.sub("", cell) for cell in call.positional()]
            rows = [" ".join(cells[start : start + rule.list]) for start in range(0, len(cells), rule.list)]
            return marks.BREAK.join(["", call.text("title"), marks.ITEM.join(rows), ""])
        if rule.join is not None:
            return rule.join.join(filter(None, call.positional())) or None
        if rule.date is not None:
            return self._dates.write(rule.date, call.plain())
        if rule.measure == "named":
            return self._measures.named(call.plain())
        if rule.measure == "positional":
            return self._measures.positional(call.plain())
        if rule.lookup is not None:
            return self._filters.apply(rule.lookup, wildcard)
        return rule.literal
