"""Check the sentence of a biography, in which each word must have its field's role."""

from collections.abc import Sequence
from itertools import chain, pairwise, takewhile

from boxscribe.labels.candidates import Reading
from boxscribe.labels.field_roles import role_finder
from boxscribe.labels.roles import NATIONALITIES
from boxscribe.labels.words import Lexicon
from boxscribe.languages.date_finder import DateFinder
from boxscribe.languages.pack import Pack
from boxscribe.schemas.rows import Field, Mention
from boxscribe.schemas.tokenizer import fold, tokenize
from boxscribe.support.inference import Inferences, Reasoner, key_test
from boxscribe.support.misplacement import Misplacement
from boxscribe.support.overlap import known_words, lack, nationals
from boxscribe.support.verdict import Token

_MAX_KIND_TOKENS = 4


class BiographyChecker:
    def __init__(self, pack: Pack, lexicon: Lexicon, date_finder: DateFinder, reasoner: Reasoner) -> None:
        section, self._pack, self._lexicon = pack.support, pack, lexicon
        self._is_occupation, self._is_noun = (
            key_test(section.occupations),
            key_test([*section.occupations, *section.positions]),
        )
        self._misplacement = Misplacement(role_finder(pack.labels), reasoner, date_finder, section)
        self._conditional = {fold(token) for words in section.implied for token in tokenize(words)}

    def mark(
        self,
        fields: Sequence[Field],
        reading: Reading,
        mentions: Sequence[Mention],
        inferred: Inferences,
        tokens: Sequence[Token],
    ) -> None:
        """Each word must mention a field in that field's role, follow from the table, or claim nothing."""
        said, known = self._mark_mentions(fields, mentions, tokens), known_words(fields, self._lexicon)
        national = nationals(reading.sentence, inferred.countries, self._lexicon)
        heads = {fold(noun[0 if self._pack.support.head == "first" else -1]) for noun in inferred.kinds}
        for at, token in enumerate(tokens):
            text, is_opening = fold(token.text), at == 0 or tokens[at - 1].is_in_subject
            token.is_in_subject = is_opening and (at == 0 or reading.contexts[at][::2] == ("name", 0))
            token.is_nationality = at in national or token.role in NATIONALITIES
            token.is_kind = (token.is_kind or text in heads) and not token.is_in_subject
            token.is_kind &= reading.contexts[at].role != "topic"
            if text in inferred.words or at in national:
                continue
            words = (word for word in self._lexicon.words(token.text) if word.is_content)
            if token.is_glue:
                token.unsupported = "word" if text in self._conditional else None
            elif lacking := [word for word in words if word.text not in said[at] and word.text not in inferred.words]:
                token.unsupported = lack(lacking, known) or "role"
        self._excuse_generic_words(tokens)
        _join_nouns(tokens, inferred.kinds)
        self._misplacement.mark(fields, reading, inferred, tokens)

    def _mark_mentions(
        self, fields: Sequence[Field], mentions: Sequence[Mention], tokens: Sequence[Token]
    ) -> list[set[str]]:
        """Mark the mentions that are nouns for the subject. Return, for each token, its words that are mentions."""
        said: list[set[str]] = [set() for _ in tokens]
        for mention in mentions:
            assert mention.position is not None
            field, token = fields[mention.field], tokens[mention.position]
            token.is_glue = False
            words = [word for word in self._lexicon.words(token.text) if word.is_content]
            if mention.match == "part":
                roots = {root for word in self._lexicon.words(field.tokens[mention.token]) for root in word.roots}
                words = [word for word in words if word.roots & roots]
            said[mention.position].update(word.text for word in words)
            is_derived = token.role in ("occupation", "topic") and mention.match == "stem"  # "guitarist", from "guitar"
            is_in_title = token.role == "name" and token.text.islower() and "(" in field.tokens[: mention.token]
            item = field.tokens[max((at for at in field.item_starts if at <= mention.token), default=0) : mention.token]
            is_office = token.role == "office" and "," not in item  # not the "Fife" of "Mayor of Ayr, Fife"
            is_noun = self._is_noun(field.key) or is_office or is_in_title
            token.is_kind |= bool(words) and (is_derived or (is_noun and self._is_head(field, mention.token)))
        for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
            # The punctuation of a date or of a name, as in "R&B", is part of the mention.
            is_inner = token.is_in_date or (token.text in ".&" and before.field == after.field is not None)
            token.is_glue &= not is_inner
        return said

    def _is_head(self, field: Field, at: int) -> bool:
        """Whether a token of a value is the noun of its phrase: "host", and not "radio"."""
        beside = at - 1 if self._pack.support.head == "first" else at + 1
        word = fold(field.tokens[beside]) if 0 <= beside < len(field.tokens) else ""
        return not word or word in self._pack.stop_words

    def _excuse_generic_words(self, tokens: Sequence[Token]) -> None:
        """A generic word goes with the mention beside it: "Democratic Party", "FC Ayr"."""
        for token, beside in chain(pairwise(tokens), pairwise(tokens[::-1])):
            words = self._lexicon.words(token.text)
            is_generic = len(token.text) > 1 and not token.is_glue and not any(word.is_specific for word in words)
            if is_generic and token.field is None and beside.field is not None and not beside.is_nationality:
                token.unsupported = None

    def kind(self, fields: Sequence[Field], inferred: Inferences) -> Sequence[str]:
        """A noun for the subject: the first occupation, or else one that the table implies."""
        for field in fields:
            if field.tokens and self._is_occupation(field.key):
                words = list(takewhile(fold, field.tokens))
                if 0 < len(words) <= _MAX_KIND_TOKENS and fold(words[-1]) not in self._pack.stop_words:
                    is_common = words[0].istitle() and not any(
                        map(self._lexicon.is_nationality, self._lexicon.words(words[0]))
                    )
                    return [word.lower() if is_common and word.istitle() else word for word in words]
        return inferred.kinds[0] if inferred.kinds else ()


def _join_nouns(tokens: Sequence[Token], nouns: Sequence[Sequence[str]]) -> None:
    """The stop words of a noun such as "joueur de hockey sur glace" are part of it, and no glue."""
    said = [fold(token.text) for token in tokens]
    for words in (list(map(fold, noun)) for noun in nouns if len(noun) > 2):
        for at in range(len(said)):
            if said[at : at + len(words)] == words:
                for token in tokens[at : at + len(words)]:
                    token.is_glue = False
