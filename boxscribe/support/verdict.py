"""What the checker finds in a sentence."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from boxscribe.languages.label_section import Role
from boxscribe.schemas.spans import Claim, Span


@dataclass
class Token:
    """A token of a sentence, and what is known of it.

    Attributes:
        unsupported: Why the table doesn't support it, if it doesn't.
        field, token, role: The field and the token in it that it mentions, and that field's role.
        is_glue: Whether it only links others: punctuation, a stop word, a cue or a neutral word outside a mention.
        is_kind: Whether it is a noun that says what the subject is.
        is_in_subject: Whether it is part of the name with which the sentence opens.
        index: Its position in the sentence, or None if trimming has put it in.
    """

    text: str
    index: int | None = None
    unsupported: Claim | None = None
    field: int | None = None
    token: int | None = None
    role: Role | None = None
    is_glue: bool = False
    is_kind: bool = False
    is_nationality: bool = False
    is_in_subject: bool = False
    is_in_date: bool = False


@dataclass(frozen=True)
class Checked:
    """A sentence that was checked against its table.

    Attributes:
        is_biography: Whether the table is a person's. Only then are roles and all common words checked.
        kind: A noun for the subject that the table gives, as tokens, or none.
        is_garbled: Whether the sentence repeats itself, breaks off, or leaves a bracket open.
    """

    tokens: Sequence[Token]
    is_biography: bool
    kind: Sequence[str]
    is_garbled: bool

    @property
    def spans(self) -> list[Span]:
        runs = groupby(enumerate(self.tokens), key=lambda entry: entry[1].unsupported)
        return [Span(run[0][0], run[-1][0] + 1, kind) for kind, group in runs if kind and (run := list(group))]

    @property
    def unsupported(self) -> int:
        """The number of unsupported tokens."""
        return sum(token.unsupported is not None for token in self.tokens)

    @property
    def says_kind(self) -> bool:
        """Whether the sentence says what the subject is, in words that the table supports."""
        return any(token.is_kind and not token.unsupported for token in self.tokens)
