"""Content-selection and content-plan labels: which table tokens the sentence mentions, and in which order."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby

import Stemmer

from boxscribe.pipelines.languages.date_finder import Date, DateFinder
from boxscribe.pipelines.languages.pack import Pack
from boxscribe.schemas.rows import Field, Match, Mention, Row
from boxscribe.schemas.tokenizer import fold, tokenize
from boxscribe.schemas.writing_systems import lower, word_fraction

LABELLER_VERSION = 2

_MAX_REPEATS = 32
"""Later occurrences of a word in a text are never aligned, which keeps the work linear in the table's size."""
_MIN_STEM_LENGTH = 3


@dataclass(frozen=True)
class _Run:
    """Consecutive words, or one date, common to a field and the sentence, as (field token, sentence position) pairs."""

    field: int
    pairs: tuple[tuple[int, int], ...]
    match: Match
    """How the words match. In a `stem` run, some may still be identical."""


class _Sentence:
    """A sentence's folded words and dates, and how much a match at each position counts."""

    def __init__(self, tokens: Sequence[str], stop_words: Set[str], date_finder: DateFinder) -> None:
        self.tokens, self.dates = tokens, list(date_finder.find(tokens))
        self.words = [fold(token) for token in tokens]
        self.content = {position for position, word in enumerate(self.words) if word and word not in stop_words}
        self.anchors = self.content - {position for date in self.dates for position in date.small_numbers}
        """The content words except days of the month, which any small number could match by chance."""
        self.fractions = {at: share for at, word in enumerate(self.words) if (share := word_fraction(word)) < 1}
        """For each token that is only part of a word, as in a script without spaces, how much of a word it is."""

    def is_significant(self, run: _Run, field: Field) -> bool:
        """Whether a run is more than chance: it has a content word, a month with its day, or a whole value."""
        if any(position in self.anchors and position not in self.fractions for _, position in run.pairs):
            return True
        matched = {position for _, position in run.pairs}
        if matched.isdisjoint(self.anchors):
            return any(len(matched.intersection(date.small_numbers)) > 1 for date in self.dates)
        return len(matched) == len(field.tokens) or sum(self.fractions.get(position, 0) for position in matched) >= 1


class Labeller:
    def __init__(self, pack: Pack) -> None:
        self._stop_words = pack.stop_words
        self._date_finder = DateFinder(pack)
        self._stemmer = pack.stemmer
        self._uninflected = pack.stop_words | set(map(fold, pack.sentences.abbreviations))

    def label(self, example: Row, tokens: Sequence[str] | None = None, plan: Sequence[Mention] | None = None) -> Row:
        """Label a row. A corpus may give its own `tokens` and `plan`, but the coverage is always our alignment's."""
        tokens = tokenize(example.sentence) if tokens is None else tokens
        sentence = _Sentence(tokens, self._stop_words, self._date_finder)
        aligned = self._align(example.fields, sentence)
        plan = aligned if plan is None else plan
        selection = [[False] * len(field.tokens) for field in example.fields]
        for mention in plan:
            selection[mention.field][mention.token] = True
        coverage = sum(mention.position in sentence.content for mention in aligned) / max(len(sentence.content), 1)
        return replace(example, sentence_tokens=tokens, selection=selection, plan=plan, coverage=coverage)

    def agrees(self, table_token: str, sentence_token: str, match: Match) -> bool:
        """Whether two tokens match in the way that a plan states."""
        if match == "date":
            return bool(self._date_finder.numbers(table_token) & self._date_finder.numbers(sentence_token))
        if match == "stem" and self._stemmer:
            return self._stem(table_token) == self._stem(sentence_token) != ""
        return match == "given" or fold(table_token) == fold(sentence_token) != ""

    def _align(self, fields: Sequence[Field], sentence: _Sentence) -> list[Mention]:
        """Pair table tokens with sentence tokens one to one, the longest runs first.

        Ties go to equal and whole words, to the field that explains more of the sentence, and then to
        the earlier field.
        """
        runs = [*_common_runs(fields, sentence.words, fold, "exact"), *self._common_dates(fields, sentence.dates)]
        if self._stemmer:
            runs += _common_runs(fields, [self._stem(token) for token in sentence.tokens], self._stem, "stem")

        def match_of(run: _Run, token: int, position: int) -> Match:
            is_equal = run.match == "stem" and fold(fields[run.field].tokens[token]) == sentence.words[position]
            return "exact" if is_equal else run.match

        explained: dict[int, set[int]] = defaultdict(set)
        for run in runs:
            if not sentence.fractions or sentence.is_significant(run, fields[run.field]):
                explained[run.field].update(position for _, position in run.pairs if position in sentence.content)

        queue: list[tuple[tuple[object, ...], _Run]] = []

        def push(run: _Run) -> None:
            if sentence.is_significant(run, fields[run.field]):
                first = min((position, token) for token, position in run.pairs)
                inflected = run.match == "stem" and sum(match_of(run, *pair) == "stem" for pair in run.pairs)
                splits_word = bool(sentence.fractions) and _splits_word(run, fields[run.field])
                quality = (-len(run.pairs), inflected, splits_word, -len(explained[run.field]))
                rank = (*quality, run.field, first, run.match != "exact", run.pairs)
                if rank not in pushed:
                    pushed.add(rank)
                    heapq.heappush(queue, (rank, run))

        pushed: set[tuple[object, ...]] = set()
        for run in runs:
            push(run)

        plan: dict[int, Mention] = {}
        used: set[tuple[int, int]] = set()
        while queue:
            _, run = heapq.heappop(queue)
            free = [position not in plan and (run.field, token) not in used for token, position in run.pairs]
            if all(free):
                for token, position in run.pairs:
                    plan[position] = Mention(run.field, token, position, match_of(run, token, position))
                used.update((run.field, token) for token, _ in run.pairs)
            elif run.match != "date":
                for is_free, stretch in groupby(zip(free, run.pairs, strict=True), key=lambda entry: entry[0]):
                    if is_free:
                        push(_Run(run.field, tuple(pair for _, pair in stretch), run.match))
        return [plan[position] for position in sorted(plan)]

    def _stem(self, token: str) -> str:
        """A token's stem. A stop word or an abbreviation matches only itself: `англ.` isn't a form of `Англия`."""
        assert self._stemmer
        return f"{word}." if (word := fold(token)) in self._uninflected else _stem(self._stemmer, token)

    def _common_dates(self, fields: Sequence[Field], dates: Sequence[Date]) -> Iterator[_Run]:
        """Yield the dates that agree in every part that both state, which must be the month and at least one more."""
        for index, field in enumerate(fields if dates else ()):
            for in_table in self._date_finder.find(field.tokens):
                for date in dates:
                    parts = [part for part in "dmy" if part in in_table.values and part in date.values]
                    if len(parts) > 1 and all(in_table.values[part] == date.values[part] for part in parts):
                        # 04.08.1961 is one token, so it pairs with one part only: the last.
                        by_token = {in_table.tokens[part]: date.tokens[part] for part in parts}
                        by_position = {position: token for token, position in by_token.items()}
                        yield _Run(index, tuple((token, position) for position, token in by_position.items()), "date")


def _splits_word(run: _Run, field: Field) -> bool:
    """Whether the run starts or ends in the middle of a word of the field, as 日本 does in 日本画."""
    first, last = run.pairs[0][0], run.pairs[-1][0]
    edges = (field.tokens[max(first - 1, 0) : first + 1], field.tokens[last : last + 2])
    return any(len(edge) == 2 and all(word_fraction(token) < 1 for token in edge) for edge in edges)


@lru_cache(maxsize=1 << 16)
def _stem(algorithm: str, token: str) -> str:
    """Stem a token with a new Snowball stemmer: they are cheap to make, but can't be pickled or shared by threads."""
    stem = fold(Stemmer.Stemmer(algorithm, 0).stemWord(lower(token)))
    return stem if len(stem) >= _MIN_STEM_LENGTH else fold(token)


def _common_runs(
    fields: Sequence[Field], words: Sequence[str], normalise: Callable[[str], str], match: Match
) -> Iterator[_Run]:
    """Yield each maximal run common to a list item and the sentence, after `normalise`. Punctuation is skipped."""
    positions = [position for position, word in enumerate(words) if word]
    ranks: dict[str, list[int]] = defaultdict(list)
    for rank, position in enumerate(positions):
        if len(ranks[words[position]]) < _MAX_REPEATS:
            ranks[words[position]].append(rank)

    for index, field in enumerate(fields):
        runs: list[list[tuple[int, int]]] = []
        growing: dict[int, list[tuple[int, int]]] = {}
        for token, word in enumerate(map(normalise, field.tokens)):
            if growing and token in field.item_starts:
                growing = {}
            if not word:
                continue
            grown = {}
            for rank in ranks.get(word, ()):
                run = growing.get(rank - 1)
                if run is None:
                    runs.append(run := [])
                run.append((token, positions[rank]))
                grown[rank] = run
            growing = grown
        for run in runs:
            yield _Run(index, tuple(run), match)
