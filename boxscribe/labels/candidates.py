"""A candidate mention: a run, with the evidence by which it is judged."""

from collections.abc import Sequence, Set
from dataclasses import dataclass

from boxscribe.labels.context import Context, ContextReader
from boxscribe.labels.runs import Run
from boxscribe.labels.texts import Sentence
from boxscribe.labels.words import Lexicon, Word
from boxscribe.languages.label_section import Role

_NEAR = 6
"""A word of the value counts as said if it stands this near to the run in the sentence."""
_NEAR_IF_SWAPPED = 3
_MAX_LOOKED_AT = 12
"""How many words of the value are looked at on each side of a run."""


@dataclass(frozen=True)
class Reading:
    """A sentence, and what is known of it.

    Attributes:
        contexts: The context of each token, or nothing if the row is no biography.
        names: The words of the subject's names.
    """

    sentence: Sentence
    contexts: Sequence[Context]
    names: Set[str]
    lexicon: Lexicon
    reader: ContextReader


class Candidate:
    """A run in its sentence.

    Attributes:
        first, last: The run's first and last word in the sentence.
        specific: Its words in the sentence, but for stop words and generic words.
        left_out: The specific words of the value's phrase that the sentence doesn't say, in the run or near it.
    """

    def __init__(self, run: Run, reading: Reading) -> None:
        self.run, self.value, self.role, self._reading = run, run.value, run.value.role, reading
        self.sentence = reading.sentence
        self.first, self.last = run.pairs[0].in_sentence, run.pairs[-1].in_sentence
        self._in_value = min(run.pairs).in_value, max(run.pairs).in_value
        said = dict.fromkeys(pair.in_sentence for pair in run.pairs)
        self.specific = [word for at in said if (word := self.sentence.words[at]).is_specific]
        self.context = reading.contexts[self.sentence.token_of[self.first]] if reading.contexts else None
        rest = self._rest_of(self.value.phrase_of)
        self.left_out = [index for index in rest if not self._is_near(index) and not self._is_ordinal(index)]
        self.is_partial = bool(self.left_out)

    @property
    def is_date(self) -> bool:
        return self.run.pairs[0].match == "date"

    @property
    def is_full_date(self) -> bool:
        return self.is_date and len(self.run.pairs) == 3

    @property
    def is_day_or_month(self) -> bool:
        return self.is_date and len(self.value.tokens[0]) < 3 and len(self.value.tokens) == 1

    @property
    def is_number(self) -> bool:
        """Whether the run is a date, or only numbers."""
        return self.is_date or (bool(self.specific) and all(word.is_number for word in self.specific))

    @property
    def is_fragment(self) -> bool:
        """Whether the run is one word that means little alone: a date's month, or the numeral of "Formula 1"."""
        word, before = self.sentence.words[self.first], self.before(1)
        if self.first != self.last:
            return False
        if self.sentence.token_of[self.first] in self.sentence.date_spans:
            return not word.is_number
        is_numeral = (word.text.isdecimal() and len(word.text) < 3) or (word.is_capitalised and len(word.text) == 1)
        return is_numeral and before is not None and before.is_capitalised and before.is_specific

    @property
    def is_inflected(self) -> bool:
        """Whether no word of the run is spelt as in the table."""
        return all(pair.match == "stem" for pair in self.run.pairs)

    @property
    def is_capitalised(self) -> bool:
        return self.sentence.words[self.first].is_capitalised

    @property
    def is_lower_case(self) -> bool:
        """Whether the run is only common words. In a text without capitals, no word is known to be one."""
        return self.sentence.has_capitals and not any(word.is_capitalised for word in self.specific)

    @property
    def cuts_value(self) -> bool:
        """Whether the run is only a part of a name in the value."""
        return self.is_partial and self.value.cuts_name(*self._in_value)

    @property
    def cuts_sentence(self) -> bool:
        """Whether the run is only a part of a name in the sentence."""
        return self.sentence.cuts_name(self.first, self.last)

    @property
    def is_other_name(self) -> bool:
        """Whether the run is all that two different names have in common."""
        return self.cuts_value and self.cuts_sentence

    @property
    def is_whole_phrase(self) -> bool:
        """Whether the run itself holds every specific word of the value's phrase."""
        return not self._rest_of(self.value.phrase_of)

    @property
    def is_whole_item(self) -> bool:
        """Whether the sentence says every specific word of the list item, in the run or near it."""
        return all(map(self._is_near, self._rest_of(self.value.item_of)))

    @property
    def is_item_named(self) -> bool:
        """Whether the sentence says the list item that these numbers belong to, or the item is only numbers."""
        words = [word for index in self._rest_of(self.value.item_of) if not (word := self.value.words[index]).is_number]
        return not words or any(word.text in self.sentence.occurrences for word in words)

    @property
    def has_head(self) -> bool:
        """Whether the sentence says the phrase up to its first stop word, but for numbers: "Prime Minister" of X."""
        return all(self.value.words[index].is_number or self._follows_stop_word(index) for index in self.left_out)

    @property
    def opens_value(self) -> bool:
        return self._in_value[0] == 0

    @property
    def is_value_begun(self) -> bool:
        """Whether the sentence has the value's first word, here or elsewhere."""
        return not self.value.words[0].stems.isdisjoint(self.sentence.occurrences)

    @property
    def is_in_head(self) -> bool:
        """Whether the run starts before the first stop word of the value's phrase."""
        return not self._follows_stop_word(self._in_value[0])

    @property
    def is_bracketed(self) -> bool:
        return self.value.is_in_brackets(self._in_value[0])

    @property
    def is_aside(self) -> bool:
        """Whether the run is a remark in brackets on a list item that the sentence doesn't say: "Al Fox (father)"."""
        return self.is_bracketed and not self.is_item_named

    @property
    def is_own_name(self) -> bool:
        """Whether the run's words are all in the subject's names."""
        return all(word.text in self._reading.names for word in self.specific)

    @property
    def is_country(self) -> bool:
        """Whether the sentence has a country's very name here."""
        words = self.sentence.words[self.first : self.last + 1]
        return tuple(word.text for word in words) in self._reading.lexicon.countries

    @property
    def is_nationality(self) -> bool:
        """Whether the run is a country or its adjective, and nothing more."""
        return self.is_country or (len(self.specific) == 1 and self._reading.lexicon.is_nationality(self.specific[0]))

    @property
    def lacks_only_nationality(self) -> bool:
        return all(self._reading.lexicon.is_nationality(self.value.words[index]) for index in self.left_out)

    @property
    def follows_nationality(self) -> bool:
        """Whether the run is the second adjective of a pair: "a Dutch and [German] poet"."""
        link, other = self.before(1), self.before(2)
        is_pair = link and other and not link.is_content and self._reading.lexicon.is_nationality(other)
        return bool(is_pair) and not self.is_country

    @property
    def is_among_nationalities(self) -> bool:
        """Whether the value starts with the run, or with another nationality."""
        return self._reading.lexicon.is_nationality(self.value.words[0]) or self.opens_value

    @property
    def is_label(self) -> bool:
        """Whether the run names the language of what follows: "Greek:", "en italien Mario"."""
        after = self.sentence.token_of[self.last] + 1
        if ":" in self.sentence.tokens[after : after + 1]:
            return self.is_nationality or (self.role != "name" and len(self.specific) == 1 and self.is_partial)
        before, following = self.before(1), self.following
        is_between = before and following and not before.is_content and following.is_capitalised
        is_in_subject = self.context and self.context.clause == 0
        return bool(is_between and is_in_subject) and not self.is_capitalised and self.is_nationality

    @property
    def following(self) -> Word | None:
        return self.sentence.beside(self.last, 1)

    def before(self, distance: int) -> Word | None:
        return self.sentence.beside(self.first, -distance)

    @property
    def bound(self) -> Role | None:
        """Whether the sentence gives this number as the "start" or the "end" of a period."""
        return self._reading.reader.bound(self.sentence, self.sentence.token_of[self.first])

    @property
    def opens_description(self) -> bool:
        """Whether the run is in the noun phrase that follows the first break, before any preposition."""
        contexts, token_of = self._reading.contexts, self.sentence.token_of
        earlier = [at for at in range(max(self.first - 8, 0), self.first) if contexts[token_of[at]].clause == 1]
        is_content = [self.sentence.words[at].is_content for at in earlier[1:]]
        return contexts[token_of[self.first]].clause == 1 and is_content == sorted(is_content)

    @property
    def describes_relative(self) -> bool:
        """Whether the run comes right after a cue of the family: "the son of [King] Carol"."""
        at = self.sentence.token_of[self.first] - 2
        is_cued = at >= 0 and self._reading.reader.cue_at(self.sentence.tokens, at) == "family"
        return is_cued and (before := self.before(1)) is not None and not before.is_content

    def _is_ordinal(self, index: int) -> bool:
        """Whether this word of the value numbers what follows, as in "9th Mayor"."""
        word = self.value.words[index]
        return word.is_number and word.text[-1].isalpha() and not self.value.beside(index, -1)

    def _follows_stop_word(self, index: int) -> bool:
        before = (self.value.beside(index, -offset) for offset in range(1, _MAX_LOOKED_AT))
        return any(word and not word.is_content for word in before)

    def _rest_of(self, group_of: Sequence[int]) -> list[int]:
        """The specific words of the value that share the run's phrase or item, and aren't in the run."""
        first, last = self._in_value
        before = range(max(first - _MAX_LOOKED_AT, 0), first)
        after = range(last + 1, min(last + 1 + _MAX_LOOKED_AT, len(group_of)))
        sides = ((before, group_of[first]), (after, group_of[last]))
        return [
            at for side, group in sides for at in side if group_of[at] == group and self.value.words[at].is_specific
        ]

    def _is_near(self, index: int) -> bool:
        before, after = (_NEAR, _NEAR_IF_SWAPPED) if index < self._in_value[0] else (_NEAR_IF_SWAPPED, _NEAR)
        return any(
            self.first - before <= at <= self.last + after
            for stem in self.value.words[index].stems
            for at in self.sentence.occurrences.get(stem, ())
        )
