"""Align a table with its sentence: find the runs that they share, judge each, and keep the best that don't overlap."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain

from boxscribe.labels.candidates import Candidate, Reading
from boxscribe.labels.context import ContextReader
from boxscribe.labels.field_roles import role_finder
from boxscribe.labels.roles import DESCRIPTIONS, LIFE_ROLES, NATIONALITIES, Fit, judge
from boxscribe.labels.runs import Pair, Run, shared_acronyms, shared_countries, shared_dates, shared_words
from boxscribe.labels.texts import Sentence, Value
from boxscribe.labels.words import Lexicon, Word
from boxscribe.languages.date_finder import DateFinder
from boxscribe.languages.label_section import Labels, Role
from boxscribe.schemas.rows import TITLE_KEY, Field, Match, Mention


class Aligner:
    def __init__(self, labels: Labels, lexicon: Lexicon, date_finder: DateFinder) -> None:
        self._lexicon, self._date_finder, self._reader = lexicon, date_finder, ContextReader(labels, lexicon)
        self._role = role_finder(labels)
        self._knows_births = not labels.fields.keys().isdisjoint(["birth", "life"])
        self._handles = lru_cache(maxsize=1 << 16)(self._handles_of)

    def align(self, fields: Sequence[Field], reading: Reading) -> list[Mention]:
        """The plan, in the sentence's order. Each word of the table and of the sentence is used once."""
        sentence = reading.sentence
        runs = [run for value in self._values(fields, sentence) for run in self._runs(value, reading)]
        return _mentions(_choose(runs, reading), sentence)

    def read(self, fields: Sequence[Field], sentence: Sentence, is_biography: bool) -> Reading:
        """Read the sentence's contexts, if it is a biography's.

        Where that isn't known, an article is one if its table or its sentence tells of a birth or a death.
        For another text, both must.
        """

        def words_of(*roles: Role) -> set[str]:
            tokens = chain.from_iterable(field.tokens for field in fields if self._role(field.key) in roles)
            return {word.text for token in tokens for word in self._lexicon.words(token)}

        names, life = words_of("name"), words_of(*LIFE_ROLES)
        if not self._knows_births:  # Contexts would leave the whole lifespan without a field to credit.
            return Reading(sentence, [], names, self._lexicon, self._reader)
        cued = {word for word in words_of("origin", "home", "education", "burial") if not word.isdecimal()}
        contexts = self._reader.read(sentence, names | life | cued)
        is_article = any(field.key == TITLE_KEY for field in fields)
        if life:
            is_biography |= is_article or any(context.role in LIFE_ROLES for context in contexts)
        else:
            cues = (self._reader.cue_at(sentence.tokens, at) for at in range(len(contexts)))
            is_biography |= is_article and any(cue in LIFE_ROLES for cue in cues)
        return Reading(sentence, contexts if is_biography else [], names, self._lexicon, self._reader)

    def _values(self, fields: Sequence[Field], sentence: Sentence) -> Iterator[Value]:
        """Yield the values that could be mentioned. Most fields share no content word with the sentence."""
        handles = {*chain.from_iterable(map(self._handles, sentence.tokens)), *sentence.names_by_initials}
        handles.update(number for date in sentence.dates for number in date.values.values())
        for number, field in enumerate(fields):
            role = self._role(field.key)
            may_be_renamed = role in NATIONALITIES or (role is None and sentence.acronyms)
            if may_be_renamed or not handles.isdisjoint(chain.from_iterable(map(self._handles, field.tokens))):
                yield Value(number, field, role, self._lexicon)

    def _handles_of(self, token: str) -> tuple[str | int, ...]:
        """All by which a token could match another: the roots of its content words, and its numbers."""
        roots = (root for word in self._lexicon.words(token) if word.is_content for root in word.roots)
        return (*roots, *(self._date_finder.numbers(token) if token[0].isdigit() else ()))

    def _runs(self, value: Value, reading: Reading) -> Iterator[Run]:
        sentence, contexts = reading.sentence, reading.contexts

        def may_be_related(word: Word) -> bool:
            # "American" is a form of the nationality "America", and not of the genre "Americana".
            is_description = word.is_specific and value.role in DESCRIPTIONS
            return is_description and (value.role in NATIONALITIES or not self._lexicon.is_nationality(word))

        for run in shared_words(value, sentence, may_be_related):
            is_long = contexts and len(run.pairs) > 1
            yield from run.split(lambda pair: contexts[sentence.token_of[pair.in_sentence]].role) if is_long else [run]
        yield from shared_acronyms(value, sentence)
        yield from shared_dates(value, sentence, self._date_finder)
        if value.role in NATIONALITIES:
            countries = shared_countries(value, sentence, self._lexicon)
            yield from (run for run in countries if value.role == "nationality" or len(run.pairs) == 1)


def _accepted(runs: Iterable[Run], reading: Reading) -> Iterator[tuple[Candidate, Fit]]:
    for run in runs:
        if _is_significant(run, reading.sentence):
            candidate = Candidate(run if run.value.role == "name" else run.trimmed(), reading)
            if (fit := judge(candidate)) is not Fit.WRONG:
                yield candidate, fit


def _is_significant(run: Run, sentence: Sentence) -> bool:
    """Whether a run is more than chance: a date, a content word, a month with its day, or a whole value."""
    if run.pairs[0].match == "date":
        return True
    tokens = {sentence.token_of[at] for _, at, _ in run.pairs if sentence.words[at].is_content}
    if not (anchors := tokens - sentence.small_numbers):
        return len(tokens) > 1 and any(len(tokens.intersection(date.small_numbers)) > 1 for date in sentence.dates)
    return len(run.pairs) == len(run.value.words) or sum(sentence.fractions.get(at, 1) for at in anchors) >= 1


def _choose(runs: Sequence[Run], reading: Reading) -> Iterator[Run]:
    """Take the best run, again and again. What is left of a run that overlaps a better one competes anew.

    The longest is best. Ties go to the better fit, to a whole value, to equal words, to the field that explains more
    of the sentence, and then to the earlier field and the earlier place.
    """
    words = reading.sentence.words
    accepted = list(_accepted(runs, reading))
    explained: dict[int, set[int]] = defaultdict(set)
    for candidate, _ in accepted:
        explained[candidate.value.field].update(at for _, at, _ in candidate.run.pairs if words[at].is_content)

    def ranked(candidate: Candidate, fit: Fit) -> tuple[tuple[int, ...], int, list[Pair]]:
        value, pairs = candidate.run
        length = len({at for _, at, _ in pairs if words[at].is_content})
        is_partial = candidate.is_partial and fit is not Fit.CUED
        inflected = sum(pair.match == "stem" for pair in pairs)
        quality = (-length, fit, is_partial, inflected, -len(pairs), -len(explained[value.field]), value.field)
        return (*quality, candidate.first, pairs[0].match != "exact"), value.field, pairs

    values = {candidate.value.field: candidate.value for candidate, _ in accepted}
    queue = sorted(ranked(*entry) for entry in accepted)
    said: set[int] = set()
    used: dict[int, set[int]] = defaultdict(set)
    while queue:
        _, field, pairs = heapq.heappop(queue)
        run = Run(values[field], pairs)
        spent = () if pairs[0].match == "acronym" else used[field]
        free = {pair for pair in pairs if pair.in_sentence not in said and pair.in_value not in spent}
        if len(free) == len(pairs):
            said.update(pair.in_sentence for pair in pairs)
            # A sentence may give both a name and its acronym.
            used[field].update(pair.in_value for pair in pairs if pair.match != "acronym")
            yield run
        elif free and run.is_divisible:
            for entry in _accepted((rest for rest in run.split(free.__contains__) if rest.pairs[0] in free), reading):
                heapq.heappush(queue, ranked(*entry))


def _mentions(runs: Iterable[Run], sentence: Sentence) -> list[Mention]:
    """One step for each table token and sentence token that have words in common."""
    steps: dict[tuple[Value, int, int], list[Pair]] = defaultdict(list)
    chosen = [(pair, value) for value, pairs in runs for pair in pairs]
    for pair, value in sorted(chosen, key=lambda entry: (entry[0].in_sentence, entry[0].in_value)):
        steps[value, value.token_of[pair.in_value], sentence.token_of[pair.in_sentence]].append(pair)
    return [
        Mention(value.field, token, position, _match(pairs, value.words_of(token), sentence.words_of(position)))
        for (value, token, position), pairs in steps.items()
    ]


def _match(pairs: Sequence[Pair], in_value: range, in_sentence: range) -> Match:
    """How two tokens match, given the pairs of their words."""
    matches = {pair.match for pair in pairs}
    if renamed := matches & {"acronym", "demonym"}:
        return min(renamed)
    if [pair.in_value for pair in pairs] != list(in_value) or len(pairs) != len(in_sentence):
        return "part"
    return "stem" if "stem" in matches else pairs[0].match
