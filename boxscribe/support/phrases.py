"""A sentence as phrases: some glue, such as "and the" or ", who played for", and the words that follow it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from boxscribe.schemas.rows import Field
from boxscribe.schemas.tokenizer import fold
from boxscribe.support.form import BRACKETS, QUOTES
from boxscribe.support.verdict import Token

_MAX_PLAIN_TOKENS = 8


@dataclass
class Phrase:
    """`words` includes what is left of the brackets and quotations among them."""

    glue: list[Token] = field(default_factory=list)
    words: list[Token] = field(default_factory=list)

    @property
    def tokens(self) -> list[Token]:
        return [*self.glue, *self.words]

    @property
    def mentions(self) -> list[Token]:
        return [token for token in self.words if token.field is not None]

    @property
    def is_supported(self) -> bool:
        return bool(self.words) and not any(token.unsupported for token in self.tokens)

    @property
    def has_kind(self) -> bool:
        return any(token.is_kind and not token.unsupported for token in self.words)


def spread(tokens: Sequence[Token]) -> list[Token]:
    """Mark a whole date or name as unsupported if a part of it is. The subject's name may lose single words."""

    def unit(token: Token) -> str:
        is_name = token.text[0].isupper() and not (token.is_in_subject or token.is_nationality)
        return "date" if token.is_in_date else "name" if is_name and not token.is_glue else ""

    marked: list[Token] = []
    for kind, group in groupby(tokens, key=unit):
        run = list(group)
        claim = next(filter(None, (token.unsupported for token in run)), None) if kind else None
        marked += [replace(token, unsupported=claim) for token in run] if claim else run
    return marked


def closing_of(tokens: Sequence[Token], at: int) -> int | None:
    """Where the bracket or quotation that opens here closes, if one does."""
    opening = tokens[at].text
    if closing := BRACKETS.get(opening) or QUOTES.get(opening):
        depth = 1
        for end in range(at + 1, len(tokens)):
            depth += -1 if tokens[end].text == closing else tokens[end].text == opening
            if not depth:
                return end
    return None


def plain_value(fields: Sequence[Field], is_wanted: Callable[[str], bool]) -> list[Token]:
    """The first wanted value that can stand in a sentence as it is: one short item, of words and commas."""
    for number, one in enumerate(fields):
        is_plain = all(fold(text) or text in ",." for text in one.tokens) and len(one.item_starts) == 1
        if is_wanted(one.key) and is_plain and 0 < len(one.tokens) <= _MAX_PLAIN_TOKENS:
            return [Token(text, field=number, token=at) for at, text in enumerate(one.tokens)]
    return []


def supported(tokens: Iterable[Token]) -> list[Token]:
    return [token for token in tokens if not token.unsupported]


def joined(phrases: Iterable[Phrase]) -> list[Token]:
    return [token for phrase in phrases for token in phrase.tokens]


def texts(tokens: Iterable[Token]) -> list[str]:
    return [token.text for token in tokens]
