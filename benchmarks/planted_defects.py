"""How many planted defects the audit finds, and how many valid rows it flags.

    python -m benchmarks.planted_defects DATASET [--seed N] [--misses]

DATASET is an English build. Each kind of defect goes into 2% of its rows, and no row gets two.
"""

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random

from benchmarks.defects import IN_ONE_ROW, NEAR_SENTENCE, NEAR_TABLE, SAME, Form
from boxscribe.labels.labeller import Labeller
from boxscribe.languages.pack import Pack
from boxscribe.pipelines.audit.scan import audit_scan
from boxscribe.pipelines.writer.shards import PartWriter, publish
from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.rows import SPLITS, Row, Split, rows_to_arrow
from boxscribe.storage.location import Location

SHARE = 0.02

_COPIES: dict[str, tuple[Sequence[Split], dict[str, list[Form]]]] = {
    "duplicate_sentence": (["train"], {"sentence": SAME}),
    "duplicate_table": (["train"], {"fields": SAME}),
    "near_duplicate_sentence": (["train"], {"sentence": NEAR_SENTENCE}),
    "near_duplicate_table": (["train"], {"fields": NEAR_TABLE}),
    "split_leakage": (["valid", "test"], {"sentence": SAME, "fields": SAME}),
    "near_split_leakage": (["valid", "test"], {"sentence": NEAR_SENTENCE, "fields": NEAR_TABLE}),
}
"""For each kind: the splits that get the copy, and the forms in which a part of an earlier training row is copied."""


@dataclass(frozen=True)
class Score:
    """`before` counts the rows found in the dataset as it was, and `new_alarms` the untouched rows found only now."""

    kind: str
    planted: int
    missed: Sequence[Row]
    before: int
    new_alarms: int

    @property
    def recall(self) -> float:
        return 1 - len(self.missed) / self.planted


class _Planter:
    def __init__(self, clean: Dataset, seed: int) -> None:
        self._labeller = Labeller(Pack.load(clean.pack_text(), clean.location))
        self._rng = Random(seed)
        self.rows = [row for split in SPLITS for row in clean.rows(split)]
        self.splits = [split for split in SPLITS for _ in range(clean.manifest.counts.rows.get(split, 0))]
        self.touched: set[int] = set()

    def plant(self, kind: str, excluded: set[int]) -> Iterator[int]:
        """Damage rows, none of them in `excluded`, and yield their numbers."""
        for _ in range(round(SHARE * len(self.rows))):
            if kind in IN_ONE_ROW:
                number, damaged = self._damage(self._rng.choice(IN_ONE_ROW[kind]), SPLITS, excluded)
            else:
                splits, parts = _COPIES[kind]
                part = self._rng.choice(list(parts))
                original, copy = self._damage(self._rng.choice(parts[part]), ["train"], excluded, half=0)
                number, host = self._damage(lambda row, _: row, splits, excluded, half=1)
                damaged = replace(host, **{part: getattr(copy, part)})
                assert original < number
            self.rows[number] = self._labeller.label(damaged)
            yield number

    def _damage(
        self, form: Form, splits: Sequence[Split], excluded: set[int], half: int | None = None
    ) -> tuple[int, Row]:
        """Damage a random free row. The audit flags the later of two copies, so originals come from `half` 0."""
        for _ in range(100 * len(self.rows)):
            number = self._rng.randrange(len(self.rows))
            is_free = number not in self.touched and number not in excluded
            is_eligible = is_free and self.splits[number] in splits and half in (None, 2 * number // len(self.rows))
            if is_eligible and (damaged := form(self.rows[number], self._rng)):
                self.touched.add(number)
                return number, damaged
        raise SystemExit("Too few rows can take a defect. Give a larger English dataset.")


def scores(clean: Dataset, seed: int) -> list[Score]:
    before = _hits(clean)
    planter = _Planter(clean, seed)
    planted = {kind: set(planter.plant(kind, before[kind])) for kind in (*_COPIES, *IN_ONE_ROW)}
    with tempfile.TemporaryDirectory() as folder:
        with PartWriter(Location.of(folder), 0) as part:
            for split in SPLITS:
                rows = (row for row, of_row in zip(planter.rows, planter.splits, strict=True) if of_row == split)
                part.add_rows(rows_to_arrow(rows), split)
        manifest = clean.manifest.model_copy(update={"shards": part.shards(), "reject_shards": []})
        after = _hits(publish(Location.of(folder), manifest, clean.pack_text()))
    return [
        Score(
            kind,
            planted=len(numbers),
            missed=[planter.rows[number] for number in sorted(numbers - after[kind])],
            before=len(before[kind]),
            new_alarms=len(after[kind] - before[kind] - planter.touched),
        )
        for kind, numbers in planted.items()
    ]


def _hits(dataset: Dataset) -> dict[str, set[int]]:
    """Return the rows that each check hits, numbered split by split, whatever the order of the shards."""
    by_split = [shard for split in SPLITS for shard in dataset.shards(split)]
    ordered = replace(dataset, manifest=dataset.manifest.model_copy(update={"shards": by_split}))
    return {name: set(rows.tolist()) for name, rows in audit_scan(ordered).found.rows.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset", type=Dataset.open)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--misses", action="store_true", help="print the rows that weren't found")
    arguments = parser.parse_args()
    print("| Defect | Planted | Recall | Found before planting | New alarms in untouched rows |\n|---|--:|--:|--:|--:|")
    for score in scores(arguments.dataset, arguments.seed):
        print(f"| `{score.kind}` | {score.planted} | {score.recall:.1%} | {score.before:,} | {score.new_alarms} |")
        for row in score.missed if arguments.misses else ():
            print("   ", row.sentence, {field.key: field.value for field in row.fields})


if __name__ == "__main__":
    main()
