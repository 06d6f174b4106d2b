"""Infer which infobox fields state no fact: pictures, captions, layout, and repeats of the title."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from boxscribe.messages import counted
from boxscribe.pipelines.lang_init.articles import PICTURE, Article
from boxscribe.pipelines.lang_init.evidence import Learned, fraction
from boxscribe.pipelines.lang_init.template_calls import VALID_NAME

_MIN_USES = 3
_CAPTION_WITHIN = 3
_KINDS = {
    "pictures": re.compile(rf"(?:\[\[)?[^\[\]{{}}\n]*{PICTURE.pattern}(?:\|.*\]\])?\W*", re.I | re.S),
    "sizes": re.compile(r"\d*x?\d+ ?(?:px|em)", re.I),
    "colours": re.compile(r"#[0-9a-f]{3}|#[0-9a-f]{6}|(?=\d*[a-f])[0-9a-f]{6}", re.I),
    "styles or switches": re.compile(r"[a-z-]+ ?: ?[^;]+;.*|[a-z]+(?:_[a-z]+)+"),
}
_WORD = re.compile(r"\w+")


@dataclass(frozen=True, slots=True)
class _Use:
    text: str
    title: str
    infobox: str
    follows_picture: bool


class FieldStats:
    """The non-empty fields of the sample's infoboxes, the most frequent key first."""

    def __init__(self, articles: Sequence[Article]) -> None:
        uses: dict[str, list[_Use]] = defaultdict(list)
        self._boxes: Counter[str] = Counter()
        self._pictureless: Counter[str] = Counter()
        for article in articles:
            for box in article.infoboxes:
                since_picture = len(box.named) + _CAPTION_WITHIN
                for key, text in box.named.items():
                    since_picture = 0 if PICTURE.search(text) else since_picture + 1
                    if text:
                        uses[key].append(_Use(text, article.title, box.name, since_picture <= _CAPTION_WITHIN))
                self._boxes[box.name] += 1
                self._pictureless[box.name] += since_picture > len(box.named)
        common = sorted(uses.items(), key=lambda field: (-len(field[1]), field[0]))
        self._uses = {key: found for key, found in common if len(found) >= _MIN_USES and VALID_NAME.fullmatch(key)}

    def drop_fields(self) -> Iterator[Learned]:
        for key, uses in self._uses.items():
            texts = [use.text for use in uses]
            kind = next((kind for kind, pattern in _KINDS.items() if fraction(texts, pattern.fullmatch) >= 0.5), None)
            if kind:
                yield Learned(key, f"{counted(len(uses), 'value')}, mostly {kind}")
            elif key.isdecimal():
                yield Learned(key, "a position, and no name")
            elif self._depends_on_picture(uses):
                yield Learned(key, f"guessed: {counted(len(uses), 'value')}, nearly always just after a picture")

    def name_fields(self) -> Iterator[Learned]:
        for key, uses in self._uses.items():
            if (named := fraction(uses[:: len(uses) // 50 + 1], _repeats_title)) >= 0.6:
                yield Learned(key, f"repeats the title in {named:.0%} of its uses")

    def _depends_on_picture(self, uses: Sequence[_Use]) -> bool:
        """Whether a field is filled only after a picture, as a caption is. A fact also appears without one."""
        boxes = Counter(use.infobox for use in uses)
        expected_alone = sum(count * self._pictureless[name] / self._boxes[name] for name, count in boxes.items())
        alone = sum(not use.follows_picture for use in uses)
        return expected_alone >= _MIN_USES and alone <= min(expected_alone / 4, len(uses) / 6)


def _repeats_title(use: _Use) -> bool:
    """Whether the value has the title's words, in any order, or its letters with other spacing."""
    words, title = (_WORD.findall(text.partition(" (")[0].casefold()) for text in (use.text, use.title))
    return bool(words) and (set(words) == set(title) or "".join(words) == "".join(title))
