"""Trim the list of nouns that says what the subject is: "an Irish poet, editor and spy"."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from boxscribe.languages.pack import Pack
from boxscribe.schemas.rows import Field
from boxscribe.schemas.tokenizer import fold
from boxscribe.support.frames import is_whole
from boxscribe.support.phrases import Phrase, joined, supported
from boxscribe.support.verdict import Token


class Description:
    """The supported nouns of a list, each with its supported modifiers. If there is none, the table's own `kind`.

    Attributes:
        nouns: The list as it is kept. It is empty if neither the sentence nor the table has a noun.
        last: The last noun, if that ends as the list did, so that what followed the list may follow it.
    """

    def __init__(self, items: Sequence[Phrase], fields: Sequence[Field], kind: Sequence[str], pack: Pack) -> None:
        section = self._section = pack.support
        self._fields, self._linking = fields, {"", *pack.stop_words, *map(fold, pack.labels.generic_words)}
        items = list(map(self._with_splices_marked, items)) if section.head == "last" else items
        kept = [self._noun(item) for item in items]
        for at in reversed(range(len(items))):
            # In "a rock and pop singer", the first item needs the second.
            is_completed = at + 1 < len(items) and kept[at + 1] and items[at + 1].is_supported
            if not (items[at].has_kind or is_completed):
                kept[at] = None
        self.last = kept[-1] if kept and kept[-1] and kept[-1].words[-1] is items[-1].words[-1] else None
        self.nouns = [noun for noun in kept if noun]
        if 1 < len(self.nouns) < len(items):
            self._add_conjunction(self.nouns[-1])
        if kind and not self.nouns:
            self.nouns = [Phrase([], [Token(text, is_kind=True) for text in kind])]
        if self.nouns and not (kept and kept[0] and self._is_title(kept[0])):
            own = [token for item in items[:1] for token in item.glue if token.text in section.articles]
            self.nouns[0].glue = own or [Token(text, is_glue=True) for text in section.articles][:1]

    def keep_nationality(self, phrases: Sequence[Phrase], tail: Sequence[Phrase]) -> None:
        """Move the nationality of a noun that was cut, in one of these phrases, to one that is kept."""
        said = ([token for token in supported(phrase.words) if token.is_nationality] for phrase in phrases)
        adjectives = next(filter(None, said), [])
        if adjectives and not any(token.is_nationality for token in joined([*self.nouns, *tail])):
            if self._section.head == "last":
                self.nouns[0].words[:0] = adjectives
            elif adjectives[0].text.islower():
                self.nouns[-1].words += adjectives

    def _with_splices_marked(self, item: Phrase) -> Phrase:
        """Mark a modifier that has another noun in its value, as in "mechanical physicist", and a second noun."""
        words = list(item.words)
        for at, (token, following) in enumerate(pairwise(item.words)):
            if token.field is None or (following.field, following.token) == (token.field, (token.token or 0) + 1):
                continue
            after = self._fields[token.field].tokens[(token.token or 0) + 1 :][:1]
            if token.role == "occupation" and any(fold(text) not in self._linking for text in after):
                words[at] = replace(token, unsupported="role")
            elif token.is_kind and following.is_kind and following.field == token.field:
                words[at + 1] = replace(following, unsupported="role")
        return Phrase(item.glue, words)

    def _noun(self, item: Phrase) -> Phrase | None:
        """An item without its unsupported words, or None if it has lost its noun, or has only a part of a title."""
        title = [token for token in item.mentions if token.role == "office" and token.text.istitle()]
        if title and not is_whole([token for token in item.mentions if token.field == title[-1].field], self._fields):
            return None
        if item.is_supported:
            return Phrase(item.glue, list(item.words))
        if not (kinds := [at for at, token in enumerate(item.words) if token.is_kind and not token.unsupported]):
            return None
        if self._section.head == "first":
            return Phrase(item.glue, supported(item.words[kinds[0] :]))
        end = next((at for at in kinds if any(token.unsupported for token in item.words[at + 1 : at + 2])), kinds[-1])
        return Phrase(item.glue, supported(item.words[: end + 1]))

    def _is_title(self, noun: Phrase) -> bool:
        """Whether a noun may keep its definite article, or do without one: "the Mayor of Ayr", "King of Fife"."""
        is_capitalised = any(token.is_kind and token.text.istitle() for token in noun.words)
        return noun.words[-1].role == "office" or (is_capitalised and self.last is not None)

    def _add_conjunction(self, noun: Phrase) -> None:
        glue = [token for token in noun.glue if token.text != ","]
        if not any(token.text in (*self._section.conjunctions, "/", "&") for token in glue):
            glue[:0] = [Token(text, is_glue=True) for text in self._section.conjunctions[:1]]
        noun.glue = glue or noun.glue
