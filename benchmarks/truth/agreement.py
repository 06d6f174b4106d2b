"""The checker's agreement with people, beside that of PARENT and of the rule of `--faithful`.

    python -m benchmarks.truth.agreement ../shared/data/benchmarks

The checker was tuned on the tables of even number, and these figures are for the others.
"""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy.stats import spearmanr

from benchmarks.truth.judgements import Judged, quintd, webnlg
from boxscribe.languages.pack import Pack
from boxscribe.schemas.rows import Row
from boxscribe.schemas.writing_systems import lower
from boxscribe.support.checker import Checker
from boxscribe.training.data.vocabulary import Vocabulary, VocabularyConfig
from boxscribe.training.faithfulness import FactWords, TableFacts
from boxscribe.training.metrics.parent import parent

Marker = Callable[[Judged], Sequence[bool]]
"""Marks the unsupported tokens of a text."""


def checker_marks(lang: str) -> Marker:
    checker = Checker(Pack.shipped(lang))
    return lambda text: [token.unsupported is not None for token in checker.check(text.fields, text.tokens).tokens]


def rule_marks(texts: Sequence[Judged], lang: str) -> Marker:
    """The rule for numbers and names. It learns which words are names from the texts themselves."""
    rows = (Row("", lang, None, None, None, "", "", text.fields, "", text.tokens) for text in texts)
    vocabulary = Vocabulary.count(rows, VocabularyConfig())
    names = set(vocabulary.names[lang])

    def marks(text: Judged) -> list[bool]:
        words = list(map(lower, text.tokens))
        lacking = set(FactWords(words, names.intersection(words)).unsupported(TableFacts.of(text.fields)))
        return [word in lacking for word in words]

    return marks


def parent_score(text: Judged) -> float:
    """The best over the references. Quintd has none, which leaves PARENT's agreement with the table."""
    tokens, values = list(map(lower, text.tokens)), [list(map(lower, field.tokens)) for field in text.fields]
    return max(parent(tokens, list(map(lower, reference)), values) for reference in text.references)


def f_score(found: Sequence[Sequence[bool]], texts: Sequence[Judged]) -> str:
    ours, theirs = np.concatenate(found), np.concatenate([text.is_marked for text in texts])
    hits = (ours & theirs).sum()
    return f"{hits / ours.sum():.2f} / {hits / theirs.sum():.2f} / {2 * hits / (ours.sum() + theirs.sum()):.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tuning", action="store_true", help="score the tables of even number")
    args = parser.parse_args()
    corpora = {
        "WebNLG 2020, English": ("en", list(webnlg(args.folder / "webnlg2020", "en"))),
        "WebNLG 2020, Russian": ("ru", list(webnlg(args.folder / "webnlg2020", "ru"))),
        "Quintd, Wikidata": ("en", list(quintd(args.folder / "quintd", "wikidata"))),
        "Quintd, products": ("en", list(quintd(args.folder / "quintd", "gsmarena"))),
    }
    print("| Texts | Count | Judgement | Checker | PARENT | Numbers and names |\n|---|--:|---|--:|--:|--:|")
    for name, (lang, every) in corpora.items():
        texts = [text for text in every if text.table_number % 2 != args.tuning]
        ours, rule = (list(map(marks, texts)) for marks in (checker_marks(lang), rule_marks(every, lang)))
        scores = (
            [-fmean(one or [0]) for one in ours],
            list(map(parent_score, texts)),
            [-fmean(one or [0]) for one in rule],
        )
        for rating in texts[0].ratings:
            people = [text.ratings[rating] for text in texts]
            cells = " | ".join(f"{spearmanr(score, people).statistic:.2f}" for score in scores)
            print(f"| {name} | {len(texts):,} | {rating}, ρ | {cells} |")
        if any(text.is_marked for text in texts):
            print(f"| | | Marked tokens, P / R / F | {f_score(ours, texts)} | | {f_score(rule, texts)} |")


if __name__ == "__main__":
    main()
