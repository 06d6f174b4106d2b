"""Render a template call by the pack's rules."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from boxscribe.languages.format_strings import Format
from boxscribe.languages.name_patterns import NameIndex, argument_test, is_position
from boxscribe.languages.pack import Pack
from boxscribe.languages.template_sections import Rule
from boxscribe.pipelines.wikitext.rules.call import TemplateCall
from boxscribe.pipelines.wikitext.rules.dates import DateFormatter
from boxscribe.pipelines.wikitext.rules.filters import Filters
from boxscribe.pipelines.wikitext.rules.units import MeasureFormatter
from boxscribe.sentinels import AGE, BREAK, GUESS, ITEM, NOTE, OMITTED, TemplateLog, guesses_in, logged_name

_MAGIC_WORDS = (
    Rule(names=("!",), literal="|"),
    Rule(names=("=",), literal="="),
    Rule(names=("pagename", "basepagename", "fullpagename"), format=("{#}",)),
    Rule(names=("formatnum:*",), format=("{*:number?}",)),
    Rule(names=("uc:*",), format=("{*:upper}",)),
    Rule(names=("#tag:ref",), drop="footnote"),
    Rule(names=("defaultsort:*", "displaytitle:*"), drop="layout"),
)
"""Rules for MediaWiki's built-in magic words, which every wiki has."""

_COUNTRY = Rule(names=(":country",), format=("{*:country}",))
"""The last resort, for a template that has neither a rule nor a page."""

_DROP_SENTINELS = {"footnote": NOTE, "pronunciation": OMITTED, "age": AGE + OMITTED}
_LIST_MARKER = re.compile(r"^[*#]+")
_MAX_MATCHED = 200
"""The most characters of an argument that `ignore` sees, as a pattern with several wildcards backtracks."""


@dataclass(frozen=True, slots=True)
class RuleOutput:
    text: str
    is_complete: bool
    """Whether a rule fitted, and left no argument unused. If not, the template's own page may do better."""


class Rules:
    def __init__(self, pack: Pack) -> None:
        self._filters = Filters(pack)
        self._dates = DateFormatter(pack.dates, self._filters)
        self._measures = MeasureFormatter(pack, self._filters)
        entries = [
            (name, rule)
            for rule in (*_MAGIC_WORDS, *pack.templates)
            for name in rule.names or self._filters.lookups[rule.lookup or ""]
        ]
        self._index = NameIndex(entries)
        self._by_filter = [(name[1:], rule) for name, rule in entries if name.startswith(":")]
        self._find = lru_cache(maxsize=1 << 14)(self._rules_for)

    def _rules_for(self, name: str) -> list[tuple[Rule, str]]:
        """The rules that name a template, in the order in which they are tried, each with what its `*` matched."""
        named = self._index.find(name)
        exact = sum(wildcard == name for _, wildcard in named)
        recognised = [(rule, known) for key, rule in self._by_filter if (known := self._filters.spelling(key, name))]
        return [*named[:exact], *recognised, *named[exact:]]

    def prints(self, name: str) -> bool:
        """Whether this template has a rule, and its first rule doesn't drop it."""
        return any(rule.drop is None for rule, _ in self._find(name)[:1])

    def guesses_text(self, name: str) -> bool:
        """Whether this template prints text, and all its rules are guessed."""
        return self.prints(name) and all(rule.guessed for rule, _ in self._find(name))

    def is_country(self, name: str) -> bool:
        """Whether this template is named as a country, or a rule prints it through the filter `country`."""
        formats = (Format.parse(text) for rule, _ in self._find(name) for text in rule.format or ())
        return any("country" in form.filters() for form in formats) or bool(self._filters.spelling("country", name))

    def knows(self, name: str) -> bool:
        return bool(self._find(name))

    def render(self, call: TemplateCall, log: TemplateLog) -> RuleOutput:
        """Apply the first rule that fits. Without one, a country's template prints its name, and any other a hole."""
        output = self._first_fit(self._find(call.name), call, log)
        if not output and (country := self._filters.spelling("country", call.name)):
            output = self._first_fit([(_COUNTRY, country)], call, log)
        return output or RuleOutput(log.hole(logged_name(call.name)), is_complete=False)

    def _first_fit(self, rules: Iterable[tuple[Rule, str]], call: TemplateCall, log: TemplateLog) -> RuleOutput | None:
        for rule, wildcard in rules:
            call.used.clear()
            if (text := self._apply(rule, call, wildcard, log)) is None:
                continue
            used = call.used_keys()
            unused = [] if rule.drop or rule.guessed else _unused_arguments(rule, call, set(used))
            marks = [GUESS] * rule.guessed + [log.unused(logged_name(call.name), key) for key in unused]
            # A filter strips an argument's sentinels, so every template around a guess repeats them.
            inner = {mark: None for key in used for mark in guesses_in(call.rendered.get(key, ""))}
            marks += [mark for mark in inner if mark not in text]
            return RuleOutput("".join(marks) + text, is_complete=not unused)
        return None

    def _apply(self, rule: Rule, call: TemplateCall, wildcard: str, log: TemplateLog) -> str | None:
        if rule.drop is not None:
            return log.drop(logged_name(call.name)) + _DROP_SENTINELS.get(rule.drop, "")
        if rule.argument is not None:
            call.used += rule.argument
            given = (text for text in map(call.unstripped, rule.argument) if text.strip())
            return next(given, None) or "".join(map(call.unstripped, rule.argument))
        if rule.format is not None and rule.list is not None:
            return self._formatted_items(rule.format, rule.list, call, wildcard)
        if rule.format is not None:
            return self._format(rule.format, call, wildcard)
        if rule.list is not None:
            cells = [_LIST_MARKER.sub("", cell) for cell in call.take_positional()]
            rows = [" ".join(cells[start : start + rule.list]) for start in range(0, len(cells), rule.list)]
            call.used.append("title")
            return BREAK.join(["", call.text("title"), ITEM.join(rows), ""])
        if rule.join is not None:
            return rule.join.join(filter(None, call.take_positional())) or None
        if rule.date is not None:
            return self._dates.format(rule.date, call)
        if rule.measure == "named":
            return self._measures.named(call)
        if rule.measure is not None:
            return self._measures.positional(call, is_short=rule.measure == "abbreviated")
        if rule.lookup is not None:
            return self._filters.apply(rule.lookup, wildcard)
        return rule.literal

    def _format(self, formats: Iterable[str], call: TemplateCall, wildcard: str, skipped: int = 0) -> str | None:
        """Fill the first format that doesn't fail. Its positions count from the end of the `skipped` ones."""
        special = {"*": wildcard, "@": call.name, "#": call.title}

        def shifted(key: str) -> str:
            return str(int(key) + skipped) if skipped and is_position(key) else key

        def argument(key: str) -> str:
            return special.get(key) or call.text(shifted(key))

        keys: list[str] = []
        filled = (Format.parse(text).fill(argument, self._filters.apply, keys) for text in formats)
        text = next((text for text in filled if text is not None), None)
        call.used += map(shifted, keys)
        return text

    def _formatted_items(self, formats: Iterable[str], size: int, call: TemplateCall, wildcard: str) -> str | None:
        """Format each group of `size` positional arguments as a list item."""
        groups = dict.fromkeys((int(key) - 1) // size for key in call.positions() if call.peek(key))
        items = [self._format(formats, call, wildcard, group * size) for group in groups]
        return None if None in items or not items else ITEM.join(filter(None, items))


def _unused_arguments(rule: Rule, call: TemplateCall, used: set[str]) -> list[str]:
    """The arguments that hold text, and that the rule neither used nor ignores."""
    is_ignored = argument_test(rule.ignore)
    left = (key for key in call.arguments if key not in used and not is_ignored(key[:_MAX_MATCHED]))
    return [key for key in left if (text := call.peek(key)) and not is_ignored(f"{key}={text}"[:_MAX_MATCHED])]
