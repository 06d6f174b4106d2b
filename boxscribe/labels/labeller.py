"""Label a row with the table tokens that its sentence mentions, and their order."""

from collections.abc import Sequence
from dataclasses import replace

from boxscribe.labels.aligner import Aligner
from boxscribe.labels.texts import Sentence
from boxscribe.labels.words import Lexicon
from boxscribe.languages.date_finder import DateFinder
from boxscribe.languages.pack import Pack
from boxscribe.schemas.rows import Mention, Row
from boxscribe.schemas.tokenizer import tokenize

LABELLER_VERSION = 3


class Labeller:
    def __init__(self, pack: Pack) -> None:
        self._lexicon, self._date_finder = Lexicon(pack), DateFinder(pack)
        self._aligner = Aligner(pack.labels, self._lexicon, self._date_finder)

    def label(
        self,
        example: Row,
        tokens: Sequence[str] | None = None,
        plan: Sequence[Mention] | None = None,
        *,
        is_biography: bool = False,
    ) -> Row:
        """Label a row. A corpus may give its own `tokens` and `plan`, but the coverage is always our alignment's.

        `is_biography` says that the row is about a person, even if it tells of no birth or death.
        """
        tokens = tokenize(example.sentence) if tokens is None else tokens
        sentence = Sentence(tokens, self._lexicon, self._date_finder)
        aligned = self._aligner.align(example.fields, self._aligner.read(example.fields, sentence, is_biography))
        plan = aligned if plan is None else plan
        selection = [[False] * len(field.tokens) for field in example.fields]
        for mention in plan:
            selection[mention.field][mention.token] = True
        covered = sentence.content.intersection(mention.position for mention in aligned)
        coverage = len(covered) / max(len(sentence.content), 1)
        return replace(example, sentence_tokens=tokens, selection=selection, plan=plan, coverage=coverage)
