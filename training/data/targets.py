"""Training targets that say only what the table supports. The stored rows stay as they are."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from boxscribe.schemas.rows import Row, Table
from boxscribe.schemas.tokenizer import detokenize
from boxscribe.support.checker import Checker
from boxscribe.support.trimmer import trim, with_place


@dataclass(frozen=True)
class SupportedTargets:
    """Trims a row's sentence to what the model is given of the row, which is `source`."""

    checkers: Mapping[str, Checker]
    source: Callable[[Row], Table]

    def __call__(self, row: Row) -> Row:
        checker, fields = self.checkers[row.lang], self.source(row).fields
        tokens = with_place(checker, fields, trim(checker, fields, checker.check(fields, row.sentence_tokens)))
        texts = [token.text for token in tokens]
        if texts == list(row.sentence_tokens):
            return row
        moved = {token.index: at for at, token in enumerate(tokens) if token.index is not None}
        plan = [replace(step, position=moved[step.position]) for step in row.plan if step.position in moved]
        return replace(row, sentence=detokenize(texts, row.lang), sentence_tokens=texts, plan=plan)
