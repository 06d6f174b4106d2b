"""Cut a biography's sentence down to what its table supports, so that what is left is still a sentence.

A phrase is kept or cut whole, and takes along those that depend on it. Only the subject's name and the nouns that say
what the subject is lose single words. If nothing is left of either, it is taken from the table.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import dropwhile, groupby, pairwise, takewhile

from rapidfuzz.distance import LCSseq

from boxscribe.labels.roles import LIFE_ROLES
from boxscribe.schemas.rows import TITLE_KEY, Field
from boxscribe.schemas.tokenizer import fold, tokenize
from boxscribe.support.checker import Checker
from boxscribe.support.description import Description
from boxscribe.support.form import BRACKETS, QUOTES
from boxscribe.support.frames import Frames
from boxscribe.support.inference import key_test
from boxscribe.support.phrases import Phrase, closing_of, joined, plain_value, spread, supported, texts
from boxscribe.support.verdict import Checked, Token

_DASHES = frozenset([*"-–—−", "--"])
_MAX_DEPTH = 8
_VERB = "{verb}"


def trim(checker: Checker, fields: Sequence[Field], checked: Checked) -> list[Token]:
    """The tokens of the supported sentence. A text that is no biography, or has no verb, stays as it is."""
    can_trim = checked.is_biography and checker.pack.support.head
    return (_trimmer(checker).trim(checker.facts(fields), checked) if can_trim else None) or list(checked.tokens)


def with_place(checker: Checker, fields: Sequence[Field], tokens: Sequence[Token]) -> list[Token]:
    """Where a sentence ends with what its subject is, and names no place, add one: "a poet from Ayr"."""
    is_said = any(one.role in ("birth", "origin") and not (one.is_in_date or one.text[0].isdigit()) for one in tokens)
    is_one_clause = sum(token.text in checker.pack.labels.breaks for token in tokens) == 1
    if is_one_clause and not is_said and len(tokens) > 1 and tokens[-2].is_kind and tokens[-2].text.islower():
        for words, is_wanted in _trimmer(checker).places:
            if value := plain_value(checker.facts(fields), is_wanted):
                stop = [] if value[-1].text.endswith(".") else tokens[-1:]
                return [*tokens[:-1], *(Token(word, is_glue=True) for word in words), *value, *stop]
    return list(tokens)


@lru_cache(maxsize=16)
def _trimmer(checker: Checker) -> "Trimmer":
    return Trimmer(checker)


class Trimmer:
    def __init__(self, checker: Checker) -> None:
        self._section, self._role, self._frames = checker.pack.support, checker.role, Frames(checker)
        self._pack = checker.pack
        self._born = tokenize(next(iter(checker.pack.labels.cues.get("birth", ())), ""))
        self.places = [(words.split(), key_test(keys)) for words, keys in self._section.places.items()]
        self._fallbacks = [(words.split(), key_test(keys)) for words, keys in self._section.fallbacks.items()]

    def trim(self, fields: Sequence[Field], checked: Checked) -> list[Token] | None:
        tokens, verbs = [_recased(token, fields) for token in spread(checked.tokens)], self._frames.verbs
        stop = tokens.pop() if tokens[-1].text == "." else Token(".", is_glue=True)
        phrases = self._phrases(tokens, fields, 0)
        _mark_repeats(phrases)
        split = next((at for at, one in enumerate(phrases) if at and verbs.intersection(texts(one.glue))), None)
        if split is None:
            return None
        subject = self._subject(phrases[:split], fields)
        verb, *glue = dropwhile(lambda token: token.text not in verbs, phrases[split].glue)
        if verb.unsupported:  # The subject has died.
            past = (word for word, tense in self._section.tenses.items() if tense == "past")
            verb = replace(verb, text=next(past, verb.text))
        predicate = self._predicate([Phrase(glue, phrases[split].words), *phrases[split + 1 :]], fields, checked.kind)

        said, rest = joined(subject), [verb, *joined(predicate)] if predicate else self._fallback(verb, fields)
        if rest and not predicate:
            said = _without_field(said, rest[-1].field)
        if rest and any("," in texts(one.glue) and not one.words[0].text.isupper() for one in subject[1:]):
            said.append(Token(",", is_glue=True))
        said += rest
        return self._agree(said if said[-1].text.endswith(".") else [*said, stop])

    def _phrases(self, tokens: Sequence[Token], fields: Sequence[Field], depth: int) -> list[Phrase]:
        """Split tokens into phrases. What stands in brackets and quotation marks is trimmed on the way."""
        phrases, at = [Phrase()], 0
        while at < len(tokens):
            token, words = tokens[at], phrases[-1].words
            if depth < _MAX_DEPTH and (end := closing_of(tokens, at)) is not None:
                is_quoted, inner = token.text in QUOTES, tokens[at + 1 : end]
                inner = inner if is_quoted else self._bracket(inner, fields, depth + 1)
                aside = [replace(one, is_kind=False) for one in (token, *inner, tokens[end])]
                if words and any(one.role in LIFE_ROLES for one in inner):
                    phrases.append(Phrase([], aside))  # A lifespan outlasts the words before it.
                elif inner and not (words and any(one.unsupported for one in inner)):
                    words += aside
                at = end
            elif token.text in (*BRACKETS, *BRACKETS.values(), *QUOTES):
                words.append(replace(token, unsupported="word"))
            elif token.text == "." and words:
                words.append(replace(token, unsupported=words[-1].unsupported))
            elif not token.is_glue:
                words.append(token)
            elif words:
                phrases.append(Phrase([token]))
            else:
                phrases[-1].glue.append(token)
            at += 1
        return phrases

    def _bracket(self, tokens: Sequence[Token], fields: Sequence[Field], depth: int) -> list[Token]:
        kept: list[Token] = []
        for is_separator, part in groupby(tokens, key=lambda token: token.text == ";"):
            phrases = [] if is_separator else self._phrases(list(part), fields, depth)
            rest = joined(self._frames.prune(phrases, fields, Phrase()))
            if len(rest) < len(joined(phrases)) and not self._is_clear(rest):
                rest = self._birth(rest)
            if rest := list(dropwhile(lambda token: token.text in ",:", rest)):
                kept += [Token(";", is_glue=True), *rest] if kept else rest
        return kept

    def _is_clear(self, rest: Sequence[Token]) -> bool:
        """Whether the rest of a bracket still says what its dates are. Half of a lifespan doesn't."""
        if _DASHES.intersection(texts(rest)):
            return {"birth", "death"} <= {token.role for token in rest}
        return not self._frames.cues.isdisjoint(texts(rest))

    def _birth(self, rest: Sequence[Token]) -> list[Token]:
        """A date of birth that has lost the rest of its bracket, with the cue that makes it clear. Or nothing."""
        date = list(takewhile(lambda token: token.is_in_date or token.role == "birth", rest))
        is_birth = self._born and date and date[0].role == "birth" and any(token.text.isdecimal() for token in date)
        return [*(Token(text, is_glue=True) for text in self._born), *date] if is_birth else []

    def _subject(self, phrases: Sequence[Phrase], fields: Sequence[Field]) -> list[Phrase]:
        """What stands before the verb: a whole name, which is else the title, and what is safe of the rest."""
        length = 1 + len(list(takewhile(lambda one: one.is_supported and _is_in_name(one), phrases[1:])))
        name = [*phrases[0].glue, *supported(phrases[0].words), *joined(phrases[1:length])]
        if not self._is_whole_name(name, fields):
            number, title = next((number, one) for number, one in enumerate(fields) if one.key == TITLE_KEY)
            whole = [Token(text, field=number, token=at) for at, text in enumerate(title.tokens)]
            name = whole[:1] + list(takewhile(lambda token: token.text != "(", whole[1:])) or name
        return [Phrase([], name), *self._frames.prune(phrases[length:], fields, Phrase())]

    def _is_whole_name(self, name: Sequence[Token], fields: Sequence[Field]) -> bool:
        """Whether these words, but for a rank and a nickname, are in one field's order, and hold a whole name."""
        values = [one.tokens for one in fields if self._role(one.key) == "name"]
        own = dropwhile(lambda token: token.role not in ("name", None), name)
        said = list(filter(None, map(fold, _without_nickname(texts(own)))))
        is_ordered = any(LCSseq.similarity(said, list(map(fold, value))) == len(said) for value in values)
        firsts = (_without_nickname(list(takewhile(lambda text: text not in "(,", value))) for value in values)
        is_whole = any(words <= set(said) for first in firsts if (words := set(filter(None, map(fold, first)))))
        is_doubled = len(every := list(filter(None, map(fold, texts(name))))) > len(said) and not set(every) - set(said)
        return is_ordered and is_whole and name[0].text not in QUOTES and not is_doubled

    def _predicate(self, phrases: Sequence[Phrase], fields: Sequence[Field], kind: Sequence[str]) -> list[Phrase]:
        """What follows the verb."""
        items = [phrases[0], *takewhile(self._frames.is_item, phrases[1:])]
        if not self._frames.is_article(phrases[0].glue):
            kept, items = self._frames.prune(phrases, fields, Phrase()), []
            if kept[:1] == phrases[:1] and (not kind or any(phrase.has_kind for phrase in kept)):
                return kept
        description, rest = Description(items, fields, kind, self._pack), phrases[len(items) or 1 :]
        if not description.nouns:
            return []
        tail = self._frames.prune(rest, fields, description.last)
        description.keep_nationality(phrases if self._section.head == "first" else phrases[:1], tail)
        return [*description.nouns, *tail]

    def _fallback(self, verb: Token, fields: Sequence[Field]) -> list[Token]:
        """A predicate for a table that doesn't say what its subject is: "was born in Ayr"."""
        for words, is_wanted in self._fallbacks:
            if value := plain_value(fields, is_wanted):
                return [*(verb if word == _VERB else Token(word, is_glue=True) for word in words), *value]
        return []

    def _agree(self, tokens: list[Token]) -> list[Token]:
        """Fit each indefinite article to the word after it. One without a pattern fits where no other does."""
        articles = self._section.articles
        for at, (token, following) in enumerate(pairwise(tokens)):
            if token.is_glue and token.text in articles:
                fitting = [article for article, start in articles.items() if re.match(start, following.text)]
                if fitting and (token.text not in fitting or articles[fitting[0]]):
                    tokens[at] = replace(token, text=fitting[0])
        return tokens


def _is_in_name(phrase: Phrase) -> bool:
    """Whether a phrase goes on with the opening name: "of Fife", ", Jr."."""
    is_plain = len(phrase.glue) == 1 and phrase.words[0].is_in_subject
    return is_plain and all(token.role in ("name", None) for token in phrase.words)


def _without_nickname(name: Sequence[str]) -> list[str]:
    marks = [at for at, text in enumerate(name) if text in QUOTES or text in QUOTES.values() or text in "()"]
    return [*name[: marks[0]], *name[marks[-1] + 1 :]] if len(marks) > 1 else list(name)


def _without_field(tokens: Sequence[Token], field: int | None) -> list[Token]:
    """The tokens without those that mention a field, their glue, and a bracket that held nothing else."""
    if not (places := [at for at, token in enumerate(tokens) if token.field == field]):
        return list(tokens)
    before, after = list(tokens[: places[0]]), tokens[places[-1] + 1 :]
    while before[-1:] and before[-1].is_glue and before[-1].text not in (*BRACKETS, *BRACKETS.values()):
        before.pop()
    if before[-1:] and before[-1].text in BRACKETS:
        return [*before[:-1], *list(dropwhile(lambda token: token.text not in BRACKETS.values(), after))[1:]]
    return [*before, *after]


def _mark_repeats(phrases: Sequence[Phrase]) -> None:
    """Mark the phrases that only say again what was said: "Ada Quill, known as Quill"."""
    said: set[str] = set()
    for phrase in phrases:
        words = set(map(fold, texts(phrase.mentions)))
        is_address = texts(phrase.glue) == [","] or any(
            token.role in (*LIFE_ROLES, "start", "end", "period") for token in phrase.words
        )
        if words and words <= said and not is_address:
            phrase.words[0] = replace(phrase.words[0], unsupported="role")
        said |= words


def _recased(token: Token, fields: Sequence[Field]) -> Token:
    """Give a place or a title the capital that it has in its field."""
    if token.field is None or not token.text.islower():
        return token
    spelt = fields[token.field].tokens[token.token or 0]
    is_title = token.role == "office" and sum(map(str.istitle, fields[token.field].tokens)) > 1 and bool(token.token)
    is_name = is_title or (token.role in (*LIFE_ROLES, "origin", "home") and not token.is_in_date)
    return replace(token, text=spelt) if is_name and spelt.lower() == token.text else token
