"""Mark the words of a sentence that its table doesn't support."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, groupby, pairwise, takewhile
from typing import Self

from boxscribe.labels.aligner import Aligner
from boxscribe.labels.candidates import Reading
from boxscribe.labels.field_roles import role_finder
from boxscribe.labels.roles import NATIONALITIES
from boxscribe.labels.texts import Sentence
from boxscribe.labels.words import Lexicon, Word
from boxscribe.languages.date_finder import DateFinder
from boxscribe.languages.pack import Pack, shipped_languages
from boxscribe.schemas.rows import TITLE_KEY, Field
from boxscribe.schemas.spans import Claim
from boxscribe.schemas.tokenizer import fold, tokenize
from boxscribe.support.form import is_garbled
from boxscribe.support.inference import Country, Inferences, Reasoner, key_test
from boxscribe.support.misplacement import Misplacement
from boxscribe.support.numbers import values_in
from boxscribe.support.verdict import Checked, Token

CHECKER_VERSION = 1

_FREE_WORDS = 2
"""Outside a biography, so many common words in a row may be the text's own, as "is located near" are."""
_MAX_KIND_TOKENS = 3


class Checker:
    """Checks sentences of one language. It is pickled as its pack."""

    def __init__(self, pack: Pack) -> None:
        self.pack, labels = pack, pack.labels
        self._lexicon, self._date_finder = Lexicon(pack), DateFinder(pack)
        self._aligner, self.role = Aligner(labels, self._lexicon, self._date_finder), role_finder(labels)
        self.reasoner, self._is_occupation = Reasoner(pack, self._lexicon), key_test(pack.support.occupations)
        self._is_noun = key_test([*pack.support.occupations, *pack.support.positions])
        self._misplacement = Misplacement(self.role, self.reasoner, self._date_finder, pack.support)
        cues = (token for phrases in labels.cues.values() for phrase in phrases for token in tokenize(phrase))
        self._glue = {*pack.stop_words, *map(fold, chain(cues, labels.breaks, pack.support.neutral))}
        self._conditional = {fold(token) for words in pack.support.implied for token in tokenize(words)}

    @classmethod
    @lru_cache(maxsize=16)
    def of(cls, pack_text: str, source: str = "the pack") -> Self:
        """The checker of a stored pack. One without `[support]` takes that of our pack for its language, if any."""
        pack = Pack.load(pack_text, source)
        if "support" not in pack.model_fields_set and pack.lang in shipped_languages():
            ours = Pack.shipped(pack.lang)
            missing = {"support", "labels"} - pack.model_fields_set
            pack = pack.model_copy(update={section: getattr(ours, section) for section in missing})
        return cls(pack)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self).of, (self.pack.text,)

    def check(self, fields: Sequence[Field], texts: Sequence[str]) -> Checked:
        """Check a tokenized sentence against the fields of its table."""
        sentence, inferred = Sentence(texts, self._lexicon, self._date_finder), self.reasoner.infer(fields)
        kind = self._kind(fields, inferred)
        is_article = any(field.key == TITLE_KEY for field in fields)
        is_person = bool(kind) or any(self.role(field.key) == "education" for field in fields)
        reading = self._aligner.read(fields, sentence, is_article and is_person)
        tokens = [
            Token(text, at, is_glue=not fold(text) or fold(text) in self._glue, is_in_date=at in sentence.date_spans)
            for at, text in enumerate(texts)
        ]
        if is_biography := is_article and bool(reading.contexts):
            self._check_biography(fields, reading, inferred, tokens)
        else:
            self._check_text(fields, reading, tokens)
        lacks_verb = is_biography and bool(self.pack.support.tenses) and reading.contexts[-1].clause == 0
        return Checked(
            tokens, is_biography, kind if is_biography else (), lacks_verb or is_garbled(tokens, is_biography)
        )

    def is_nationality(self, token: str) -> bool:
        return any(map(self._lexicon.is_nationality, self._lexicon.words(token)))

    def _check_biography(
        self, fields: Sequence[Field], reading: Reading, inferred: Inferences, tokens: Sequence[Token]
    ) -> None:
        """Each word must mention a field in that field's role, follow from the table, or claim nothing."""
        said, known = self._mark_mentions(fields, reading, tokens), self._known(fields)
        national = self._nationals(reading.sentence, inferred.countries)
        heads = {fold(noun[0 if self.pack.support.head == "first" else -1]) for noun in inferred.kinds}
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
                token.unsupported = self._lack(lacking, known) or "role"
        self._excuse_generic_words(tokens)
        _join_nouns(tokens, inferred.kinds)
        self._misplacement.mark(fields, reading, inferred, tokens)

    def _mark_mentions(self, fields: Sequence[Field], reading: Reading, tokens: Sequence[Token]) -> list[set[str]]:
        """Note the field that each token mentions. Return, for each token, its content words that are mentions."""
        said: list[set[str]] = [set() for _ in tokens]
        for mention in self._aligner.align(fields, reading):
            assert mention.position is not None
            field, token = fields[mention.field], tokens[mention.position]
            token.field, token.token, token.role = mention.field, mention.token, self.role(field.key)
            token.is_glue = False
            words = [word for word in self._lexicon.words(token.text) if word.is_content]
            if mention.match == "part":
                roots = {root for word in self._lexicon.words(field.tokens[mention.token]) for root in word.roots}
                words = [word for word in words if word.roots & roots]
            said[mention.position].update(word.text for word in words)
            is_derived = token.role in ("occupation", "topic") and mention.match == "stem"  # "guitarist", from "guitar"
            is_in_title = token.role == "name" and token.text.islower() and "(" in field.tokens[: mention.token]
            is_noun = self._is_noun(field.key) or token.role == "office" or is_in_title
            token.is_kind |= bool(words) and (is_derived or (is_noun and self._is_head(field, mention.token)))
        for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
            # The punctuation of a date or of a name, as in "R&B", is part of the mention.
            is_inner = token.is_in_date or (token.text in ".&" and before.field == after.field is not None)
            token.is_glue &= not is_inner
        return said

    def _is_head(self, field: Field, at: int) -> bool:
        """Whether a token of a value is the noun of its phrase: "host", and not "radio"."""
        beside = at - 1 if self.pack.support.head == "first" else at + 1
        word = fold(field.tokens[beside]) if 0 <= beside < len(field.tokens) else ""
        return not word or word in self.pack.stop_words

    def _check_text(self, fields: Sequence[Field], reading: Reading, tokens: Sequence[Token]) -> None:
        """Names and numbers must be in the table, and so must some of any longer run of common words."""
        keys = (token for field in fields for token in tokenize(field.key.replace("_", " ")))
        known = self._known(fields).union(*(word.roots for token in keys for word in self._lexicon.words(token)))
        countries = frozenset().union(*(found for field in fields for found in self.reasoner.countries_in(field)))
        known.update(word for name in self.reasoner.names_of(countries) for word in name)
        supported = self._nationals(reading.sentence, countries)
        supported.update(mention.position or 0 for mention in self._aligner.align(fields, reading))
        for at, token in enumerate(tokens):
            if not token.is_glue and at not in supported:
                token.unsupported = self._lack(self._lexicon.words(token.text), known)
                if token.unsupported == "name" and (at == 0 or tokens[at - 1].text in ".!?"):
                    token.unsupported = "word"
        content = (token for token in tokens if not token.is_glue or token.text in ".!?")
        for is_common, group in groupby(content, key=lambda token: token.unsupported == "word"):
            if is_common and len(run := list(group)) <= _FREE_WORDS:
                for token in run:
                    token.unsupported = None

    def _known(self, fields: Sequence[Field]) -> set[str]:
        """The roots of the table's words, and its numbers."""
        return set().union(*(self._handles(token) for field in fields for token in field.tokens))

    @lru_cache(maxsize=1 << 16)  # noqa: B019 (There is one checker for each pack.)
    def _handles(self, token: str) -> frozenset[str]:
        roots = (root for word in self._lexicon.words(token) for root in word.roots)
        return frozenset([*roots, *values_in(token)])

    def _lack(self, words: Sequence[Word], known: set[str]) -> Claim | None:
        """The kind of the first of these words that the table lacks altogether, if any."""
        for word in words:
            if word.is_content and word.roots.isdisjoint(known):
                if not word.is_number:
                    return "name" if word.is_capitalised else "word"
                if not known.issuperset(values_in(word.text)):
                    return "number"
        return None

    def _nationals(self, sentence: Sentence, countries: frozenset[Country]) -> set[int]:
        """The tokens that are an adjective of one of these countries, or its name used as one."""
        found: set[int] = set()
        words = sentence.words
        for *first, last in countries:
            adjectives = self._lexicon.countries.get((*first, last), frozenset())
            roots = self._lexicon.words(last)[0].roots
            for at, word in enumerate(words):
                is_attribute = (following := sentence.beside(at, 1)) is not None and following.is_content
                is_related = bool(word.roots & roots) and (word.text != last or is_attribute)
                if is_related and [one.text for one in words[max(at - len(first), 0) : at]] == first:
                    found.update(range(at - len(first), at + 1))
                elif word.roots & adjectives:
                    found.add(at)
        whole = (at for at in map(sentence.token_of.__getitem__, found) if found.issuperset(sentence.words_of(at)))
        return {at for at in whole if ":" not in sentence.tokens[at + 1 : at + 2]}  # "German:" names a language.

    def _excuse_generic_words(self, tokens: Sequence[Token]) -> None:
        """A generic word goes with the mention beside it: "Democratic Party", "FC Ayr"."""
        for token, beside in chain(pairwise(tokens), pairwise(tokens[::-1])):
            words = self._lexicon.words(token.text)
            is_generic = len(token.text) > 1 and not token.is_glue and not any(word.is_specific for word in words)
            if is_generic and token.field is None and beside.field is not None and not beside.is_nationality:
                token.unsupported = None

    def _kind(self, fields: Sequence[Field], inferred: Inferences) -> Sequence[str]:
        """A noun for the subject: the first occupation, or else one that the table implies."""
        ends = self.pack.support.conjunctions
        for field in fields:
            if field.tokens and self._is_occupation(field.key):
                words = list(takewhile(lambda text: fold(text) and text not in ends, field.tokens))
                if 0 < len(words) <= _MAX_KIND_TOKENS and fold(words[-1]) not in self._glue:
                    is_common = words[0].istitle() and not self.is_nationality(words[0])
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
