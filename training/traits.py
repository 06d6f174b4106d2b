"""What can be seen of a table's token without knowing the word: its shape, and where else it stands."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from schemas.rows import TITLE_KEY, Field
from schemas.scripts import lower

_OF_SHAPE = ("capitalized", "acronym", "punctuation", "numeric", "like_day", "like_year")
TRAIT_NAMES = (*_OF_SHAPE, "starts_item", "before_comma", "in_title", "in_two_fields", "in_three_fields")
TRAITS = len(TRAIT_NAMES)


def traits(fields: Sequence[Field], lengths: Sequence[int], words: Sequence[str]) -> NDArray[np.bool_]:
    """trait_WK, for the first `lengths` tokens of each field. `words` are those tokens in lower case."""
    shapes: list[bytes] = []
    starts_item: list[bool] = []
    before_comma: list[bool] = []
    spread: list[str] = []
    for field, length in zip(fields, lengths, strict=True):
        tokens, first = field.tokens[:length], len(shapes)
        comma = tokens.index(",") if "," in tokens else length
        shapes += map(_shape, tokens)
        starts_item += map(field.item_starts.__contains__, range(length))
        before_comma += [True] * comma + [False] * (length - comma)
        spread += set(words[first : first + length])

    title = {lower(token) for field in fields if field.key == TITLE_KEY for token in field.tokens}
    fields_W = np.array(list(map(Counter(spread).get, words)))
    shape_WK = np.frombuffer(b"".join(shapes), np.bool_).reshape(len(words), -1)
    in_title = [word in title for word in words]
    place_KW = np.frombuffer(bytes(starts_item + before_comma + in_title), np.bool_).reshape(-1, len(words))
    return np.column_stack([shape_WK, place_KW.T, fields_W >= 2, fields_W >= 3])


@lru_cache(maxsize=2**15)
def _shape(token: str) -> bytes:
    digits = len(token) if token.isdigit() else 0
    capitalized, punctuation = token != token.lower(), not any(map(str.isalnum, token))
    return bytes([capitalized, token.isupper(), punctuation, token[:1].isdigit(), digits in (1, 2), digits in (3, 4)])
