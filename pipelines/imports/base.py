"""What an importer gives: the rows of a source, before they have an id, a split or labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from boxscribe.pipelines.languages.pack import Pack
from boxscribe.schemas.fields import field_key
from boxscribe.schemas.rows import Field, Mention, Split
from boxscribe.storage.location import Location


@dataclass(frozen=True)
class Entry:
    """One row of a source. `id`, `split` and `plan` are None where the source gives none."""

    place: str
    title: str
    fields: Sequence[Field]
    text: str
    tokens: Sequence[str]
    split: Split | None
    id: str | None = None
    plan: Sequence[Mention] | None = None

    @property
    def lack(self) -> str | None:
        """The reason to reject it, if there is one."""
        return "empty_text" if not self.text.strip() else None if self.fields else "empty_table"


class Corpus(Protocol):
    """A source, opened by its importer. It can be read more than once."""

    def __init__(self, source: Location, pack: Pack) -> None: ...

    @property
    def files(self) -> Sequence[Location]: ...

    def __iter__(self) -> Iterator[Entry]: ...


def split_tokens(line: str) -> list[str]:
    """Only the ASCII space separates tokens: corpora have no-break spaces inside theirs."""
    return [token for token in line.replace("\t", " ").split(" ") if token]


def tokenized_field(name: str, tokens: Sequence[str], entity: str | None = None, group: str | None = None) -> Field:
    return Field(field_key(name) or "_", " ".join(tokens), tokens, entity=entity, group=group)


def name_in(fields: Sequence[Field], pack: Pack) -> str:
    """Something to call a row by, where its source has no titles."""
    keys = {"name", *map(field_key, pack.tables.name_fields)}
    return next((field.value for field in (*(field for field in fields if field.key in keys), *fields)), "")
