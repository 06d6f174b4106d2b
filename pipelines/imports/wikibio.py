"""WikiBio (Lebret, Grangier and Auli 2016): a line of `.box` is a table, as `field_N:token` between tabs."""

import re
from collections.abc import Iterator
from itertools import islice

from boxscribe.errors import InputError
from boxscribe.pipelines.imports.base import SourceRow
from boxscribe.pipelines.imports.corpus import CorpusImporter, ParallelFiles, split_tokens, tokenized_field
from boxscribe.schemas.rows import TITLE_KEY, Field

BOX, SUMMARY, SENTENCES, COUNTS, IDS, TITLES = "*.box", "*.summary", "*.sent", "*.nb", "*.id", "*.title"

_NONE = "<none>"
_ITEM = re.compile(r"(.*?)_(\d{1,9}):(.*)", re.DOTALL)


class WikiBio(CorpusImporter):
    patterns = (BOX, SUMMARY, SENTENCES, COUNTS, IDS, TITLES)

    def __iter__(self) -> Iterator[SourceRow]:
        for part in self.parts:
            for number, lines, sentence in _with_first_sentences(part):
                place = part.place(BOX, number)
                fields, tokens = _fields(lines[BOX], place), split_tokens(sentence)
                titles = (field.value for field in fields if field.key == TITLE_KEY)
                title = lines.get(TITLES) or next(titles, None) or self.title(fields)
                row_id = lines[IDS].strip() if IDS in lines else None
                yield SourceRow(place, title, fields, " ".join(tokens), tokens, part.split, row_id)


def _with_first_sentences(part: ParallelFiles) -> Iterator[tuple[int, dict[str, str], str]]:
    """Add each table's sentence: from `.summary`, or the first of as many lines of `.sent` as `.nb` says."""
    if SUMMARY in part.files or SENTENCES not in part.files:
        part.require(SUMMARY, ", or *.sent with *.nb")
        for number, lines in part.zip_lines([BOX, SUMMARY, IDS, TITLES]):
            yield number, lines, lines[SUMMARY]
        return
    part.require(COUNTS, ", or rename *.sent to *.summary if it has one line for each table")
    _check_counts(part)
    sentences = part.lines(SENTENCES)
    for number, lines in part.zip_lines([BOX, COUNTS, IDS, TITLES]):
        article = list(islice(sentences, int(lines[COUNTS])))
        yield number, lines, article[0] if article else ""


def _check_counts(part: ParallelFiles) -> None:
    counted = 0
    for number, line in enumerate(part.lines(COUNTS), start=1):
        if not line.strip().isdecimal():
            raise InputError(f"{part.place(COUNTS, number)}: '{line[:40]}' is not a count of sentences. Correct it.")
        counted += int(line)
    if counted != (present := part.count(SENTENCES)):
        raise InputError(
            f"{part.files[COUNTS]} counts {counted:,} sentences, but {part.files[SENTENCES]} has {present:,} "
            "lines. Get complete copies of them."
        )


def _fields(line: str, place: str) -> list[Field]:
    named: list[tuple[str, list[str]]] = []
    last_name, last_number = None, 0
    for item in filter(None, line.split("\t")):
        if match := _ITEM.fullmatch(item):
            name, number, token = match[1], int(match[2]), match[3]
        elif item.endswith(f":{_NONE}"):
            continue
        else:
            raise InputError(f"{place}: '{item[:40]}' isn't of the form field_1:token. Correct it.")
        if name != last_name or number <= last_number:
            named.append((name, []))
        last_name, last_number = name, number
        if token not in ("", _NONE):
            named[-1][1].append(token)
    fields = [tokenized_field(name, tokens) for name, tokens in named if tokens]
    return sorted(fields, key=lambda field: field.key != TITLE_KEY)
