"""The files of Nema et al. (2018): a line of field names, and a line with as many tokens for each, padded."""

from collections.abc import Iterator

from boxscribe.errors import InputError
from boxscribe.pipelines.imports.base import Entry, name_in, split_tokens, tokenized_field
from boxscribe.pipelines.imports.split_files import find_bundles
from boxscribe.pipelines.languages.pack import Pack
from boxscribe.schemas.rows import Field
from boxscribe.storage.location import Location

_NAMES, _CONTENT, _SUMMARY = _PATTERNS = ("*_field", "*_content", "*_summary")
_FILLERS = frozenset(["<pad>", "<none>"])
_NOT_TEXT = _FILLERS | {"<s>", "</s>", "<eos>"}


class Nema:
    def __init__(self, source: Location, pack: Pack) -> None:
        self._pack = pack
        self._bundles = find_bundles(source, _PATTERNS)
        self.files = [file for bundle in self._bundles for file in bundle.files.values()]

    def __iter__(self) -> Iterator[Entry]:
        for bundle in self._bundles:
            bundle.require(_CONTENT)
            bundle.require(_SUMMARY)
            for number, lines in bundle.side_by_side(_PATTERNS):
                place = bundle.place(_CONTENT, number)
                fields = list(_fields(split_tokens(lines[_NAMES]), split_tokens(lines[_CONTENT]), place))
                tokens = [token for token in split_tokens(lines[_SUMMARY]) if token not in _NOT_TEXT]
                yield Entry(place, name_in(fields, self._pack), fields, " ".join(tokens), tokens, bundle.split)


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
