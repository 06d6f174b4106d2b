"""What can be seen of a table's token without knowing the word: its shape, and where else it stands."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from boxscribe.schemas.ragged import Integers, Ragged
from boxscribe.schemas.rows import TITLE_KEY
from boxscribe.training.data.truncation import TruncatedTables

_OF_SHAPE = ("capitalized", "acronym", "punctuation", "numeric", "like_day", "like_year")
TRAIT_NAMES = (*_OF_SHAPE, "starts_item", "before_comma", "in_title", "in_two_fields", "in_three_fields")
TRAITS = len(TRAIT_NAMES)


def traits(view: TruncatedTables) -> NDArray[np.bool_]:
    """feature_WK, for all tokens of the view."""
    tokens, items, spelling_D = view.tokens, view.columns.item_starts, view.columns.spelling_D
    shape_DK = np.frombuffer(b"".join(map(_shape, spelling_D)), np.bool_).reshape(len(spelling_D), -1)
    shape_WK = shape_DK[tokens.value_N]
    starts_item_W = _marked(view, view.find_tokens(items.list_N, items.value_N))
    in_title_W = _marked(view, view.find_words(_titles(view)))[view.first_W]

    commas_W = np.cumsum(tokens.value_N == (spelling_D.index(",") if "," in spelling_D else -1))
    before_comma_W = commas_W == np.append(0, commas_W)[tokens.start_L][tokens.list_N]

    size = len(view.first_W)
    once_a_field = np.unique(tokens.list_N * size + view.first_W) % size
    fields_W = np.bincount(once_a_field)[view.first_W]
    return np.column_stack([shape_WK, starts_item_W, before_comma_W, in_title_W, fields_W >= 2, fields_W >= 3])


def _marked(view: TruncatedTables, found: Integers) -> NDArray[np.bool_]:
    return np.bincount(found[found >= 0], minlength=len(view.first_W)) > 0


def _titles(view: TruncatedTables) -> Ragged:
    """For each row, and whole, even where the view cuts the title short."""
    keys, tokens, read = view.columns.keys, view.columns.tokens, view.fields.value_N
    titles = read[keys.value_N[read] == TITLE_KEY]
    whole = tokens.take(titles, tokens.length_L[titles])
    return Ragged(whole.value_N, np.bincount(keys.list_N[titles][whole.list_N]))


@lru_cache(maxsize=2**15)
def _shape(token: str) -> bytes:
    digits = len(token) if token.isdigit() else 0
    capitalized, punctuation = token != token.lower(), not any(map(str.isalnum, token))
    return bytes([capitalized, token.isupper(), punctuation, token[:1].isdigit(), digits in (1, 2), digits in (3, 4)])
