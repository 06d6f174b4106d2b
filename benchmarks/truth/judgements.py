"""Read people's judgements of generated texts: WebNLG 2020's ratings, and Quintd's error spans."""

import gzip
import json
import re
import tarfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from lxml import etree

from boxscribe.schemas.fields import field_key, make_field
from boxscribe.schemas.rows import Field
from boxscribe.schemas.tokenizer import tokenize

_ERRORS = (0, 1, 2)
"""Quintd's types that are about truth: incorrect, not checkable and misleading."""


@dataclass(frozen=True)
class Judged:
    """A generated text with its table, and what people made of it. A higher rating is better."""

    table_number: int
    fields: Sequence[Field]
    tokens: Sequence[str]
    references: Sequence[Sequence[str]]
    ratings: Mapping[str, float]
    is_marked: Sequence[bool] = ()
    """For each token, whether it is in an error span."""


def webnlg(folder: Path, lang: str) -> Iterator[Judged]:
    [xml] = _members(folder / f"{lang}.tar.gz", rf".*with-refs-{lang}\.xml").values()
    entries = list(etree.fromstring(xml).iter("entry"))
    outputs = _members(folder / "submissions.tar.gz", rf"submissions/{lang}/(.*)/primary\.{lang}")
    for system, ratings in sorted(_members(folder / "human.tar.gz", rf"human/{lang}/(.*)/primary\.json").items()):
        lines = outputs[system].decode().split("\n") if system in outputs else []
        for number, workers in json.loads(ratings).items():
            if lines and workers:
                entry = entries[int(number) - 1]
                references = [tokenize(lex.text) for lex in entry.iter("lex") if lex.get("lang") in (lang, "", None)]
                means = {name: fmean(one[name] for one in workers.values()) for name in ("Correctness", "Relevance")}
                yield Judged(int(number), _triples(entry), tokenize(lines[int(number) - 1]), references, means)


def quintd(folder: Path, domain: str) -> Iterator[Judged]:
    [tables] = map(json.loads, _members(folder / "data.tar.gz", f"data/{domain}/test.json").values())
    files = _members(folder / "outputs.tar.gz", rf"outputs/test/{domain}/default/(.*)\.json")
    outputs = {model: json.loads(content)["generated"] for model, content in files.items()}
    for line in gzip.decompress((folder / "human.jsonl.gz").read_bytes()).splitlines():
        if (record := json.loads(line))["dataset"] == domain:
            text, table = outputs[record["model"]][record["table_idx"]]["out"], tables[record["table_idx"]]
            errors = (span for span in record["annotations"] if span["type"] in _ERRORS)
            marked = {at for span in errors for at in range(span["start"], span["start"] + len(span["text"]))}
            tokens, is_marked, start = tokenize(text), [], 0
            for token in tokens:
                is_marked.append((start := text.index(token, start)) in marked)
                start += len(token)
            ratings = {"Error spans": -fmean(is_marked or [0])}
            yield Judged(record["table_idx"], _properties(table), tokens, [[]], ratings, is_marked)


def _members(archive: Path, pattern: str) -> dict[str, bytes]:
    """The files whose names match, by the pattern's last group."""
    with tarfile.open(archive) as tar:
        matches = ((re.fullmatch(pattern, member.name), tar.extractfile(member)) for member in tar if member.isfile())
        return {match[match.re.groups]: file.read() for match, file in matches if match and file}


def _triples(entry: Any) -> list[Field]:
    """A field for each subject and each object. A Russian entry has translations for most, which are added."""
    translations = defaultdict(list)
    for link in entry.iter("link", "dbpedialink"):
        english, _, russian = link.text.replace("_", " ").split(" | ", 2)
        translations[english].append(russian)
    pairs: dict[tuple[str, str], None] = {}
    for triple in entry.iter("mtriple"):
        subject, key, value = triple.text.replace("_", " ").split(" | ", 2)
        pairs |= {("subject", subject): None, (re.sub("(?<=[a-z])(?=[A-Z])", " ", key), value.strip('"')): None}
    return [make_field(field_key(key), [value, *translations[value]]) for key, value in pairs]


def _properties(table: Mapping[str, Any]) -> list[Field]:
    if "entity" in table:
        pairs = [("name", table["entity"]), *table["properties"]]
    else:
        details = table["details"]
        groups = [*details["detailSpec"], {"category": "", "specifications": details["quickSpec"]}]
        specs = (
            (f"{group['category']} {one['name']}", one["value"]) for group in groups for one in group["specifications"]
        )
        pairs = [("name", details["name"]), *specs]
    return [make_field(field_key(key), [value]) for key, value in pairs]
