"""Check a text that is no biography: a product's description, a match report. Its words have no known roles."""

from collections.abc import Sequence
from itertools import groupby

from boxscribe.labels.candidates import Reading
from boxscribe.schemas.rows import Field
from boxscribe.schemas.tokenizer import tokenize
from boxscribe.support.inference import Reasoner
from boxscribe.support.overlap import known_words, lack, nationals
from boxscribe.support.verdict import Token

_FREE_WORDS = 2
"""So many common words in a row may be the text's own, as "is located near" are."""


def mark_prose(fields: Sequence[Field], reading: Reading, tokens: Sequence[Token], reasoner: Reasoner) -> None:
    """Names and numbers must be in the table, and so must some of any longer run of common words."""
    lexicon = reading.lexicon
    keys = (token for field in fields for token in tokenize(field.key.replace("_", " ")))
    known = known_words(fields, lexicon).union(*(word.roots for token in keys for word in lexicon.words(token)))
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
