"""Judge a sentence by its table and by its row's own sentence, which knows more than the table."""

from collections.abc import Mapping, Sequence

from boxscribe.schemas.rows import Row
from boxscribe.schemas.tokenizer import fold
from boxscribe.support.checker import Checker
from boxscribe.support.verdict import Checked, Token


def is_confirmed(checked: Checked, row: Row, checker: Checker) -> bool:
    """Whether a sentence is well formed, says only what the table or the reference says, and contradicts neither."""
    said = set(map(fold, row.sentence_tokens))
    is_invented = any(
        one.unsupported == "role" or fold(one.text) not in said for one in checked.tokens if one.unsupported
    )
    if checked.is_garbled or is_invented:
        return False
    if not checked.is_biography:
        return True
    reference, verbs = checker.check(row.fields, row.sentence_tokens).tokens, checker.pack.support.tenses
    ours, theirs = _tense(checked.tokens, verbs), _tense(reference, verbs)
    # The reference gives another date or nationality than the table, and the sentence has the table's.
    unsaid = [token for token in checked.tokens if fold(token.text) not in said]
    other = [token for token in reference if token.unsupported]
    is_other_date = any(one.is_in_date for one in unsaid) and any(one.is_in_date for one in other)
    is_other_nation = any(one.is_nationality for one in unsaid) and any(
        checker.is_nationality(one.text) for one in other
    )
    return (ours == theirs or None in (ours, theirs)) and not is_other_date and not is_other_nation


def _tense(tokens: Sequence[Token], verbs: Mapping[str, str]) -> str | None:
    """The tense of the first verb, which says whether the subject is alive."""
    return next((verbs[token.text] for token in tokens if token.text in verbs), None)
