"""Learn the words that announce a birth or a death, and those that start the clause after the subject."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise, takewhile

from boxscribe.labels.words import Lexicon
from boxscribe.messages import counted
from boxscribe.pipelines.lang_init.evidence import Learned
from boxscribe.pipelines.lang_init.infer.mentions import Biography, Use

_MIN_USES = 3
_CUE_DISTANCE = 3
_MIN_CUE_PRECISION = 0.6
_MIN_BREAK_PRECISION = 0.8


def find_cues(dates: Iterable[Use], event: str) -> list[Learned]:
    """The words and signs that stand shortly before these dates, and hardly anywhere else."""
    starts = {use.biography.sentence: use.said[0] for use in dates}
    near, anywhere, in_dates = Counter[str](), Counter[str](), Counter[str]()
    for sentence, start in starts.items():
        first = sentence.date_spans.get(start, (start,))[0]
        before = reversed(sentence.tokens[max(first - _CUE_DISTANCE, 0) : first])
        near.update(set(takewhile(lambda token: token not in "(—–-", before)))
        anywhere.update(sentence.tokens)
        in_dates.update(sentence.tokens[at] for at in sentence.date_spans)
    cues = [
        token
        for token, count in _ranked(near)
        if token in "*†" or (_is_common_word(token) and 3 * in_dates[token] < count)
        if count >= max(_MIN_USES, len(starts) / 100, _MIN_CUE_PRECISION * anywhere[token])
    ]
    # In "born on", only the first word is the cue.
    second = Counter(word for sentence in starts for before, word in pairwise(sentence.tokens) if before in cues)
    return [
        Learned(cue, f"{near[cue]:,} of its {anywhere[cue]:,} uses are before a date of {event}")
        for cue in cues
        if 3 * second[cue] < anywhere[cue]
    ]


def find_breaks(biographies: Sequence[Biography], cues: Collection[str], lexicon: Lexicon) -> list[Learned]:
    """The stop words and dashes that mostly follow the subject: its name, or the bracket or comma after its dates."""
    after, anywhere = Counter[str](), Counter[str]()
    for biography in biographies:
        pairs = enumerate(pairwise(tokens := biography.sentence.tokens))
        after.update({token for at, (before, token) in pairs if before in ",)）" or at in biography.title[-1:]})
        anywhere.update(set(tokens))
    return [
        Learned(token, f"follows the subject in {count:,} of {counted(anywhere[token], 'sentence')}")
        for token, count in _ranked(after)
        if token in "—–" or (_is_common_word(token) and not any(word.is_content for word in lexicon.words(token)))
        if token not in cues and count >= max(_MIN_USES, len(biographies) / 50, _MIN_BREAK_PRECISION * anywhere[token])
    ]


def _is_common_word(token: str) -> bool:
    return token.isalpha() and not token[0].isupper()


def _ranked(counts: Counter[str]) -> list[tuple[str, int]]:
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))
