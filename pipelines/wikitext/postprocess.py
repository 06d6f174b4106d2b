"""From text with marks to final text, without the debris that dropped things leave."""

import html
import re
import unicodedata

from boxscribe.pipelines import sentinels as marks
from boxscribe.pipelines.languages.name_patterns import any_of
from boxscribe.pipelines.languages.pack import Pack
from boxscribe.pipelines.wikitext.preprocess import mark_up
from boxscribe.schemas.tokenizer import fold
from boxscribe.schemas.writing_systems import DIRECTION_MARKS

_ENTITY = re.compile(r"&#?\w{1,32};")
_INVISIBLE = re.compile(f"[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u2060\ufeff{DIRECTION_MARKS}]")
_IPA_LETTERS = "ˈˌːəɪʊɛɔæʁʃʒɑɒɐɜʌŋθðɲʎɾɹɡɫʲɨʔ"
_WRITTEN_IPA = re.compile(
    rf"(?<!\w)/(?=[^/]{{0,60}}?[{_IPA_LETTERS}])[^/\d();]{{1,80}}/(?!\w)"
    rf"|\[(?=[^\]]{{0,60}}?[{_IPA_LETTERS}])[^\[\]\d]{{1,80}}\]"
)
_ENCLOSED_MUTE = re.compile(rf"[\[/] ?{marks.MUTE} ?[\]/]")
_STYLE = re.compile(f"[{marks.LINK_START}-{marks.AGE}{marks.DROPPED}{marks.HOLES}]")
_DEBRIS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"([(\[])[ ,;:]++", r"\1"),
        (r"(?<![ ,;:])[ ,;:]++(?=[)\]])", ""),
        (r' ?(?:\([–—-]?\)|\[\]|""|« ?»)', ""),
        (r", ?(?=[,;])|(?<=;) ?[,;]", ""),
        (r" (?=,|\.(?: |$))", ""),
        (r"[,;](?=\.$)", ""),
    ]
]
_HAS_DEBRIS = re.compile(r'[(\[][ ,;:)\]–—-]|[ ,;:][)\],;.]|""|«')
_OTHER_DEBRIS = re.compile(
    r"""
      [ ]?（[ 、，；：;,]*+） | 「」 | 『』                      # empty brackets
    | (?<=（)[ 、，；：;,]++ | (?<=\()[、，；،؛]++                # a mark that opens one
    | [、，；;,][ ]?(?=[）、，；。]) | [،؛][ ]?(?=[)،؛.])         # or stands before another
    | [ ](?=[、。،।])
    """,
    re.VERBOSE,
)
_HAS_OTHER_PUNCTUATION = re.compile("[（）「『、，；。،؛।]")
_BETWEEN_ITEMS = re.compile(f"([{marks.ITEM}{marks.BREAK}]| [·•] )")
_ITEM_EDGES = " ,;:·•/、，،"


class Postprocessor:
    def __init__(self, pack: Pack) -> None:
        languages = [name for name in pack.locale.languages.values() if " " not in name]
        self._filler = re.compile(any_of([*pack.sentences.fillers, *languages]) + "[:.：]?|:", re.I)
        self._stop_words = pack.stop_words
        self._drop_text = re.compile("|".join(pack.tables.drop_text) or "(?!)")

    def title(self, title: str) -> str:
        """A title is plain text, but some exports give the HTML with which it is displayed."""
        text = self._text(mark_up(title)) if "<" in title or "&" in title else " ".join(title.split())
        return unicodedata.normalize("NFC", text or title)

    def sentence(self, marked: str) -> str:
        items = (self._text(item) for item in marked.replace(marks.BREAK, " ").split(marks.ITEM))
        return _join(list(filter(None, items)))

    def items(self, marked: str) -> list[str]:
        """A value's list items. A line break parts two, unless the second only continues the first."""
        items: list[str] = []
        pieces = _BETWEEN_ITEMS.split(marked)
        for separator, piece in zip(["", *pieces[1::2]], pieces[::2], strict=True):
            if not (text := self._drop_text.sub("", self._text(piece)).strip()):
                continue
            if items and (text[0] in "(（" or (separator == marks.BREAK and self._continues(items[-1], text))):
                items[-1] += " " + text
            else:
                items.append(text)
        return [item for item in (item.strip(_ITEM_EDGES) for item in items) if any(map(str.isalnum, item))]

    def _continues(self, item: str, line: str) -> bool:
        before, _, last = item.rpartition(" ")
        joints = ("" if before[-1:].isdigit() else last, line.partition(" ")[0])  # 6 ft 2 in
        linked = any(word.islower() and fold(word) in self._stop_words for word in joints)
        return linked or item[-1] in ":–-&" or item.count("(") > item.count(")")

    def _text(self, marked: str) -> str:
        text = marked
        if not text.isascii():
            text = _STYLE.sub("", text)
        if "&" in text:
            text = _ENTITY.sub(lambda entity: marks.ANY.sub("", html.unescape(entity[0])), text)
        if not text.isascii():
            text = _WRITTEN_IPA.sub(marks.MUTE, text)
        text = " ".join(_INVISIBLE.sub("", text).split())
        if marks.MUTE in text:
            text = self._without_mutes(text)
        if not text.isascii() and _HAS_OTHER_PUNCTUATION.search(text):
            text = _OTHER_DEBRIS.sub("", _OTHER_DEBRIS.sub("", text))
        if _HAS_DEBRIS.search(text):
            for pattern, replacement in _DEBRIS * 2:
                text = pattern.sub(replacement, text)
        return unicodedata.normalize("NFC", text.strip())

    def _without_mutes(self, text: str) -> str:
        """Each mute takes along the fillers before it, and those after it that close a bracket."""
        kept, *pieces = _ENCLOSED_MUTE.sub(marks.MUTE, text).split(marks.MUTE)
        for piece in pieces:
            kept = kept.rstrip()
            while (word := re.split(r"[ (\[;,（、，；]", kept[-40:])[-1]) and self._filler.fullmatch(word):
                kept = kept[: -len(word)].rstrip()
            word, bracket, rest = piece.partition(")")
            if bracket and all(map(self._filler.fullmatch, word.split())):
                piece = bracket + rest
            piece = piece.lstrip()
            kept += piece if kept[-1:] in "([（、，" or piece[:1] in ";,)）、，" else " " + piece
        return kept


def _join(items: list[str]) -> str:
    """A list inside a sentence has commas between its items, but not next to other punctuation."""
    text = "".join(items[:1])
    for item in items[1:]:
        text += item if item[0] in ".,;:)" or text[-1] == "(" else " " + item if text[-1] in ",;:" else ", " + item
    return text
