"""A dataset in which no check finds anything, as the starting point for damage."""

from tests.schemas.datasets import invented_row, write_dataset

SMALL_PACK = """
lang = "en"
sentences = { abbreviations = ["Dr."], holes = ["née le à"] }
"""


def dataset_with(folder, train=(), valid=(), test=(), size=200):
    """`size` valid rows with ids from 1000 on, and a further shard for each split that is given."""
    rows = [invented_row(1000 + number) for number in range(size)]
    shards = [("train", rows[2:]), ("valid", rows[:1]), ("test", rows[1:2])]
    shards += [(split, given) for split, given in [("train", train), ("valid", valid), ("test", test)] if len(given)]
    return write_dataset(folder, shards, SMALL_PACK)


def found(verdict):
    return {finding.name: finding.examples for finding in verdict.findings}
