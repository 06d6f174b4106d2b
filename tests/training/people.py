"""Invented people, as rows and as datasets."""

import random
from collections import Counter

import pyarrow.parquet as pq

from boxscribe.languages.pack import Pack, shipped_languages
from boxscribe.schemas.base import fingerprint
from boxscribe.schemas.check_results import Verdict
from boxscribe.schemas.dataset import MANIFEST, PACK, VERDICT, Dataset
from boxscribe.schemas.manifest import Counts, Manifest, Shard
from boxscribe.schemas.rows import TITLE_KEY, Field, Mention, Row, Table, rows_to_arrow
from boxscribe.schemas.tokenizer import tokenize
from boxscribe.storage.location import Location

SYLLABLES = ["ka", "lo", "mi", "ren", "tu", "vas", "zor", "bel", "qui", "dan"]
MONTHS = ["January", "March", "May", "July"]
JOBS = ["Painter", "Chemist", "Singer", "Judge", "Poet"]


def table(lang="en", **values):
    return Table(lang, [Field(key, value, tokenize(value)) for key, value in values.items()])


def person(number, lang="en"):
    """Names are all but unique, so a model can say them only by copying. A table's jobs have capitals."""
    dice = random.Random(number)

    def name():
        return "".join(dice.choices(SYLLABLES, k=4)).capitalize()

    title, born = f"{name()} {name()}", f"{dice.randint(1, 9)} {dice.choice(MONTHS)} {dice.randint(1950, 1959)}"
    jobs = dice.sample(JOBS, dice.randint(1, 2))
    values = {"birth_date": born, "occupation": ", ".join(jobs)}
    if dice.random() < 0.5:
        values["spouse"] = " ".join(name() for _ in range(dice.randint(1, 4)))
    fields = table(**{TITLE_KEY: title}, **dict(dice.sample(sorted(values.items()), len(values)))).fields

    sentence = f"{title} (born {born}) is a {' and '.join(jobs).lower()}."
    tokens = tokenize(sentence)
    places = {
        token.lower(): (m, w)
        for m, field in enumerate(fields)
        for w, token in enumerate(field.tokens)
        if field.key != "spouse"
    }
    plan = [Mention(*places[token.lower()], at, "exact") for at, token in enumerate(tokens) if token.lower() in places]
    planned = {(mention.field, mention.token) for mention in plan}
    selection = [[(m, w) in planned for w in range(len(field.tokens))] for m, field in enumerate(fields)]
    return Row(
        f"{lang}:{number}", lang, number, 1, None, title, "person", fields, sentence, tokens, selection, plan, 1, []
    )


def people(count, first=0, lang="en"):
    return [person(number, lang) for number in range(first, first + count)]


def write_dataset(folder, *, train=(40, 20, 4), valid=(9,), test=(12,), lang="en", passed=True):
    """A dataset with shards of these sizes. `passed=None` leaves it unchecked."""
    location, shards, counts = Location.of(folder), [], Counter()
    for split, sizes in {"train": train, "valid": valid, "test": test}.items():
        for index, size in enumerate(sizes):
            path = f"data/split={split}/part-{index}.parquet"
            with (location / path).create() as file:
                pq.write_table(rows_to_arrow(people(size, counts.total(), lang)), file)
            file = location / path
            shards.append(Shard(path=path, split=split, rows=size, size=file.size(), sha256=file.sha256()))
            counts[split] += size
    (location / PACK).write_text(Pack.shipped(lang).text if lang in shipped_languages() else f'lang = "{lang}"\n')
    Manifest(
        fingerprint=fingerprint([shard.sha256 for shard in shards]),
        origin="dump",
        lang=lang,
        licence="CC0",
        inputs=[],
        settings={},
        versions={},
        shards=shards,
        reject_shards=[],
        counts=Counts(pages=counts.total(), rows=counts, rejects={}, skipped={}),
    ).write(location / MANIFEST)
    dataset = Dataset.open(location)
    if passed is not None:
        Verdict(
            passed=passed,
            findings=[],
            rows=counts.total(),
            manifest_sha256=dataset.manifest_sha256(),
            thresholds={},
            checks_version=1,
        ).write(location / VERDICT)
    return dataset
