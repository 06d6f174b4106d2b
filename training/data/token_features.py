"""Features of a table's token that don't depend on the vocabulary: its shape, and where else it occurs."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from boxscribe.schemas.ragged import Integers, Ragged
from boxscribe.schemas.rows import TITLE_KEY
from boxscribe.training.data.truncation import TruncatedTables

_OF_SHAPE = ("capitalized", "acronym", "punctuation", "numeric", "like_day", "like_year")
FEATURE_NAMES = (*_OF_SHAPE, "starts_item", "before_comma", "in_title", "in_two_fields", "in_three_fields")
TOKEN_FEATURES = len(FEATURE_NAMES)


def token_features(kept: TruncatedTables) -> NDArray[np.bool_]:
    """feature_WK: the features of every token that is kept."""
    tokens, items, spelling_D = kept.tokens, kept.columns.item_starts, kept.columns.spelling_D
    shape_DK = np.frombuffer(b"".join(map(_shape, spelling_D)), np.bool_).reshape(len(spelling_D), -1)
    shape_WK = shape_DK[tokens.value_N]
    starts_item_W = _marked(kept, kept.find_tokens(items.list_N, items.value_N))
    in_title_W = _marked(kept, kept.find_words(_titles(kept)))[kept.first_W]

    commas_W = np.cumsum(tokens.value_N == (spelling_D.index(",") if "," in spelling_D else -1))
    before_comma_W = commas_W == np.append(0, commas_W)[tokens.start_L][tokens.list_N]

    size = len(kept.first_W)
    once_a_field = np.unique(tokens.list_N * size + kept.first_W) % size
    fields_W = np.bincount(once_a_field)[kept.first_W]
    return np.column_stack([shape_WK, starts_item_W, before_comma_W, in_title_W, fields_W >= 2, fields_W >= 3])


def _marked(kept: TruncatedTables, found: Integers) -> NDArray[np.bool_]:
    return np.bincount(found[found >= 0], minlength=len(kept.first_W)) > 0


def _titles(kept: TruncatedTables) -> Ragged:
    """Each row's whole title, even where it is truncated."""
    keys, tokens, read = kept.columns.keys, kept.columns.tokens, kept.fields.value_N
    titles = read[keys.value_N[read] == TITLE_KEY]
    whole = tokens.take(titles, tokens.length_L[titles])
    return Ragged(whole.value_N, np.bincount(keys.list_N[titles][whole.list_N]))


@lru_cache(maxsize=2**15)
def _shape(token: str) -> bytes:
    digits = len(token) if token.isdigit() else 0
    capitalized, punctuation = token != token.lower(), not any(map(str.isalnum, token))
    return bytes([capitalized, token.isupper(), punctuation, token[:1].isdigit(), digits in (1, 2), digits in (3, 4)])
