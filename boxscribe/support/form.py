"""Tell a garbled sentence by its form alone."""

import re
from collections.abc import Sequence
from itertools import pairwise

from more_itertools import all_unique, sliding_window

from boxscribe.schemas.tokenizer import fold
from boxscribe.schemas.writing_systems import FULL_STOPS
from boxscribe.support.verdict import Token

BRACKETS = {"(": ")", "[": "]", "（": "）", "-lrb-": "-rrb-", "-lsb-": "-rsb-"}
QUOTES = {'"': '"', "“": "”", "„": "“", "«": "»", "``": "''"}

_SEPARATORS = frozenset(",;:")
_STOP = re.compile(f"[.!?{FULL_STOPS}]")
_REPEATED = 4
"""The length of the shortest repetition that a sentence has no reason for."""


def is_garbled(tokens: Sequence[Token], is_biography: bool) -> bool:
    """Whether a text is empty, stutters or has stray punctuation. A biography must also be one finished sentence."""
    texts = [token.text for token in tokens]
    if not any(map(fold, texts)) or not _is_balanced(texts) or any(_clash(*pair) for pair in pairwise(tokens)):
        return True
    if not is_biography:
        return False
    words = [token for token in tokens if fold(token.text)]
    phrases = sliding_window((fold(token.text) for token in words if not token.is_in_date), _REPEATED)
    has_stop, ends_in_glue = any(_STOP.fullmatch(text[-1]) for text in texts[-2:]), words[-1].is_glue
    return not has_stop or (ends_in_glue and words[-1].text.islower()) or not all_unique(phrases)


def _is_balanced(texts: Sequence[str]) -> bool:
    depth = 0
    for text in texts:
        depth += (text in BRACKETS) - (text in BRACKETS.values())
        if depth < 0:
            return False
    return depth == 0 and texts.count('"') % 2 == 0


def _clash(left: Token, right: Token) -> bool:
    """Whether two tokens can't be neighbours: `, ,`, `( )`, `of of`."""
    ends = right.text in _SEPARATORS or right.text in BRACKETS.values() or right.text == "."
    is_doubled = left.text == right.text and left.is_glue and bool(fold(left.text))
    return is_doubled or (ends and (left.text in _SEPARATORS or left.text in BRACKETS))
