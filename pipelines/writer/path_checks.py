"""Keep a command's output out of the dataset that it reads."""

from boxscribe.errors import InputError
from boxscribe.schemas.dataset import DATA, REJECTS, Dataset
from boxscribe.storage.location import Location


def require_outside_shards(out: Location, dataset: Dataset) -> None:
    for folder in (dataset.location / DATA, dataset.location / REJECTS):
        if out.is_within(folder):
            raise InputError(f"--out {out} is in {folder}, which must hold only shards. Choose a place outside it.")
