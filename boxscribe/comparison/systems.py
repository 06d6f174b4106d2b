"""Read the outputs of several systems, each a run or a file, for the same tables."""

import logging
import os
from collections.abc import Sequence
from itertools import combinations
from pathlib import PurePosixPath

from boxscribe.errors import InputError
from boxscribe.options import RunLike
from boxscribe.predict.prediction_files import read_output
from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.rows import Split
from boxscribe.storage.location import Location
from boxscribe.training.data.subset import RowFilter
from boxscribe.training.evaluation.external import SystemOutput
from boxscribe.training.evaluation.report import scorable_split
from boxscribe.training.evaluation.significance import MOST_SYSTEMS

_log = logging.getLogger(__name__)


def read_systems(
    dataset: Dataset, systems: Sequence[RunLike], split: Split, encoding: str | None, max_rows: int | None = None
) -> dict[str, SystemOutput]:
    """Each system's output by its name, for the split or a fixed sample. A run is evaluated, unless it has been."""
    places = [Location.of(system if isinstance(system, str | os.PathLike) else system.location) for system in systems]
    _require_distinct(places)
    examples = list(dataset.examples(scorable_split(dataset, split)))
    sample = RowFilter(max_rows={split: max_rows} if max_rows else {}).apply(dataset)
    sampled = list(sample.examples(split)) if max_rows else examples
    outputs = {}
    # Files come first, so that a mistake in one shows before a run has decoded for minutes.
    for place, system in sorted(zip(places, systems, strict=True), key=lambda pair: pair[0].is_folder()):
        if place.is_folder():
            outputs[place] = read_output(_predictions_of(system, sample, split), sample, split, sampled)
        else:
            outputs[place] = read_output(place, dataset, split, examples, encoding, sample=sampled).only(sampled)
    if odd := next((place for place in places if outputs[place].task != outputs[places[0]].task), None):
        raise InputError(
            f"{places[0]} has {outputs[places[0]].task}s, and {odd} has {outputs[odd].task}s. Give systems of one kind."
        )
    return {name: outputs[place] for name, place in zip(system_names(places), places, strict=True)}


def system_names(places: Sequence[Location]) -> list[str]:
    """Name each system by its file or folder, or where those are alike, by the parts of its path that differ."""
    paths = [PurePosixPath(str(place)) for place in places]
    if len({path.name for path in paths}) == len(paths):
        stems = [path.name if place.is_folder() else path.stem for place, path in zip(places, paths, strict=True)]
        return stems if len(set(stems)) == len(stems) else [path.name for path in paths]
    shared = 0
    while len({path.parts[-shared - 1 :] for path in paths}) == 1:
        shared += 1
    own = [path.parts[: len(path.parts) - shared] for path in paths]

    def name(parts: Sequence[str]) -> str:
        length = 1
        while sum(other[-length:] == parts[-length:] for other in own) > 1:
            length += 1
        return "/".join(parts[-length:])

    return list(map(name, own))


def _require_distinct(places: Sequence[Location]) -> None:
    if len(places) > MOST_SYSTEMS:
        raise InputError(f"{len(places):,} systems have too many pairs to test. Give at most {MOST_SYSTEMS}.")
    for place in places:
        if not place.exists():
            raise InputError(f"{place}: no such file or folder. A system is a run, or a file of outputs.")
    for first, second in combinations(places, 2):
        if str(first.resolved()) == str(second.resolved()):
            raise InputError(f"{second} is given twice. Give each system once.")


def _predictions_of(system: RunLike, dataset: Dataset, split: Split) -> Location:
    from boxscribe.training.evaluation.evaluate import evaluate  # Files alone need no torch.
    from boxscribe.training.inference.run import Run

    run = Run.open(system)
    if run.reads == "plan":
        _log.warning(
            f"{run.location} is a realizer, so it is given the dataset's own plans. To start from tables, give the "
            "predictions file of `evaluate --planner` in its place."
        )
    return evaluate(run, dataset, split=split).predictions
