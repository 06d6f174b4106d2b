"""Infer stop words, abbreviations and sentence openers from the prose of the leads."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Literal

import regex

from boxscribe.messages import counted
from boxscribe.pipelines.lang_init.articles import GAP, Article, bare_text
from boxscribe.pipelines.lang_init.evidence import Learned, fraction
from boxscribe.pipelines.lang_init.template_calls import Call
from boxscribe.schemas.tokenizer import tokenize

_MAX_ARTICLES = 4000
_MAX_STOP_WORDS = 60
_MAX_OPENERS = 30
_MIN_USES = 3
_SHORT = 4
_LONGEST_ABBREVIATION = 7
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*")
_DOTTED = regex.compile(r"(?<![\w.'’-])(\p{L}[\p{L}\p{M}]*(?:\.-?\p{L}+)*|\d{1,2})\.(?=[\s,;)]|$) ?(?=(\w+|.|$))")
_LINK_LABEL = re.compile(r"\[\[([^\[\]]++)\]\]")
_IDEOGRAPH = regex.compile(r"\p{Ideographic}")


def _min_document_frequency(word: str) -> float:
    """The fraction of leads that a stop word must be in. An ideograph, usually part of a word, needs the most."""
    return 0.75 if _IDEOGRAPH.match(word) else 0.04 if len(word) <= _SHORT else 0.12


class WordStats:
    """Word counts over the leads, with what follows each word that has a dot."""

    def __init__(self, articles: Sequence[Article]) -> None:
        self._leads = [[bare_text(paragraph) for paragraph in article.paragraphs] for article in articles]
        self.paragraphs = [paragraph for lead in self._leads for paragraph in lead]
        wikitext = [paragraph for article in articles for paragraph in article.paragraphs]
        links = (link for paragraph in wikitext for link in _LINK_LABEL.findall(paragraph))
        self.linked = Counter(name.strip().lower() for link in links for name in set(link.split("|")))
        """Counts of the targets and labels of links, in lower case."""
        self._counts = Counter(word for paragraph in self.paragraphs for word in _WORD.findall(paragraph))
        self._dotted: dict[str, list[str]] = defaultdict(list)
        for paragraph in self.paragraphs:
            for word, following in _DOTTED.findall(paragraph):
                self._dotted[word].append(following)
        self._openers = self._count_openers()

    def stop_words(self, months: Collection[str]) -> list[Learned]:
        """Find words in many leads that are almost never links: short ones, and very frequent ones."""
        leads = self._leads[:: len(self._leads) // _MAX_ARTICLES + 1]
        frequency = Counter(token for lead in leads for token in dict.fromkeys(tokenize(" ".join(lead))))
        entries = [
            Learned(word, f"in {count / len(leads):.0%} of leads")
            for word, count in frequency.most_common(10 * _MAX_STOP_WORDS)
            if count >= max(_MIN_USES, len(leads) * _min_document_frequency(word))
            and word not in months
            and _WORD.match(word)
            and word == word.lower()
            and self.linked[word] <= count / 50
            and len(self._dotted.get(word, ())) <= self._counts[word] / 10
        ]
        return entries[:_MAX_STOP_WORDS]

    def openers(self, stop_words: Collection[str]) -> list[Learned]:
        found = ((word.lower(), count) for word, count in self._openers.most_common())
        others = [(word, count) for word, count in found if word not in stop_words]
        return [Learned(word, f"opens {counted(count, 'sentence')}") for word, count in others[:_MAX_OPENERS]]

    def abbreviations(self) -> tuple[list[Learned], list[Learned]]:
        """Find the abbreviations that never end a sentence, and those that may."""
        never: list[Learned] = []
        final: list[Learned] = []
        for word, following in sorted(self._dotted.items(), key=lambda dotted: (-len(dotted[1]), dotted[0])):
            are_initials = word.isupper() and (len(word) == 1 or "." in word)
            if len(following) < _MIN_USES or len(word) > _LONGEST_ABBREVIATION or word.isdigit() or are_initials:
                continue
            kinds = Counter(map(self._classify, following))
            continues, ends = kinds["continues"] / len(following), kinds["ends"] / len(following)
            is_always_dotted = "." in word or len(following) >= 0.7 * self._counts[word]
            # In verb-final languages some verbs always have a dot too, but they are lower case or end paragraphs.
            is_caseless = word.lower() == word.upper()
            is_title = len(word) <= _SHORT and (word.istitle() or (is_caseless and len(following) >= 4 * _MIN_USES))
            evidence = f"{counted(len(following), 'use')}, and {ends:.0%} clearly end a sentence"
            if ends <= 0.03 and (continues >= 0.8 or (is_always_dotted and (is_title or continues >= 0.3))):
                never.append(Learned(f"{word}.", evidence))
            elif is_always_dotted and continues >= 0.3 and (len(word) <= _SHORT or "." in word):
                final.append(Learned(f"{word}.", evidence))
        return never, final

    def ordinal_dot(self, months: Collection[str]) -> str | None:
        """The evidence that `2.` is an ordinal, or None if it isn't."""
        following = [word for number, words in self._dotted.items() if number.isdigit() for word in words]
        continues = fraction(following, lambda word: word[:1].islower() or word in months)
        if len(following) >= _MIN_USES and continues >= 0.5:
            return f"a month or a word in lower case follows {continues:.0%} of {len(following):,} such numbers"
        return None

    def fillers(self, pronunciations: Sequence[Call]) -> Iterator[Learned]:
        """Find the words that are mainly used to introduce a pronunciation."""
        before = (_WORD.findall(bare_text(re.split(r"[(;,|}]", call.before)[-1]))[-2:] for call in pronunciations)
        for word, count in Counter(word for words in before for word in words).most_common():
            if count >= max(_MIN_USES, self._counts[word] / 4):
                yield Learned(word, f"before {counted(count, 'pronunciation')}")

    def _count_openers(self) -> Counter[str]:
        """Count the words that are capitalised after a clear sentence end, and hardly anywhere else."""
        after_dots = Counter(word for following in self._dotted.values() for word in following)
        ends = (following for word, following in self._dotted.items() if len(word) > _SHORT and word.islower())
        titled = (word for following in ends for word in following if word.istitle() and len(word) > 1)
        found = Counter(word for word in titled if self._counts[word.lower()] > self._counts[word] - after_dots[word])
        return Counter({word: count for word, count in found.items() if count >= _MIN_USES})

    def _classify(self, following: str) -> Literal["ends", "continues", "unclear"]:
        """What the word after a dot shows about the sentence. "" is the end of the paragraph."""
        if not following or following in self._openers:
            return "ends"
        is_continued = following[0].islower() or following[0].isdigit() or following in ",;)"
        return "continues" if is_continued and following != GAP else "unclear"
