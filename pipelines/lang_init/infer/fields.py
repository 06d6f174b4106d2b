"""Which fields of infoboxes state no fact: pictures, their captions, layout, and the title again."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from boxscribe.messages import counted
from boxscribe.pipelines.lang_init.articles import PICTURE, Article
from boxscribe.pipelines.lang_init.evidence import Entry, share
from boxscribe.pipelines.lang_init.template_calls import Call, can_be_named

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
    is_by_picture: bool


class Fields:
    """Every filled field of the sample's infoboxes, the commonest key first."""

    def __init__(self, articles: Sequence[Article], infoboxes: Sequence[Sequence[Call]]) -> None:
        uses: dict[str, list[_Use]] = defaultdict(list)
        self._boxes: Counter[str] = Counter()
        self._bare_boxes: Counter[str] = Counter()
        for article, boxes in zip(articles, infoboxes, strict=True):
            for box in boxes:
                since_picture = len(box.named) + _CAPTION_WITHIN
                for key, text in box.named.items():
                    since_picture = 0 if PICTURE.search(text) else since_picture + 1
                    if text:
                        uses[key].append(_Use(text, article.title, box.name, since_picture <= _CAPTION_WITHIN))
                self._boxes[box.name] += 1
                self._bare_boxes[box.name] += since_picture > len(box.named)
        common = sorted(uses.items(), key=lambda field: (-len(field[1]), field[0]))
        self._uses = {key: found for key, found in common if len(found) >= _MIN_USES and can_be_named(key)}

    def to_drop(self) -> Iterator[Entry]:
        for key, uses in self._uses.items():
            texts = [use.text for use in uses]
            kind = next((kind for kind, fit in _KINDS.items() if share(texts, fit.fullmatch) >= 0.5), None)
            if kind:
                yield Entry(key, f"{counted(len(uses), 'value')}, mostly {kind}")
            elif key.isdecimal():
                yield Entry(key, "a position, and no name")
            elif self._goes_with_picture(uses):
                yield Entry(key, f"guessed: {counted(len(uses), 'value')}, nearly always just after a picture")

    def naming(self) -> Iterator[Entry]:
        for key, uses in self._uses.items():
            if (named := share(uses[:: len(uses) // 50 + 1], _repeats_title)) >= 0.6:
                yield Entry(key, f"repeats the title in {named:.0%} of its uses")

    def _goes_with_picture(self, uses: Sequence[_Use]) -> bool:
        """A fact that merely follows the picture is also given where there is none, and a caption or a width isn't."""
        hosts = Counter(use.infobox for use in uses)
        expected_alone = sum(count * self._bare_boxes[name] / self._boxes[name] for name, count in hosts.items())
        alone = sum(not use.is_by_picture for use in uses)
        return expected_alone >= _MIN_USES and alone <= min(expected_alone / 4, len(uses) / 6)


def _repeats_title(use: _Use) -> bool:
    """In any order, and with or without spaces."""
    words, title = (_WORD.findall(text.partition(" (")[0].casefold()) for text in (use.text, use.title))
    return bool(words) and (set(words) == set(title) or "".join(words) == "".join(title))
