"""Turn rendered text into final text: remove the sentinels, and the punctuation that dropped content leaves behind."""

import html
import re
import unicodedata

from boxscribe import sentinels
from boxscribe.languages.name_patterns import any_of
from boxscribe.languages.pack import Pack
from boxscribe.pipelines.wikitext.preprocess import replace_markup
from boxscribe.schemas.tokenizer import fold
from boxscribe.schemas.writing_systems import DIRECTION_MARKS

MARKUP = re.compile(
    r"\[\[|\]\]|\{\{|\}\}|\{\||\|\}|'''|<!--|-->|__[A-Z]+__|&(?:[a-z]{2,8}|#\d+|#x[0-9a-fA-F]+);"
    r"|</?(?:ref|br|small|span|div|sup|sub|nowiki|li|ul|font|center|b|i|p)\b|\b\d+px\b|\|\s*\w+\s*="
)
"""Wiki markup that is left in rendered text. The pattern is valid in both Python's `re` and RE2."""

_ENTITY = re.compile(r"&#?\w{1,32};")
_INVISIBLE = re.compile(f"[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u2060\ufeff{DIRECTION_MARKS}]")
_IPA_LETTERS = "ˈˌːəɪʊɛɔæʁʃʒɑɒɐɜʌŋθðɲʎɾɹɡɫʲɨʔ"
_WRITTEN_IPA = re.compile(
    rf"(?<!\w)/(?=[^/]{{0,60}}?[{_IPA_LETTERS}])[^/\d();]{{1,80}}/(?!\w)"
    rf"|\[(?=[^\]]{{0,60}}?[{_IPA_LETTERS}])[^\[\]\d]{{1,80}}\]"
)
_ENCLOSED_OMISSION = re.compile(rf"[\[/] ?{sentinels.OMITTED} ?[\]/]")
_LABEL = re.compile(r"(?<=[(\[;,])([^()\[\];,:\d]++)(:?)$")
_LONGEST_LABEL = 60
_STYLE = re.compile(f"[{sentinels.LINK_START}-{sentinels.AGE}{sentinels.DROPPED}{sentinels.HOLES}]")
_STRAY_PUNCTUATION = [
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
_HAS_STRAY_PUNCTUATION = re.compile(r'[(\[][ ,;:)\]–—-]|[ ,;:][)\],;.]|""|«')
_STRAY_NON_LATIN = re.compile(
    r"""
      [ ]?（[ 、，；：;,]*+） | 「」 | 『』                      # empty brackets
    | (?<=（)[ 、，；：;,]++ | (?<=\()[、，；،؛]++                # punctuation just inside one
    | [、，；;,][ ]?(?=[）、，；。]) | [،؛][ ]?(?=[)،؛.])         # or before more punctuation
    | [ ](?=[、。،।])
    """,
    re.VERBOSE,
)
_HAS_NON_LATIN_PUNCTUATION = re.compile("[（）「『、，；。،؛।]")
_ITEM_SEPARATOR = re.compile(f"([{sentinels.ITEM}{sentinels.BREAK}]| [·•] )")
_ITEM_EDGES = " ,;:·•/、，،"


class Postprocessor:
    def __init__(self, pack: Pack) -> None:
        languages = [name for name in pack.locale.languages.values() if " " not in name]
        self._filler = re.compile(any_of([*pack.sentences.fillers, *languages]) + "[:.：]?|:", re.I)
        self._languages = {name.casefold() for name in pack.locale.languages.values()}
        self._stop_words = pack.stop_words
        self._drop_text = re.compile("|".join(pack.tables.drop_text) or "(?!)")

    def title(self, title: str) -> str:
        """Clean a page title. It should be plain text, but some exports give the HTML with which it is displayed."""
        text = self._clean(replace_markup(title)) if "<" in title or "&" in title else " ".join(title.split())
        return unicodedata.normalize("NFC", text or title)

    def sentence(self, rendered: str) -> str:
        items = (self._clean(item) for item in rendered.replace(sentinels.BREAK, " ").split(sentinels.ITEM))
        return _join(list(filter(None, items)))

    def items(self, rendered: str) -> list[str]:
        """Split a value into list items. A line break starts a new item, unless the line continues the last one."""
        items: list[str] = []
        pieces = _ITEM_SEPARATOR.split(rendered)
        for separator, piece in zip(["", *pieces[1::2]], pieces[::2], strict=True):
            if not (text := self._drop_text.sub("", self._clean(piece)).strip()):
                continue
            if items and (text[0] in "(（" or (separator == sentinels.BREAK and self._continues(items[-1], text))):
                items[-1] += " " + text
            else:
                items.append(text)
        return [item for item in (item.strip(_ITEM_EDGES) for item in items) if any(map(str.isalnum, item))]

    def _continues(self, item: str, line: str) -> bool:
        before, _, last = item.rpartition(" ")
        at_break = ("" if before[-1:].isdigit() else last, line.partition(" ")[0])  # 6 ft 2 in
        linked = any(word.islower() and fold(word) in self._stop_words for word in at_break)
        return linked or item[-1] in ":–-&" or item.count("(") > item.count(")")

    def _clean(self, text: str) -> str:
        if not text.isascii():
            text = _STYLE.sub("", text)
        if "&" in text:
            text = _ENTITY.sub(lambda entity: sentinels.ANY.sub("", html.unescape(entity[0])), text)
        if not text.isascii():
            text = _WRITTEN_IPA.sub(sentinels.OMITTED, text)
        text = " ".join(_INVISIBLE.sub("", text).split())
        if sentinels.OMITTED in text:
            text = self._remove_omissions(text)
        if not text.isascii() and _HAS_NON_LATIN_PUNCTUATION.search(text):
            text = _STRAY_NON_LATIN.sub("", _STRAY_NON_LATIN.sub("", text))
        if _HAS_STRAY_PUNCTUATION.search(text):
            for pattern, replacement in _STRAY_PUNCTUATION * 2:
                text = pattern.sub(replacement, text)
        return unicodedata.normalize("NFC", text.strip())

    def _remove_omissions(self, text: str) -> str:
        """Remove each OMITTED sentinel, with the fillers before it and any fillers between it and a closing bracket."""
        kept, *pieces = _ENCLOSED_OMISSION.sub(sentinels.OMITTED, text).split(sentinels.OMITTED)
        for piece in pieces:
            kept = self._without_label(kept.rstrip())
            while (word := re.split(r"[ (\[;,（、，；]", kept[-40:])[-1]) and self._filler.fullmatch(word):
                kept = kept[: -len(word)].rstrip()
            word, bracket, rest = piece.partition(")")
            if bracket and all(map(self._filler.fullmatch, word.split())):
                piece = bracket + rest
            piece = piece.lstrip()
            kept += piece if kept[-1:] in "([（、，" or piece[:1] in ";,)）、，" else " " + piece
        return kept

    def _without_label(self, text: str) -> str:
        """Remove a language's label of several words from the end, as in `(Brazilian Portuguese:`."""
        if not (label := _LABEL.search(text[-_LONGEST_LABEL:])):
            return text
        words = label[1].casefold().split()
        others = sum(not self._filler.fullmatch(word) for word in words)
        is_label = " ".join(words) in self._languages or (
            label[2] and others <= 1 and not self._languages.isdisjoint(words)
        )
        return text[: -len(label[0])].rstrip() if is_label else text


def _join(items: list[str]) -> str:
    """Join the items of a list inside a sentence with commas, except next to other punctuation."""
    text = "".join(items[:1])
    for item in items[1:]:
        text += item if item[0] in ".,;:)" or text[-1] == "(" else " " + item if text[-1] in ",;:" else ", " + item
    return text
