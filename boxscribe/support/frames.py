"""Decide which of a sentence's phrases are safe to keep.

That the table has a phrase's words doesn't make it true: a club and a war both follow "served in" grammatically. So a
phrase is kept only if the pack knows that its field may follow its glue, and it says a whole part of the field's value.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile

from boxscribe.labels.roles import LIFE_ROLES, NATIONALITIES
from boxscribe.languages.label_section import Role
from boxscribe.schemas.rows import Field
from boxscribe.schemas.tokenizer import fold, tokenize
from boxscribe.support.checker import Checker
from boxscribe.support.form import BRACKETS
from boxscribe.support.inference import key_test
from boxscribe.support.phrases import Phrase, texts
from boxscribe.support.verdict import Token

STANDING_ROLES: tuple[Role, ...] = (*LIFE_ROLES, "origin", "name")
"""A mention of one of these is about the subject, whatever was cut before it."""
_CUED_ROLES = (*LIFE_ROLES, *NATIONALITIES, "origin", "home")
"""The aligner credits these only after their cues."""
_TERM_ROLES = ("start", "end", "period")

Frame = Callable[[str], bool]
"""A test of whether a field, by its key, may follow some glue."""


class Frames:
    def __init__(self, checker: Checker) -> None:
        section, labels = checker.pack.support, checker.pack.labels
        self._section, self._belongs_to_term = section, checker.reasoner.belongs_to_term
        self.verbs = frozenset(labels.breaks)
        self.cues = {tokenize(cue)[-1] for role in STANDING_ROLES for cue in labels.cues.get(role, ()) if cue.strip()}
        self._life_cues = {cue for role in LIFE_ROLES for cue in labels.cues.get(role, ())}
        self._origin_cues = set(labels.cues.get("origin", ()))
        self._list_marks = {",", "/", "&", *section.conjunctions}
        self._frames = {
            word: key_test(keys) for words, keys in section.frames.items() for word in map(str.strip, words.split("|"))
        }

    def is_item(self, phrase: Phrase) -> bool:
        """Whether the phrase goes on with a list: ", poet", "and a poet"."""
        marks = list(takewhile(self._list_marks.__contains__, texts(phrase.glue)))
        return bool(marks) and self.is_article(phrase.glue[len(marks) :])

    def is_article(self, glue: Sequence[Token]) -> bool:
        """Whether the glue is an article, or nothing."""
        articles = (*self._section.articles, *self._section.definite_articles)
        return len(glue) <= 1 and all(token.text in articles for token in glue)

    def prune(self, phrases: Iterable[Phrase], fields: Sequence[Field], last: Phrase | None) -> list[Phrase]:
        """Keep the safe phrases, but for those that depend on one that was cut. `last` is the kept one before them."""
        kept: list[Phrase] = []
        frame, lost_cue = None, list[Token]()
        for phrase in phrases:
            is_of_life = any(token.role in LIFE_ROLES for token in phrase.words[:1])
            if lost_cue and is_of_life and self.cues.isdisjoint(texts(phrase.glue)):
                # "né à Nîmes le 4 mai" keeps its cue where it loses the place.
                phrase = Phrase([*lost_cue, *(token for token in phrase.glue if token.text != ",")], phrase.words)
            frame = frame if self.is_item(phrase) else self._frame(phrase.glue)
            is_attached = phrase.is_supported and (last is not None or self._stands_alone(phrase))
            last = phrase if is_attached and self._is_safe(phrase, fields, last or Phrase(), frame) else None
            lost_cue = [] if last else self._up_to_cue(phrase.glue) or lost_cue
            kept += [last] if last else []
        return self._without_open_lists(kept)

    def _frame(self, glue: Sequence[Token]) -> Frame | None:
        """The frame of the last word that has one, or of that word and the one before it."""
        words = texts(glue)
        names = (" ".join(words[start : end + 1]) for end in reversed(range(len(words))) for start in (end - 1, end))
        return next((self._frames[name] for name in names if name in self._frames), None)

    def _without_open_lists(self, phrases: Sequence[Phrase]) -> list[Phrase]:
        """Cut the items after a list's last conjunction: "for Ayr, Fife" is no finished list. An address is none."""
        kept: list[Phrase] = []
        for phrase in reversed(phrases):
            is_listed = texts(phrase.glue)[:1] == [","] and self.is_item(phrase) and not phrase.has_kind
            is_last = {*texts(phrase.glue)}.isdisjoint(self._section.conjunctions) and not any(
                map(self.is_item, kept[-1:])
            )
            if not (is_listed and is_last and phrase.words[0].role not in (*_CUED_ROLES, "name")):
                kept.append(phrase)
        return kept[::-1]

    def _up_to_cue(self, glue: Sequence[Token]) -> list[Token]:
        """The glue up to its cue of a birth or a death, or nothing."""
        return list(glue[: max((at + 1 for at, token in enumerate(glue) if token.text in self._life_cues), default=0)])

    def _stands_alone(self, phrase: Phrase) -> bool:
        glue, word = set(texts(phrase.glue)), phrase.words[0]
        if not glue and word.text in BRACKETS:
            return any(token.role in LIFE_ROLES and token.text[0].isdigit() for token in phrase.words)
        if word.role in STANDING_ROLES:
            is_date = word.role != "name" and (word.text[0].isdigit() or word.is_in_date)
            return bool(glue & self.cues) or (is_date and not any(map(fold, glue)))
        return bool(glue & self.verbs) or (self._goes_on_describing(phrase) and glue != {","})

    def _goes_on_describing(self, phrase: Phrase) -> bool:
        """Where a noun comes before what qualifies it, a list of nouns goes on after "de cinéma"."""
        is_definite = any(token.text in self._section.definite_articles for token in phrase.glue)
        return self._section.head == "first" and self.is_item(phrase) and phrase.has_kind and not is_definite

    def _is_safe(self, phrase: Phrase, fields: Sequence[Field], last: Phrase, frame: Frame | None) -> bool:
        mentions = [token for token in phrase.mentions if token.role not in NATIONALITIES]
        before = [token for token in last.mentions if token.role not in NATIONALITIES][-1:]
        if phrase.glue[:1] and phrase.glue[0].text in self._section.tenses:
            return False  # A second main verb.
        if phrase.words[0].text in BRACKETS or self._goes_on_describing(phrase):
            return True
        if not mentions:
            return not self.is_item(phrase)
        if all(token.role in _CUED_ROLES for token in mentions):
            is_same = bool(before) and before[0].role == mentions[0].role
            is_origin = not self._origin_cues.isdisjoint(texts(phrase.glue)) and not mentions[0].text[0].isdigit()
            if is_origin and not (self.is_item(last) or self.is_article(last.glue)):
                return False  # "who played for Ayr from Fife"
            return is_same or not self.is_item(phrase) or mentions[0].text[0].isdigit() or mentions[0].is_in_date
        if all(token.role in _TERM_ROLES for token in mentions):
            return bool(before) and self._is_term(phrase, before[0], fields, frame)
        keys = {fields[token.field or 0].key for token in mentions}
        is_one_thing = len(keys) == 1 or all(map(self._belongs_to_term, keys)) or mentions[0].role == "name"
        is_framed = all(map(frame, keys)) if frame else mentions[0].role == "name"
        goes_on = bool(before) and before[0].field == mentions[0].field and self._section.head == "first"
        return is_one_thing and (is_framed or goes_on) and (goes_on or is_whole(mentions, fields))

    def _is_term(self, phrase: Phrase, before: Token, fields: Sequence[Field], frame: Frame | None) -> bool:
        """Whether these are the dates of the office before them, or the end of the period that has just begun."""
        first = phrase.mentions[0]
        if before.role in _TERM_ROLES:
            is_next = before.field == first.field and (before.token or 0) < (first.token or 0)
            return (is_next or (before.role, first.role) == ("start", "end")) and not self.is_item(phrase)
        key = fields[first.field or 0].key
        is_of_office = self._belongs_to_term(fields[before.field or 0].key) and not self.is_item(phrase)
        return is_of_office and first.role != "end" and frame is not None and frame(key)


def is_whole(mentions: Sequence[Token], fields: Sequence[Field]) -> bool:
    """Whether mentions reach from one punctuation mark of their value to another. An ordinal may be left out."""
    first, last = mentions[0], mentions[-1]
    before = fields[first.field or 0].tokens[: first.token][-1:]
    after = fields[last.field or 0].tokens[(last.token or 0) + 1 :][:1]
    return not any(fold(text) and not text[0].isdigit() and not text.islower() for text in before) and not any(
        map(fold, after)
    )
