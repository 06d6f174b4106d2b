"""Learn the other forms in which sentences give a table's words: their suffixes, and the adjectives of countries."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from rapidfuzz.distance import Prefix

from boxscribe.labels.texts import Value
from boxscribe.labels.words import Lexicon, Word
from boxscribe.messages import counted
from boxscribe.pipelines.lang_init.evidence import Learned
from boxscribe.pipelines.lang_init.infer.mentions import Biography, Use

_MIN_ROOT_LETTERS = 4
_MAX_SUFFIX_LETTERS = 4
_MAX_VALUE_WORDS = 4
_MIN_ROOTS = 4
_MIN_TOGETHER = 3
_MIN_DICE = 0.4
_MIN_PRECISION = 0.7


def find_suffixes(biographies: Iterable[Biography]) -> list[Learned]:
    """The endings in which a word of a short value and an unexplained word of its sentence differ, after many roots."""
    examples: dict[str, dict[str, str]] = defaultdict(dict)
    for biography in biographies:
        by_start = defaultdict(list)
        for said in _unexplained(biography):
            by_start[said.text[:_MIN_ROOT_LETTERS]].append(said.text)
        for word in (word for value in biography.values[1:] if _is_short(value) for word in value.words):
            for other in by_start.get(word.text[:_MIN_ROOT_LETTERS], ()) if word.text.isalpha() else ():
                root = other[: Prefix.similarity(word.text, other)]
                if _MIN_ROOT_LETTERS <= len(root) >= max(len(word.text), len(other)) - _MAX_SUFFIX_LETTERS:
                    for suffix in filter(None, (word.text[len(root) :], other[len(root) :])):
                        examples[suffix].setdefault(root, f"{word.text}, {other}")
    ranked = sorted(examples.items(), key=lambda item: (-len(item[1]), item[0]))
    return [
        Learned(suffix, f"after {counted(len(roots), 'root')}, as in {next(iter(roots.values()))}")
        for suffix, roots in ranked
        if len(roots) >= _MIN_ROOTS
    ]


def find_demonyms(nationalities: Iterable[Use], lexicon: Lexicon) -> dict[str, list[Learned]]:
    """Each country's adjective, if no suffix leads to it: the word that goes with it best, by Dice's coefficient."""
    rows: dict[tuple[Word, ...], list[set[Word]]] = defaultdict(list)
    for use in nationalities:
        if tuple(word.text for word in use.value.words) in lexicon.countries:
            rows[tuple(use.value.words)].append(set(_unexplained(use.biography)))
    anywhere = Counter(word for sentences in rows.values() for words in sentences for word in words)
    found = {}
    for country, sentences in rows.items():
        together = Counter(word for words in sentences for word in words)
        dice = {word: 2 * count / (len(sentences) + anywhere[word]) for word, count in together.items()}
        best = max(dice, key=lambda word: (dice[word], word.text), default=None)
        if not best or not best.roots.isdisjoint(country[-1].roots):
            continue
        if dice[best] >= _MIN_DICE and together[best] >= max(_MIN_TOGETHER, _MIN_PRECISION * anywhere[best]):
            evidence = f"in {together[best]:,} of its {counted(len(sentences), 'sentence')}"
            found[" ".join(word.text for word in country)] = [Learned(best.text, evidence)]
    return dict(sorted(found.items()))


def _is_short(value: Value) -> bool:
    return len(value.words) <= _MAX_VALUE_WORDS * len(set(value.phrase_of))


def _unexplained(biography: Biography) -> Iterator[Word]:
    """The words of the sentence that no field has."""
    in_table = {word.text for value in biography.values for word in value.words}
    return (
        word
        for word in biography.sentence.words
        if word.is_specific and word.text not in in_table and word.text.isalpha()
    )
