"""Check a text that is no biography: a product's description, a match report. Its words have no known roles."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from more_itertools import sliding_window

from boxscribe.labels.candidates import Reading
from boxscribe.labels.texts import Sentence
from boxscribe.labels.words import Word
from boxscribe.schemas.rows import Field
from boxscribe.schemas.tokenizer import tokenize
from boxscribe.support.inference import Reasoner
from boxscribe.support.overlap import known_words, lack, nationals
from boxscribe.support.verdict import Token

_FREE_WORDS = 2
"""So many common words in a row may be the text's own, as "is located near" are."""

_JOINED_WORDS = (2, 3)
"""How many words a key may run together."""


def mark_prose(fields: Sequence[Field], reading: Reading, tokens: Sequence[Token], reasoner: Reasoner) -> None:
    """Names and numbers must be in the table, and so must some of any longer run of common words."""
    lexicon = reading.lexicon
    in_keys = (token for field in fields for token in tokenize(field.key.replace("_", " ")))
    keys = [word for token in in_keys for word in lexicon.words(token)]
    known = known_words(fields, lexicon).union(*(word.roots for word in (*keys, *_spelling(keys, reading.sentence))))
    countries = frozenset().union(*(found for field in fields for found in reasoner.countries_in(field)))
    known.update(word for name in reasoner.names_of(countries) for word in name)
    supported = nationals(reading.sentence, countries, lexicon)
    for at, token in enumerate(tokens):
        if not token.is_glue and token.field is None and at not in supported:
            token.unsupported = lack(lexicon.words(token.text), known)
            if token.unsupported == "name" and (at == 0 or tokens[at - 1].text in ".!?"):
                token.unsupported = "word"
    content = (token for token in tokens if not token.is_glue or token.text in ".!?")
    for is_common, group in groupby(content, key=lambda token: token.unsupported == "word"):
        if is_common and len(run := list(group)) <= _FREE_WORDS:
            for token in run:
                token.unsupported = None


def _spelling(keys: Sequence[Word], sentence: Sentence) -> Iterator[Word]:
    """The words that together spell a key: a column named `petFriendly` is stored as `petfriendly`."""
    texts = {key.text for key in keys}
    for count in _JOINED_WORDS:
        for words in sliding_window(sentence.words, count):
            if "".join(word.text for word in words) in texts:
                yield from words
