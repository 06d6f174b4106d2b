"""WikiBio (Lebret, Grangier and Auli 2016): a line of `.box` is a table, as `field_N:token` between tabs."""

import re
from collections.abc import Iterator
from itertools import islice

from boxscribe.errors import InputError
from boxscribe.pipelines.imports.base import Entry, name_in, split_tokens, tokenized_field
from boxscribe.pipelines.imports.split_files import Bundle, find_bundles
from boxscribe.pipelines.languages.pack import Pack
from boxscribe.schemas.rows import TITLE_KEY, Field
from boxscribe.storage.location import Location

BOX, SUMMARY, SENTENCES, COUNTS, IDS, TITLES = "*.box", "*.summary", "*.sent", "*.nb", "*.id", "*.title"

_NONE = "<none>"
_ITEM = re.compile(r"(.*?)_(\d{1,9}):(.*)", re.DOTALL)


class WikiBio:
    def __init__(self, source: Location, pack: Pack) -> None:
        self._pack = pack
        self._bundles = find_bundles(source, [BOX, SUMMARY, SENTENCES, COUNTS, IDS, TITLES])
        self.files = [file for bundle in self._bundles for file in bundle.files.values()]

    def __iter__(self) -> Iterator[Entry]:
        for bundle in self._bundles:
            for number, lines, sentence in _with_first_sentences(bundle):
                place = bundle.place(BOX, number)
                fields, tokens = _fields(lines[BOX], place), split_tokens(sentence)
                titles = (field.value for field in fields if field.key == TITLE_KEY)
                title = lines.get(TITLES) or next(titles, None) or name_in(fields, self._pack)
                row_id = lines[IDS].strip() if IDS in lines else None
                yield Entry(place, title, fields, " ".join(tokens), tokens, bundle.split, row_id)


def _with_first_sentences(bundle: Bundle) -> Iterator[tuple[int, dict[str, str], str]]:
    """`.summary` has one for each table. `.sent` has all of an article's sentences, and `.nb` says how many."""
    if SUMMARY in bundle.files or SENTENCES not in bundle.files:
        bundle.require(SUMMARY, ", or *.sent with *.nb")
        yield from (
            (number, lines, lines[SUMMARY]) for number, lines in bundle.side_by_side([BOX, SUMMARY, IDS, TITLES])
        )
        return
    bundle.require(COUNTS, ", or rename *.sent to *.summary if it has one line for each table")
    _check_counts(bundle)
    sentences = bundle.lines(SENTENCES)
    for number, lines in bundle.side_by_side([BOX, COUNTS, IDS, TITLES]):
        article = list(islice(sentences, int(lines[COUNTS])))
        yield number, lines, article[0] if article else ""


def _check_counts(bundle: Bundle) -> None:
    counted = 0
    for number, line in enumerate(bundle.lines(COUNTS), start=1):
        if not line.strip().isdecimal():
            raise InputError(f"{bundle.place(COUNTS, number)}: '{line[:40]}' is no count of sentences. Correct it.")
        counted += int(line)
    if counted != (present := bundle.count(SENTENCES)):
        raise InputError(
            f"{bundle.files[COUNTS]} counts {counted:,} sentences, but {bundle.files[SENTENCES]} has {present:,} "
            "lines. Get whole copies of them."
        )


def _fields(line: str, place: str) -> list[Field]:
    named: list[tuple[str, list[str]]] = []
    last_name, last_number = None, 0
    for item in filter(None, line.split("\t")):
        if fit := _ITEM.fullmatch(item):
            name, number, token = fit[1], int(fit[2]), fit[3]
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
