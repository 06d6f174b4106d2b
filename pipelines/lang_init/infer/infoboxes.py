"""Infer which templates are infoboxes, from their arguments and their position."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from statistics import median_low

from boxscribe.messages import counted
from boxscribe.pipelines.lang_init.articles import PICTURE, Article
from boxscribe.pipelines.lang_init.evidence import Learned, fraction
from boxscribe.pipelines.lang_init.template_calls import Call

_MIN_FIELDS = 5
_MIN_FAMILY = 3
_DIGITS = re.compile(r"\d+")


def find_infoboxes(articles: Sequence[Article]) -> list[Learned]:
    """Find the lead's blocks with many named arguments. A first word that many of them share becomes a pattern."""
    uses: dict[str, list[Call]] = defaultdict(list)
    for article in articles:
        for call in article.blocks:
            uses[call.name].append(call)
    boxes = {name: calls for name, calls in uses.items() if _is_infobox(calls)}
    families = _families(boxes, uses)
    entries = [
        Learned(f"{word}*", f"{counted(size, 'template')} with this first word are infoboxes")
        for word, size in families.items()
    ]
    for name, calls in sorted(boxes.items(), key=lambda box: (-len(box[1]), box[0])):
        if not name.startswith(tuple(families)):
            fields = median_low(len(call.named) for call in calls)
            entries.append(Learned(name, f"{counted(len(calls), 'use')}, typically with {fields} fields"))
    return entries


def _is_infobox(calls: Collection[Call]) -> bool:
    return fraction(calls, _has_fields) >= 0.5 and fraction(calls, _is_gallery) < 0.5


def _has_fields(call: Call) -> bool:
    """Whether a call has many fields. Numbered ones count once, and a one-line call, as a banner is, needs more."""
    kinds = {_DIGITS.sub("", key) for key in call.named} - {""}
    return len(kinds) >= (_MIN_FIELDS if call.spans_lines else 2 * _MIN_FIELDS)


def _is_gallery(call: Call) -> bool:
    pictures = sum(bool(PICTURE.search(text)) for text in call.filled)
    return pictures >= 2 and pictures >= len(call.filled) / 6 and fraction(call.named, _DIGITS.search) >= 0.4


def _families(boxes: Collection[str], uses: Mapping[str, Sequence[Call]]) -> dict[str, int]:
    words = Counter(name.partition(" ")[0] for name in boxes if " " in name)
    return {
        word: size
        for word, size in words.most_common()
        if size >= max(_MIN_FAMILY, len(boxes) / 20) and size >= 0.6 * sum(name.startswith(word) for name in uses)
    }
