"""The files of Nema et al. (2018): a line of field names, and a line with as many tokens for each, padded."""

from collections.abc import Iterator

from boxscribe.errors import InputError
from boxscribe.pipelines.imports.base import SourceRow
from boxscribe.pipelines.imports.corpus import CorpusImporter, split_tokens, tokenized_field
from boxscribe.schemas.rows import Field

_NAMES, _CONTENT, _SUMMARY = _PATTERNS = ("*_field", "*_content", "*_summary")
_FILLERS = frozenset(["<pad>", "<none>"])
_NOT_TEXT = _FILLERS | {"<s>", "</s>", "<eos>"}


class Nema(CorpusImporter):
    patterns = _PATTERNS

    def __iter__(self) -> Iterator[SourceRow]:
        for part in self.parts:
            part.require(_CONTENT)
            part.require(_SUMMARY)
            for number, lines in part.zip_lines(_PATTERNS):
                place = part.place(_CONTENT, number)
                fields = list(_fields(split_tokens(lines[_NAMES]), split_tokens(lines[_CONTENT]), place))
                tokens = [token for token in split_tokens(lines[_SUMMARY]) if token not in _NOT_TEXT]
                yield SourceRow(place, self.title(fields), fields, " ".join(tokens), tokens, part.split)


def _fields(names: list[str], content: list[str], place: str) -> Iterator[Field]:
    width = len(content) // len(names) if names else 0
    if width * len(names) != len(content):
        raise InputError(
            f"{place}: {len(content)} tokens can't be shared evenly among {len(names)} fields. "
            "Fill each field up with <pad>."
        )
    for index, name in enumerate(names):
        if tokens := [token for token in content[index * width : (index + 1) * width] if token not in _FILLERS]:
            yield tokenized_field(name, tokens)
