"""Content-selection and content-plan labels: which table tokens the sentence says, and in which order."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

import Stemmer

from boxscribe.pipelines.extract.results import UnlabelledRow
from boxscribe.pipelines.languages.date_finder import Date, DateFinder
from boxscribe.pipelines.languages.pack import Pack
from boxscribe.schemas.rows import Field, Match, Mention, Row
from boxscribe.schemas.tokenizer import fold, tokenize
from boxscribe.schemas.writing_systems import lower, share_of_word

LABELLER_VERSION = 2

_MOST_REPEATS = 32
"""Later uses of one word in a text are never aligned, which keeps the work linear in the table's size."""
_SHORTEST_STEM = 3


@dataclass(frozen=True)
class _Run:
    """Words that follow each other in one field and in the sentence, or one date, as (token, position) pairs."""

    field: int
    pairs: tuple[tuple[int, int], ...]
    match: Match
    """In a run by `stem`, some words may still be equal."""


@dataclass(frozen=True)
class _Sentence:
    """A sentence's folded words, and what each position counts for."""

    words: Sequence[str]
    dates: Sequence[Date]
    content: Set[int]
    anchors: Set[int]
    """Any small number equals some day of the month: alone, that is chance. These are the other content words."""
    shares: Mapping[int, float]
    """The positions that hold only a piece of a word."""

    @classmethod
    def of(cls, tokens: Sequence[str], stop_words: Set[str], calendar: DateFinder) -> "_Sentence":
        words, dates = [fold(token) for token in tokens], list(calendar.find(tokens))
        content = {position for position, word in enumerate(words) if word and word not in stop_words}
        anchors = content - {position for date in dates for position in date.small_numbers}
        shares = {position: share for position, word in enumerate(words) if (share := share_of_word(word)) < 1}
        return cls(words, dates, content, anchors, shares)

    def is_told_by(self, run: _Run, field: Field) -> bool:
        """Whether a run is more than chance: it has a content word, a month with its day, or a whole value."""
        if any(position in self.anchors and position not in self.shares for _, position in run.pairs):
            return True
        held = {position for _, position in run.pairs}
        if held.isdisjoint(self.anchors):
            return any(len(held.intersection(date.small_numbers)) > 1 for date in self.dates)
        return len(held) == len(field.tokens) or sum(self.shares.get(position, 0) for position in held) >= 1


class Labeller:
    def __init__(self, pack: Pack) -> None:
        self._stop_words = pack.stop_words
        self._calendar = DateFinder(pack)
        self._stemmer = pack.stemmer
        self._uninflected = pack.stop_words | set(map(fold, pack.abbreviations))

    def label(
        self, example: UnlabelledRow, tokens: Sequence[str] | None = None, plan: Sequence[Mention] | None = None
    ) -> Row:
        """`tokens` and `plan` are for a source that gives its own. The coverage always comes from our alignment."""
        tokens = tokenize(example.sentence) if tokens is None else tokens
        aligned = self.align(example.fields, tokens)
        plan = aligned if plan is None else plan
        selection = [[False] * len(field.tokens) for field in example.fields]
        for mention in plan:
            selection[mention.field][mention.token] = True
        coverage = self._coverage(tokens, aligned)
        return Row(**vars(example), sentence_tokens=tokens, selection=selection, plan=plan, coverage=coverage)

    def agrees(self, table_token: str, sentence_token: str, match: Match) -> bool:
        """Whether two tokens match in the way that a plan states."""
        if match == "date":
            return bool(self._calendar.numbers(table_token) & self._calendar.numbers(sentence_token))
        if match == "stem" and self._stemmer:
            return self._stem(table_token) == self._stem(sentence_token) != ""
        return match == "given" or fold(table_token) == fold(sentence_token) != ""

    def align(self, fields: Sequence[Field], sentence: Sequence[str]) -> list[Mention]:
        """Pair table tokens with sentence tokens one to one, the longest runs first.

        Ties go to equal and whole words, to the field that explains more of the sentence, and then to
        the earlier field.
        """
        said = _Sentence.of(sentence, self._stop_words, self._calendar)
        runs = [*_common_runs(fields, said.words, fold, "exact"), *self._common_dates(fields, said.dates)]
        if self._stemmer:
            runs += _common_runs(fields, [self._stem(token) for token in sentence], self._stem, "stem")

        def match_of(run: _Run, token: int, position: int) -> Match:
            is_equal = run.match == "stem" and fold(fields[run.field].tokens[token]) == said.words[position]
            return "exact" if is_equal else run.match

        explained: dict[int, set[int]] = defaultdict(set)
        for run in runs:
            if not said.shares or said.is_told_by(run, fields[run.field]):
                explained[run.field].update(position for _, position in run.pairs if position in said.content)

        queue: list[tuple[tuple[object, ...], _Run]] = []

        def offer(run: _Run) -> None:
            if said.is_told_by(run, fields[run.field]):
                first = min((position, token) for token, position in run.pairs)
                inflected = run.match == "stem" and sum(match_of(run, *pair) == "stem" for pair in run.pairs)
                cuts_a_word = bool(said.shares) and _cuts_a_word(run, fields[run.field])
                merit = (-len(run.pairs), inflected, cuts_a_word, -len(explained[run.field]))
                rank = (*merit, run.field, first, run.match != "exact", run.pairs)
                if rank not in offered:
                    offered.add(rank)
                    heapq.heappush(queue, (rank, run))

        offered: set[tuple[object, ...]] = set()
        for run in runs:
            offer(run)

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
                        offer(_Run(run.field, tuple(pair for _, pair in stretch), run.match))
        return [plan[position] for position in sorted(plan)]

    def _stem(self, token: str) -> str:
        """A stop word or an abbreviation equals only itself, and no other word's stem: `англ.` isn't `Англия`."""
        assert self._stemmer
        return f"{word}." if (word := fold(token)) in self._uninflected else _stem(self._stemmer, token)

    def _common_dates(self, fields: Sequence[Field], said: Sequence[Date]) -> Iterator[_Run]:
        """Dates that agree in every part which both state, the month and one more at least."""
        for index, field in enumerate(fields if said else ()):
            for known in self._calendar.find(field.tokens):
                for date in said:
                    parts = [part for part in "dmy" if part in known.values and part in date.values]
                    if len(parts) > 1 and all(known.values[part] == date.values[part] for part in parts):
                        # 04.08.1961 is one token, so it pairs with one part only: the last.
                        by_token = {known.tokens[part]: date.tokens[part] for part in parts}
                        by_position = {position: token for token, position in by_token.items()}
                        yield _Run(index, tuple((token, position) for position, token in by_position.items()), "date")

    def _coverage(self, sentence: Sequence[str], plan: Sequence[Mention]) -> float:
        content = {i for i, token in enumerate(sentence) if (word := fold(token)) and word not in self._stop_words}
        return sum(mention.position in content for mention in plan) / len(content) if content else 0.0


def _cuts_a_word(run: _Run, field: Field) -> bool:
    """Whether its first or last token is a piece of a word that goes on in the table, as 日本 does in 日本画."""
    first, last = run.pairs[0][0], run.pairs[-1][0]
    edges = (field.tokens[max(first - 1, 0) : first + 1], field.tokens[last : last + 2])
    return any(len(edge) == 2 and all(share_of_word(token) < 1 for token in edge) for edge in edges)


@lru_cache(maxsize=1 << 16)
def _stem(algorithm: str, token: str) -> str:
    """A Snowball stemmer can be neither pickled nor shared by threads, but takes no time to make."""
    stem = fold(Stemmer.Stemmer(algorithm, 0).stemWord(lower(token)))
    return stem if len(stem) >= _SHORTEST_STEM else fold(token)


def _common_runs(
    fields: Sequence[Field], words: Sequence[str], form: Callable[[str], str], match: Match
) -> Iterator[_Run]:
    """Every longest stretch that a list item, in this form, shares with the sentence. Punctuation is passed over."""
    positions = [position for position, word in enumerate(words) if word]
    ranks: dict[str, list[int]] = defaultdict(list)
    for rank, position in enumerate(positions):
        if len(ranks[words[position]]) < _MOST_REPEATS:
            ranks[words[position]].append(rank)

    for index, field in enumerate(fields):
        runs: list[list[tuple[int, int]]] = []
        growing: dict[int, list[tuple[int, int]]] = {}
        for token, word in enumerate(map(form, field.tokens)):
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
