"""A planner that only counts: it says what is usually said, in the usual order.

python -m benchmarks.papers.frequency DATASET [--split valid]
"""

import argparse
import dataclasses
import itertools
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Self

from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.rows import SPLITS, Row, Table, planned_tokens
from boxscribe.training.metrics.plans import plan_items
from boxscribe.training.metrics.scorers import Comparison, PlanScorer

_THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7)
_TUNING_ROWS = 1000

Slot = tuple[str, int, int]
"""A key, how often the table has had it before, and a place in its value."""


@dataclass(frozen=True)
class FrequencyPlanner:
    share: Mapping[Slot, float]
    """Of the tables that have the slot, those whose plan mentions its word."""
    rank: Mapping[str, float]
    """How far into a plan a key is first mentioned, on average, from 0 to 1."""
    threshold: float = 0.5

    @classmethod
    def count(cls, rows: Iterable[Row]) -> Self:
        shown, said, ranks = Counter[Slot](), Counter[Slot](), defaultdict(list)
        for row in rows:
            # Of two equal words, a plan points at only one, but either would have done.
            items = set(_gold(row))
            for slot, place in _slots(row.table):
                shown[slot] += 1
                said[slot] += plan_items(row.fields, [place])[0] in items
            keys = [row.fields[step.field].key for step in row.plan]
            for key in dict.fromkeys(keys):
                ranks[key].append(keys.index(key) / len(keys))
        # One unmentioned table more keeps a slot that was seen once from being certain.
        share = {slot: said[slot] / (count + 1) for slot, count in shown.items()}
        return cls(share, {key: sum(seen) / len(seen) for key, seen in ranks.items()})

    @classmethod
    def fit(cls, dataset: Dataset) -> Self:
        """Count on the training rows, and choose the threshold on the validation rows."""
        counted, rows = cls.count(dataset.rows("train")), list(itertools.islice(dataset.rows("valid"), _TUNING_ROWS))
        planners = (dataclasses.replace(counted, threshold=threshold) for threshold in _THRESHOLDS)
        return max(planners, key=lambda planner: planner.scores(rows)["dld"]) if rows else counted

    def plan(self, table: Table) -> list[tuple[int, int]]:
        """Fields and tokens, with nothing said twice."""
        places = [place for slot, place in _slots(table) if self.share.get(slot, 0) > self.threshold]
        places.sort(key=lambda place: self.rank.get(table.fields[place[0]].key, 1))
        first: dict[str, tuple[int, int]] = {}
        for item, place in zip(plan_items(table.fields, places), places, strict=True):
            first.setdefault(item, place)
        return list(first.values())

    def scores(self, rows: Iterable[Row]) -> dict[str, float]:
        return PlanScorer().scores([Comparison(plan_items(r.fields, self.plan(r.table)), [_gold(r)]) for r in rows])


def _gold(row: Row) -> list[str]:
    return plan_items(row.fields, planned_tokens(row))


def _slots(table: Table) -> Iterator[tuple[Slot, tuple[int, int]]]:
    """The slot and the place of each token that is no punctuation."""
    before = Counter[str]()
    for index, field in enumerate(table.fields):
        for position, token in enumerate(field.tokens):
            if any(map(str.isalnum, token)):
                yield (field.key, before[field.key], position), (index, position)
        before[field.key] += 1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--split", choices=SPLITS, default="test")
    options = parser.parse_args()
    data = Dataset.open(options.dataset)
    print(json.dumps(FrequencyPlanner.fit(data).scores(data.rows(options.split)), indent=2))
