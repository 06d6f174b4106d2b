"""Choose the rows that a run trains on, and refuse datasets that can't be trained on."""

from collections.abc import Sequence

from boxscribe.errors import InputError
from boxscribe.schemas.dataset import Dataset
from boxscribe.training.data.subset import RowFilter


def choose_rows(datasets: Sequence[Dataset], row_filter: RowFilter, unchecked: bool) -> list[Dataset]:
    if not datasets:
        raise InputError("There is nothing to train on. Give at least one dataset.")
    for dataset in datasets:
        if not unchecked:
            dataset.require_passed()
        if not _has_training_rows(dataset):
            raise InputError(f"{dataset.location} has no rows in its train split. Build it from more pages.")
    row_filter.check(datasets)
    chosen = list(map(row_filter.apply, datasets))
    for dataset in chosen:
        if not _has_training_rows(dataset):
            raise InputError(
                f"--infobox and --exclude-infobox leave no training row of {dataset.location}. "
                "Admit more types, or leave out this dataset."
            )
    return chosen


def _has_training_rows(dataset: Dataset) -> bool:
    return any(shard.rows for shard in dataset.shards("train"))
