"""Warn of people whom one dataset trains on and another tests on.

A split is a hash of a page's id, and each wiki has its own ids. Datasets don't link their pages, so the names must do.
"""

import itertools
import re
import unicodedata
from collections.abc import Iterator, Sequence

from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.rows import Split
from boxscribe.training.data.subset import column

_EXAMPLES = 3
_QUALIFIER = re.compile(r"\s*\([^()]*\)\s*$")


def overlap_warnings(datasets: Sequence[Dataset]) -> Iterator[str]:
    for trained, tested in itertools.permutations(datasets, 2):
        titles = {_name(title): title for title in _titles(tested, "test")}
        names = {name for name in map(_name, _titles(trained, "train")) if name and name in titles}
        if names:
            examples = "; ".join(titles[name] for name in sorted(names)[:_EXAMPLES])
            yield (
                f"Warning: the train split of {trained.location} has {len(names):,} of the {len(titles):,} names in "
                f"the test split of {tested.location} ({examples}). If they are the same people, scores on that split "
                "will be too high. For a clean score, train on that dataset alone."
            )


def _titles(dataset: Dataset, split: Split) -> Iterator[str]:
    for shard in dataset.shards(split):
        yield from column(dataset, shard, "title")


def _name(title: str) -> str:
    """Normalize a title: `Édith Piaf (chanteuse)` is `edithpiaf`."""
    letters = unicodedata.normalize("NFKD", _QUALIFIER.sub("", title).casefold())
    return "".join(filter(str.isalnum, letters))
