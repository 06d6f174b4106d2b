"""Tokenize and detokenize. Tokenizing ignores the language, so a table and its sentence always split alike."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import regex

from boxscribe.schemas.writing_systems import (
    CLUSTERED,
    DIRECTION_MARKS,
    FULL_STOPS,
    HAN,
    HIRAGANA,
    KATAKANA,
    WIDE_PUNCTUATION,
    ascii_digits,
)

TOKENIZER_VERSION = 2

_TOKEN = regex.compile(
    r"""
      (?:\p{L}\p{M}*\.){2,}                                  # D.C.
    | (?:\p{Lu}\.-)*\p{Lu}\.(?!\.)                           # J.  J.-C.
    | \d+(?:[.,:٫٬]\d+)+                                     # 1,000  1.85
    | \d+(?=-\d)                                             # a range is not a compound
    | (?<=\w)['’](?:s|ll|re|ve)\b                            # Harbour|'s
    | (?:\p{Ll}+|\p{Lu}\p{Ll}?(?=.\p{Ll}))['’](?=\p{L}{2}|[aày]\b)(?!(?:ll|re|ve)\b)  # d'|Orléans, but O'Brien
    | ^-\p{L}{2,} | \p{L}{2,}-(?=,?$)                        # Theater- und Opernregisseur
    | [א-ת]\w*(?:(?:["'״׳]\w+)+׳?|׳)                         # Hebrew's abbreviations and foreign sounds
    | \w+(?:(?:-|['’](?!(?:s|ll|re|ve)\b))\w+)*              # singer-songwriter
    | \.{3}
    | \X
    """,
    regex.VERBOSE,
)
_HAS_UNSPACED = re.compile(f"[{HAN}{HIRAGANA}{KATAKANA}{CLUSTERED}]")
_UNSPACED_TOKEN = regex.compile(
    rf"(?<!\w)(?:เ?[ก-ฮ]\p{{M}}?\.){{2,}}"  # พ.ศ.
    rf"|[{HIRAGANA}][{HIRAGANA}ー\p{{M}}]*|[{KATAKANA}][{KATAKANA}ーﾞﾟ\p{{M}}]*|[เ-ไເ-ໄ]?(?=[{HAN}{CLUSTERED}])\X"
)
"""A token of a script without spaces. Finding words needs a dictionary, so it is a run of one kana or a character."""
_DIRECTION = re.compile(f"[{DIRECTION_MARKS}]")
_ACCENT = regex.compile(
    r"(?<=[\p{Latin}\p{Greek}\p{Cyrillic}\p{Arabic}\p{Hebrew}])\p{Mn}+|[\p{Cf}\p{Variation_Selector}ـ]"
)
_FOLDED_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "œ": "oe", "æ": "ae", "’": "'", ".": None, "ی": "ي", "ک": "ك", "״": '"'}
)
_OTHER_WIDTH = re.compile("[Ａ-ｚｦ-ﾟ]+")
_WORD = regex.compile(r"[\p{L}\p{N}]")
_TREEBANK_BRACKET = regex.compile(r"-[lr][rsc]b-", regex.IGNORECASE)
_CLITIC = regex.compile(r"['’](?:s|ll|re|ve)", regex.IGNORECASE)

_OPENERS = frozenset("([{“„‘¿¡$£#/-")
_CLOSERS = frozenset([*")]},.”’%/-°،؛٪՝၊፣", *FULL_STOPS, "..."])
_HIGH_PUNCTUATION = frozenset(";:!?")
_DASHES = frozenset("-–—")
_CLOSED_UP = re.compile(f"[{HAN}{HIRAGANA}{KATAKANA}{WIDE_PUNCTUATION}]")
_ONE_RUN = re.compile(f"[{HIRAGANA}]{{2}}|[{KATAKANA}]{{2}}")
_ONE_PHRASE = re.compile(f"[{CLUSTERED}]{{2}}")
_SPACED_LANGUAGES = frozenset(["fr"])
"""The languages whose typography sets a space before ; : ! ? and inside guillemets."""


def chunks(text: str) -> list[str]:
    """Split text at spaces only, or between tokens in a script that has no spaces."""
    if not text.isascii() and _HAS_UNSPACED.search(text):
        text = _UNSPACED_TOKEN.sub(r" \g<0> ", text)
    return text.split()


def tokenize(text: str) -> list[str]:
    """Split text at spaces and punctuation. Joined, the tokens hold every character but the spaces."""
    tokens: list[str] = []
    for chunk in chunks(text):
        if chunk.isalnum():
            tokens.append(chunk)
        else:
            tokens += _TOKEN.findall(chunk)
    return tokens


@lru_cache(maxsize=1 << 16)
def fold(token: str) -> str:
    """The form in which tokens are compared: without case, accents, vowel points or the dots of abbreviations.

    Punctuation folds to the empty string, and so does `-lrb-`, which is how published corpora write a bracket.
    """
    if not _WORD.search(token) or _TREEBANK_BRACKET.fullmatch(token):
        return ""
    if token[0].isdigit():
        return ascii_digits(token.casefold())
    if token.isascii():
        return token.lower().replace(".", "")
    token = _OTHER_WIDTH.sub(lambda letters: unicodedata.normalize("NFKC", letters[0]), ascii_digits(token))
    return str(_ACCENT.sub("", unicodedata.normalize("NFD", token.casefold()))).translate(_FOLDED_LETTERS)


def detokenize(tokens: Sequence[str], lang: str = "") -> str:
    """Join tokens with the spacing that a writer would use."""
    spaced = lang in _SPACED_LANGUAGES
    unspaced = _is_unspaced(tokens)
    pieces: list[str] = []
    open_quotes: set[str] = set()
    attach = True
    for index, token in enumerate(tokens):
        before, after = tokens[max(index - 1, 0)], tokens[min(index + 1, len(tokens) - 1)]
        if token == '"' or (token == "'" and (token in open_quotes or not before.endswith("s"))):
            to_left = token in open_quotes
            to_right = not to_left
            open_quotes ^= {token}
        elif token in "„“" and (token == "„" or "„" in open_quotes):
            to_left, to_right = token == "“", token == "„"
            open_quotes ^= {"„"}
        elif token in _DASHES:
            # 1914–1918 is closed up, but not 1 May 1914 – 2 June 1918.
            to_left = to_right = before.isdigit() and after.isdigit() and _is_bare_range(tokens, index)
        elif token in _HIGH_PUNCTUATION or token == "»":
            to_left, to_right = not spaced, False
        elif token == "«":
            to_left, to_right = False, not spaced
        else:
            to_left = (
                token in _CLOSERS or token == "'" or bool(_CLITIC.fullmatch(token)) or bool(_DIRECTION.match(token))
            )
            to_right = token in _OPENERS or (len(token) > 1 and token[-1] in "'’")
        pieces.append(token if attach or to_left or _are_closed_up(before, token, unspaced) else " " + token)
        attach = to_right
    return "".join(pieces)


def _is_unspaced(tokens: Sequence[str]) -> bool:
    """Whether the text is Chinese or Japanese, as opposed to text that only quotes a name in those scripts."""
    words = [token for token in tokens if token[:1].isalpha()]
    return 2 * sum(bool(_CLOSED_UP.match(word)) for word in words) > len(words)


def _are_closed_up(left: str, right: str, unspaced: bool) -> bool:
    if (left.isascii() and right.isascii()) or "-" in (left, right) or left.endswith(".") or right.endswith("."):
        return False
    joint = left[:1] + right[:1]
    if _ONE_RUN.fullmatch(joint):
        return False  # Only a space could have separated them.
    return len(_CLOSED_UP.findall(joint)) >= (1 if unspaced else 2) or bool(_ONE_PHRASE.fullmatch(joint))


def _is_bare_range(tokens: Sequence[str], dash: int) -> bool:
    """Whether the number after the dash ends the range, and is not the day of a date."""
    following = tokens[dash + 2 : dash + 4]
    return len(tokens[dash + 1]) > 2 or not any(token.isdigit() for token in following)
