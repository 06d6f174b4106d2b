"""The key of a study, which says whose sentence each item is. Raters never see it."""

import random
import string
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from boxscribe.schemas.base import VersionedJson

KEY_FILE = "key.json"
SHEETS = "sheets"


@dataclass(frozen=True)
class Item:
    """One sentence on one rater's sheet."""

    rater: int
    table: str
    system: str


class Key(VersionedJson):
    fingerprint: str
    """A hash of the tables, the sentences and the criteria."""
    dataset: str
    split: str
    systems: list[str]
    criteria: list[str]
    items: dict[str, Item]
    """By the code that a sheet shows, in the sheets' order."""


def shuffled_items(seed: str, rater: int, tables: Sequence[str], systems: Sequence[str]) -> Iterator[tuple[str, Item]]:
    """Put the tables, and each table's systems, in this rater's own order, and give each item a code: kqxb-2-17b.

    A code names the study, the rater and the place on the sheet. No spreadsheet takes it for a number or a date.
    """
    study, rng = "".join(random.Random(seed).choices("bcdfghjklmnpqrstvwxz", k=4)), random.Random(f"{seed} {rater}")
    for number, table in enumerate(rng.sample(tables, len(tables)), start=1):
        for letter, system in zip(string.ascii_lowercase, rng.sample(systems, len(systems)), strict=False):
            yield f"{study}-{rater}-{number}{letter}", Item(rater, table, system)
