"""Keep names whole where a tokenizer lacks some of their letters.

The model reads and writes such a word in letters that it has, "Durdevic" for "Đurđević", which a pretrained model
copies without being taught. Afterwards the word is put back as its table has it.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import regex
from anyascii import anyascii

_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")


class Speller:
    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        self._letter = lru_cache(maxsize=None)(self._spell_letter)

    def spell(self, text: str) -> str:
        """The text in characters that the tokenizer keeps."""
        return "".join(map(self._letter, text))

    def restore(self, text: str, values: Iterable[str]) -> str:
        """Spell the words of a model's text as these values of its table do. Of two spellings, the first counts."""
        originals: dict[str, str] = {}
        for word in (word for value in values for word in _WORD.findall(value)):
            originals.setdefault(self.spell(word), word)
        changed = sorted((spelt for spelt, word in originals.items() if spelt and spelt != word), key=len, reverse=True)
        if not changed:
            return text
        whole_words = regex.compile(r"(?<!\w)\L<words>(?!\w)", words=changed)
        return str(whole_words.sub(lambda match: originals[match[0]], text))

    def _spell_letter(self, letter: str) -> str:
        return letter if letter.isspace() or self._is_kept(letter) else "".join(filter(self._is_kept, anyascii(letter)))

    def _is_kept(self, letter: str) -> bool:
        ids = self._tokenizer.encode(letter, add_special_tokens=False)
        return bool(self._tokenizer.decode(ids, skip_special_tokens=True).strip() == letter)
