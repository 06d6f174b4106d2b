"""Which of E2E's facts a text says, by patterns. The vocabulary is so small that these find nearly all.

References use "cheap" and "less than £20" for each other, as they do "high" and "5 out of 5", so each pair is one fact.
"""

import re
from collections.abc import Collection, Sequence

from boxscribe.schemas.rows import Field

Fact = tuple[str, str]

_NAME_KEYS = ("name", "near")
_CHILDREN = r"(?:famil(?:y|ies)|child(?:ren)?|kids?)"
_NO_CHILDREN = (
    rf"(?:\bnot|n't|\bnon|\bno)\b[\w\s'-]{{0,25}}?\b{_CHILDREN}\b|{_CHILDREN}[\s-](?:are not|aren't|unfriendly)"
    r"|\badults?\b"
)


def _price(words: str) -> str:
    return (
        rf"\b(?:{words})(?:ly|er)?[\s-](?:pric|cost)|\b(?:pric\w+|costs?)(?: ranges?)?(?: (?:is|are|of|in the))? "
        rf"(?:{words})\b(?!\w*[\s-](?:customer|rat))"
    )


def _rating(words: str, stars: str) -> str:
    return (
        rf"\b(?:{words})(?:ly)?[\s-](?:customers?[\s-])?(?:rat[ei]|review)"
        rf"|\b(?:rat(?:ed|ings?|e)|reviews?)(?: (?:is|are|of|as|it))? (?:{words})(?:ly)?\b(?![\s-]pric)"
        rf"|\b(?:{stars})[\s-](?:out[\s-]of|star)"
    )


_PATTERNS: dict[tuple[str, tuple[str, ...]], str] = {
    ("eat_type", ("coffee shop",)): r"\bcoffee|\bcaf[eé]\b",
    ("eat_type", ("pub",)): r"\bpub\b",
    ("eat_type", ("restaurant",)): r"\brestaurant",
    ("area", ("riverside",)): r"\briver",
    ("area", ("city centre",)): r"\bcent(?:re|er|ral)",
    ("food", ("English",)): r"\b(?:english|british)\b",
    ("food", ("Fast food",)): r"\bfast[\s-]food",
    ("food", ("Japanese",)): r"\b(?:japanese|sushi)\b",
    **{("food", (food,)): rf"\b{food}\b" for food in ("Chinese", "French", "Indian", "Italian")},
    ("price_range", ("cheap", "less than £20")): rf"cheap|inexpensive|affordabl|(?:than|under) £\s?20|{_price('low')}",
    ("price_range", ("moderate", "£20-25")): rf"20\s?(?:-|to|and)\s?£?\s?25|{_price('moderate|average|mid|medium')}",
    ("price_range", ("high", "more than £30")): rf"\bexpensive|(?:than|over|above) £\s?30|{_price('high')}",
    ("customer_rating", ("low", "1 out of 5")): _rating("low|poor", "1|one"),
    ("customer_rating", ("average", "3 out of 5")): _rating("average|moderate", "3|three"),
    ("customer_rating", ("high", "5 out of 5")): _rating("high|excellent|great", "5|five"),
    ("family_friendly", ("no",)): _NO_CHILDREN,
    ("family_friendly", ("yes",)): rf"\b{_CHILDREN}\b",
}
_FACT_OF = {(key, value): (key, values[0]) for key, values in _PATTERNS for value in values}
_GENERIC = ("eat_type", "restaurant")
"""Any of these places may be called so."""


def names_in(fields: Sequence[Field]) -> set[str]:
    return {field.value for field in fields if field.key in _NAME_KEYS}


def dropped_and_added(fields: Sequence[Field], text: str, names: Collection[str]) -> tuple[set[Fact], set[Fact]]:
    """The table's facts that the text lacks, and the text's that the table lacks. A wrong value is both."""
    given = {("name", one.value) if one.key in _NAME_KEYS else _FACT_OF[one.key, one.value] for one in fields}
    said = set()
    for name in sorted(names, key=len, reverse=True):
        text, count = re.subn(rf"\b{re.escape(name.removeprefix('The '))}\b", "X", text, flags=re.IGNORECASE)
        said |= {("name", name)} if count else set()
    for (key, values), pattern in _PATTERNS.items():
        # What a pattern has matched is taken out, so that "not for children" doesn't also count as "children".
        text, count = re.subn(pattern, "X" if key == "family_friendly" else r"\g<0>", text, flags=re.IGNORECASE)
        said |= {(key, values[0])} if count else set()
    return given - said, said - given - {_GENERIC}
