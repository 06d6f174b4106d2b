"""Mark the words of a sentence that its table doesn't support."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import Self

from boxscribe.labels.aligner import Aligner
from boxscribe.labels.field_roles import role_finder
from boxscribe.labels.texts import Sentence
from boxscribe.labels.words import Lexicon
from boxscribe.languages.date_finder import DateFinder
from boxscribe.languages.pack import Pack, shipped_languages
from boxscribe.schemas.rows import TITLE_KEY, Field
from boxscribe.schemas.tokenizer import fold, tokenize
from boxscribe.support.biography import BiographyChecker
from boxscribe.support.form import is_garbled
from boxscribe.support.inference import Reasoner
from boxscribe.support.prose import mark_prose
from boxscribe.support.verdict import Checked, Token

CHECKER_VERSION = 1

_MAX_BIOGRAPHY_TOKENS = 200
"""A longer text is no first sentence. It is checked as prose, in a time that is linear in its length."""


class Checker:
    """Checks sentences of one language. It is pickled as its pack."""

    def __init__(self, pack: Pack) -> None:
        self.pack, labels = pack, pack.labels
        self._lexicon, self._date_finder = Lexicon(pack), DateFinder(pack)
        self._aligner, self.role = Aligner(labels, self._lexicon, self._date_finder), role_finder(labels)
        self.reasoner = Reasoner(pack, self._lexicon)
        self._biography = BiographyChecker(pack, self._lexicon, self._date_finder, self.reasoner)
        cues = (token for phrases in labels.cues.values() for phrase in phrases for token in tokenize(phrase))
        self._glue = {*pack.stop_words, *map(fold, chain(cues, labels.breaks, pack.support.neutral))}

    @classmethod
    @lru_cache(maxsize=16)
    def of(cls, pack_text: str) -> Self:
        """The checker of a stored pack. One without `[support]` takes that of our pack for its language, if any."""
        pack = Pack.load(pack_text, "the stored pack")
        if "support" not in pack.model_fields_set and pack.lang in shipped_languages():
            ours = Pack.shipped(pack.lang)
            missing = {"support", "labels"} - pack.model_fields_set
            pack = pack.model_copy(update={section: getattr(ours, section) for section in missing})
        return cls(pack)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self).of, (self.pack.text,)

    def check(self, fields: Sequence[Field], texts: Sequence[str], as_biography: bool = False) -> Checked:
        """Check a tokenized sentence against its table. With `as_biography`, any table with a title is a person's."""
        fields = self.facts(fields)
        sentence, inferred = Sentence(texts, self._lexicon, self._date_finder), self.reasoner.infer(fields)
        is_article = any(field.key == TITLE_KEY for field in fields)
        reading = self._aligner.read(fields, sentence, is_article and (as_biography or inferred.is_person))
        tokens = [
            Token(text, at, is_glue=not fold(text) or fold(text) in self._glue, is_in_date=at in sentence.date_spans)
            for at, text in enumerate(texts)
        ]
        mentions = self._aligner.align(fields, reading)
        for mention in mentions:
            token, role = tokens[mention.position or 0], self.role(fields[mention.field].key)
            token.field, token.token, token.role = mention.field, mention.token, role
        if not (is_article and reading.contexts and len(tokens) <= _MAX_BIOGRAPHY_TOKENS):
            mark_prose(fields, reading, tokens, self.reasoner)
            return Checked(tokens, False, (), is_garbled(tokens, is_biography=False))
        self._biography.mark(fields, reading, mentions, inferred, tokens)
        lacks_verb = bool(self.pack.support.tenses) and reading.contexts[-1].clause == 0
        kind = self._biography.kind(fields, inferred)
        return Checked(tokens, True, kind, lacks_verb or is_garbled(tokens, is_biography=True))

    def facts(self, fields: Sequence[Field]) -> list[Field]:
        """The fields, of which one that holds only a placeholder such as "Unknown" is emptied."""
        is_blank = (len(one.tokens) < 4 and one.value.lower() in self.pack.support.placeholders for one in fields)
        return [
            Field(one.key, "", []) if blank and one.key != TITLE_KEY else one
            for one, blank in zip(fields, is_blank, strict=True)
        ]

    def is_nationality(self, token: str) -> bool:
        return any(map(self._lexicon.is_nationality, self._lexicon.words(token)))
