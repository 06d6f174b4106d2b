"""Read what a biography's first sentence is speaking of at each token.

The sentence opens with the name. A bracket after the name holds the birth, and after a dash the death. Elsewhere one
of the pack's cues sets the role, until the clause ends.
"""

from collections import defaultdict
from collections.abc import Sequence, Set
from itertools import takewhile
from typing import NamedTuple

from boxscribe.labels.texts import Sentence
from boxscribe.labels.words import Lexicon
from boxscribe.languages.label_section import Labels, Role
from boxscribe.schemas.tokenizer import tokenize

_OPENING, _CLOSING = frozenset([*"([（", "-lrb-"]), frozenset([*")]）", "-rrb-"])
_DASHES = frozenset([*"-–—−－", "--"])
_BOUNDS: tuple[Role, ...] = ("start", "end")
_PLACE_ROLES = ("birth", "origin", "home")
_LASTING = ("name", "birth", "death")
"""The roles that go on after a common word, as in "died in a crash near Ayr"."""


class Context(NamedTuple):
    """What the sentence is speaking of."""

    role: Role | None = None
    is_certain: bool = False
    """Whether it can speak of nothing else here, as no common word has come since the cue."""
    clause: int = 0
    """How many of the pack's breaks came before."""


class ContextReader:
    def __init__(self, labels: Labels, lexicon: Lexicon) -> None:
        self._lexicon, self._breaks = lexicon, frozenset(labels.breaks)
        self._generic_words = frozenset(labels.generic_words)
        cues = [
            (tokenize(phrase), role) for role, phrases in labels.cues.items() for phrase in phrases if phrase.strip()
        ]
        self._cues: dict[str, list[tuple[list[str], Role]]] = defaultdict(list)
        """Each cue, by its last token, the longest first."""
        for tokens, role in sorted(cues, key=lambda cue: -len(cue[0])):
            self._cues[tokens[-1]].append((tokens, role))

    def cue_at(self, tokens: Sequence[str], at: int, *, of_bound: bool = False) -> Role | None:
        """The role of the cue that ends at this token. The cues of a period's start and end are looked up apart."""
        is_first = at == 0 or tokens[at - 1] == "."
        last = tokens[at].lower() if is_first and tokens[at] not in self._cues and len(tokens[at]) > 1 else tokens[at]
        for (*before, _), role in self._cues.get(last, ()):
            if (role in _BOUNDS) == of_bound and list(tokens[max(at - len(before), 0) : at]) == before:
                return role
        return None

    def bound(self, sentence: Sentence, at: int) -> Role | None:
        """Whether the number or date at this token starts a period, ends one, or neither."""
        first, last = sentence.date_spans.get(at, (at, at))
        if _DASHES.intersection(sentence.tokens[last + 1 : last + 2]):
            return "start"
        if first and sentence.tokens[first - 1] in _DASHES:
            return "end"
        return self.cue_at(sentence.tokens, first - 1, of_bound=True) if first else None

    def read(self, sentence: Sentence, known: Set[str]) -> list[Context]:
        """The context of each token. `known` has the table's names, places and years of birth and death."""
        tokens, lifespan = sentence.tokens, _bracket_of_lifespan(sentence.tokens, known)
        contexts: list[Context] = []
        outside: list[tuple[Context, Context]] = []
        now = opening = Context("name", True)
        has_number = False

        def is_number(at: int) -> bool:
            return at in sentence.date_spans or (at < len(tokens) and tokens[at][0].isdigit())

        def is_common(at: int) -> bool:
            words = self._lexicon.words(tokens[at]) if at < len(tokens) and at not in sentence.date_spans else ()
            is_plain = all(not word.is_capitalised and not word.is_number and word.text not in known for word in words)
            return is_plain and any(word.is_specific for word in words) and not self.cue_at(tokens, at)

        for at, token in enumerate(tokens):
            role, clause = now.role, now.clause
            if token in _OPENING:
                outside.append((now, opening))
                now = opening = Context("birth", True, clause) if role == "name" or at == lifespan else now
            elif token in _CLOSING and outside:
                now, opening = outside.pop()
            elif cued := self.cue_at(tokens, at):
                # A birth has its names, and goes on after them: "born under the name of Una Marl in Ayr".
                if (role, cued) != ("birth", "name"):
                    now, has_number = Context(cued, True, clause), False
            elif token in _DASHES and role == "birth" and has_number and (outside or is_number(at + 1)):
                now = now if at in sentence.date_spans else Context("death", True, clause)
            elif token in self._breaks and not (outside and token in _DASHES):
                now = Context(None, False, clause + 1)
            elif token == ";":
                now, has_number = opening if outside else Context(None, False, clause), False
            elif token == "," and not outside and is_common(at + 1):
                now = Context(None, False, clause)
            elif role and not outside and tokens[at - 1] == "," and token in self._generic_words:
                now = Context(role, False, clause)  # ", a town in" goes on with a birth, and ", member of" doesn't.
            elif is_number(at):
                has_number = True
                if role == "name" and (outside or (token in known and (len(token) > 2 or at in sentence.date_spans))):
                    now = Context("birth", True, clause)
            elif role and not (outside and opening.role == "birth") and is_common(at):
                # A title may come between a cue and its name: "fille du roi Carol".
                is_title = role == "family" and now.is_certain
                now = Context(role if role in _LASTING or is_title else None, False, clause)
            contexts.append(now)
            if "-" in token[1:-1] and (cued := self.cue_at([token.rpartition("-")[2]], 0)) in _PLACE_ROLES:
                # "New York-based" and "Paris-born" have their cue after the place.
                start = at - sum(1 for _ in takewhile(str.istitle, reversed(tokens[max(at - 2, 0) : at])))
                contexts[start:] = [Context(cued, True, clause)] * (at + 1 - start)
        return contexts


def _bracket_of_lifespan(tokens: Sequence[str], known: Set[str]) -> int | None:
    """The bracket around the first year of birth or death that the sentence has, if there is one."""
    bracket = None
    for at, token in enumerate(tokens):
        bracket = at if token in _OPENING else None if token in _CLOSING else bracket
        if token.isdecimal() and len(token) > 2 and token in known:
            return bracket
    return None
