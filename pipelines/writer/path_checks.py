"""Keep a command's output out of the dataset that it reads."""

import os

from boxscribe.errors import InputError
from boxscribe.schemas.dataset import DATA, REJECTS, Dataset
from boxscribe.storage.location import Location


def is_within(inner: Location, outer: Location) -> bool:
    """Whether `inner` is `outer` or lies below it, with symbolic links resolved."""
    path, folder = (f"{os.path.realpath(at.url) if at.is_local else at.url}/" for at in (inner, outer))
    return path.startswith(folder)


def require_outside_shards(out: Location, dataset: Dataset) -> None:
    for folder in (dataset.location / DATA, dataset.location / REJECTS):
        if is_within(out, folder):
            raise InputError(f"--out {out} is in {folder}, which must hold only shards. Choose a place outside it.")
