"""What writing systems differ in: spaces between words, full stops, digits, and marks that nobody sees.

Each constant is the inside of a character class, for Python's `re`, `regex` and RE2 alike.
"""

import re

HAN = "々-〇㐀-䶿一-鿿\uf900-\ufaff\U00020000-\U0003ffff"
HIRAGANA = "ぁ-ゖゝ-ゟ"
KATAKANA = "ァ-ヺヽ-ヿㇰ-ㇿｦ-ﾝ"
WIDE_PUNCTUATION = "、-〄〈-〠〰〽゠・！-／：-＠［-｀｛-･"
"""It brings its own room, so no space stands beside it."""
STOPLESS = "ก-\u0e3aเ-\u0e4eກ-\u0ecdໜ-ໟ"
"""Thai and Lao letters. A space is all that parts their sentences."""
CLUSTERED = f"{STOPLESS}က-ဿၐ-\u108fក-\u17d3"
"""Those, Burmese and Khmer: alphabets with spaces only between phrases."""

FULL_STOPS = "。｡！？।॥։؟۔።။។།"
"""Unlike `.`, these close no abbreviation."""
DIRECTION_MARKS = "\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"

FINISHED = (
    rf"[.!?…{FULL_STOPS}][\"”“’'»)\]）」』 {DIRECTION_MARKS}]*$|[ա-և][»)]?:$"
    rf"|^[{STOPLESS}]|[{STOPLESS}][\"”). 0-9๐-๙]*$"
)
"""A whole pattern: text that ends as a sentence does. Armenian's `։` is often typed as a colon."""

_STRESS = re.compile("(?<=[Ѐ-ӿ])[\u0300\u0301]")
_HAN, _CLUSTER = re.compile(f"[{HAN}]"), re.compile(f"[{CLUSTERED}]")
_OTHER_DIGIT = re.compile(r"[^\D0-9]|[٫٬]")
_SEPARATORS = {"٫": ".", "٬": ","}


def unstressed(token: str) -> str:
    """Without the accent with which an encyclopedia marks the stress of a Cyrillic word. Its tables don't."""
    return token if token.isascii() else _STRESS.sub("", token)


def lower(token: str) -> str:
    """The form in which models and metrics take a token."""
    return token.lower() if token.isascii() else unstressed(token).lower()


def share_of_word(token: str) -> float:
    """How much of a word a token is. Less than one, and two texts may well share it by chance."""
    return 1 if token.isascii() else 0.5 if _HAN.match(token) else 0.25 if _CLUSTER.match(token) else 1


def ascii_digits(text: str) -> str:
    """`۱۹۵۰`, `१९५०` and `１９５０` become `1950`."""
    return (
        text if text.isascii() else _OTHER_DIGIT.sub(lambda sign: _SEPARATORS.get(sign[0]) or str(int(sign[0])), text)
    )
