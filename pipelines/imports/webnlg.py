"""WebNLG, in the XML of the challenges of 2017 (Gardent et al.) and 2020 (Castro Ferreira et al.)."""

import json
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from lxml import etree

from boxscribe.errors import InputError
from boxscribe.options import ImportOptions
from boxscribe.pipelines.imports.base import Importer, SourceRow, reference_id
from boxscribe.pipelines.imports.split_files import files_in, split_named
from boxscribe.pipelines.tabular.text import TextFile
from boxscribe.schemas.fields import camel_case_key, make_field
from boxscribe.schemas.rows import SPLITS, Field, Split
from boxscribe.schemas.tokenizer import tokenize
from boxscribe.storage.location import Location, decompressed

SUBJECT_KEY = "subject"
SEEN, UNSEEN = "seen", "unseen"

Triple = tuple[str, str, str]

_XML = re.compile(r"\.xml(?:\.gz)?$", re.IGNORECASE)
_OTHER_TASK = "semantic-parsing"
"""2020's test folder also has the texts of the reverse task, from text to triples."""
_TYPES_FILE = "rdf-to-text-generation-test-instance-types.json"
_SUBSET_OF_TYPE = {"type1": SEEN, "type2": "unseen entities", "type3": UNSEEN}
_QUOTES = re.compile(r"""^["<]|[">](?:@\w+)?$|''""")
_log = logging.getLogger(__name__)


class WebNLG(Importer):
    def __init__(self, options: ImportOptions) -> None:
        super().__init__(options)
        files = files_in(self.source)
        self._lang = self.pack.lang.partition("-")[0]
        self._parts = [
            (file, split_named(path.replace("testdata", "test")))
            for path, file in sorted(files.items())
            if _XML.search(path) and _OTHER_TASK not in file.name and self._is_in_our_language(file)
        ]
        if not self._parts:
            raise InputError(
                f"{self.source} has no XML file of WebNLG entries with texts in '{self._lang}'. Check --lang, and give "
                "the unpacked folder that has train, dev and test."
            )
        # Only the entries of 2020 say what shape their graph has.
        self.benchmark = "webnlg2020" if "shape" in next(_entries(self._parts[0][0])).attrib else "webnlg2017"
        self._types = next((file for file in files.values() if file.name == _TYPES_FILE and self._lang == "en"), None)
        has_test = any(split == "test" for _, split in self._parts)
        if has_test and not self._types and (self.benchmark, self._lang) == ("webnlg2020", "en"):
            _log.warning(f"{self.source} lacks {_TYPES_FILE}, so the subset `{SEEN}` also has the unseen entities.")
        self.files = [*(file for file, _ in self._parts), *filter(None, [self._types])]

    def __iter__(self) -> Iterator[SourceRow]:
        for file, split in self._parts:
            for entry in _entries(file):
                place, category = f"{file}, line {entry.sourceline}", entry.get("category", "")
                triples = [_triple(one, file) for one in entry.iterfind("modifiedtripleset/mtriple")]
                fields = triple_fields(triples, _translations(entry) if self._lang != "en" else {})
                table_id = "-".join(filter(None, [split, category, entry.get("size"), entry.get("eid")]))
                for number, text in enumerate(self._texts(entry) or [""], start=1):
                    yield SourceRow(
                        place,
                        self.title(fields),
                        fields,
                        text,
                        tokenize(text),
                        split,
                        reference_id(table_id, number),
                        table_id=table_id,
                        infobox=category,
                        subset=self._subset(entry, split),
                    )

    def _texts(self, entry: Any) -> list[str]:
        texts = (lex for lex in entry.iterfind("lex") if (lex.get("lang") or "en") == self._lang)
        return [" ".join(lex.findtext("text", lex.text or "").split()) for lex in texts]

    def _is_in_our_language(self, file: Location) -> bool:
        """Whether the first entry has our texts. A Russian file has English ones too, but is no English file."""
        entry = next(_entries(file), None)
        langs = set() if entry is None else {lex.get("lang") or "en" for lex in entry.iterfind("lex")}
        return self._lang in (langs - {"en"} or langs)

    def _subset(self, entry: Any, split: Split | None) -> str | None:
        if split != "test":
            return None
        if self._types:
            return _SUBSET_OF_TYPE.get(self._type_of_entry.get(entry.get("eid"), ""))
        return (SEEN if entry.get("category") in self._seen else UNSEEN) if self._seen else None

    @cached_property
    def _seen(self) -> set[str]:
        return {entry.get("category") for file, split in self._parts if split == SPLITS[0] for entry in _entries(file)}

    @cached_property
    def _type_of_entry(self) -> dict[str, str]:
        assert self._types
        try:
            return {key: str(kind) for key, kind in dict(json.loads(TextFile.of(self._types).read())).items()}
        except (ValueError, TypeError) as error:
            raise InputError(f"{self._types} is damaged ({error}). Get a complete copy of it.") from None


def triple_fields(triples: Sequence[Triple], translations: Mapping[str, str]) -> list[Field]:
    """Make a field `subject` for each subject, followed by its properties. Subjects that are no object come first."""

    def field(key: str, name: str, subject: str) -> Field:
        value = name if translations.get(name, name) == name else f"{translations[name]} ({name})"
        made = make_field(key, [value])
        return Field(made.key, made.value, made.tokens, entity=subject)

    by_subject: dict[str, list[Field]] = {}
    for subject, predicate, value in triples:
        own = by_subject.setdefault(subject, [field(SUBJECT_KEY, subject, subject)])
        own.append(field(camel_case_key(predicate), value, subject))
    objects = {value for _, _, value in triples}
    return [one for subject in sorted(by_subject, key=objects.__contains__) for one in by_subject[subject]]


def _entries(file: Location) -> Iterator[Any]:
    try:
        with decompressed(file) as stream:
            for _, entry in etree.iterparse(stream, tag="entry", resolve_entities=False, no_network=True):
                yield entry
                entry.clear()
    except etree.XMLSyntaxError as error:
        raise InputError(f"{file} isn't valid XML: {error.msg}. Get a complete copy of it.") from None


def _triple(element: Any, file: Location) -> Triple:
    parts = [_name(part) for part in (element.text or "").split(" | ")]
    if len(parts) != 3 or not all(parts):
        raise InputError(
            f"{file}, line {element.sourceline}: '{(element.text or '')[:60]}' isn't subject | property | object. "
            "Correct it."
        )
    return parts[0], parts[1], parts[2]


def _translations(entry: Any) -> dict[str, str]:
    """The names in the entry's language, by their English ones, from its `sameAs` links."""
    links = ((link.text or "").partition(" | sameAs | ") for link in entry.iter("dbpedialink", "link"))
    return {_name(english): _name(own) for english, _, own in links if _name(own)}


def _name(text: str) -> str:
    """A resource or a literal as people write it, without underscores and quotation marks."""
    return " ".join(_QUOTES.sub("", text.strip()).replace("_", " ").split())
