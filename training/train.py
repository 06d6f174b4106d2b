"""From datasets to a run folder. All that can be refused is refused before Ray starts."""

import dataclasses
import logging
from collections.abc import Mapping, Sequence
from typing import Any

import safetensors.torch

from boxscribe.errors import InputError
from boxscribe.messages import counted
from boxscribe.schemas.base import fingerprint
from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.output_marker import claim, would_resume
from boxscribe.schemas.run_files import CHECKPOINTS, CONTENTS, MARKER, PACKS, VOCABULARY, WEIGHTS
from boxscribe.storage.location import Location
from boxscribe.training.config import inherit_settings
from boxscribe.training.data.leakage import overlap_warnings
from boxscribe.training.data.subset import RowFilter
from boxscribe.training.data.vocabulary import Vocabulary
from boxscribe.training.engine.loop import TrainSpec
from boxscribe.training.engine.metrics_log import following
from boxscribe.training.engine.single_process import STARTING_POINT, fit_in_process
from boxscribe.training.engine.warm_start import WarmStart
from boxscribe.training.inference.run import Run, RunManifest, StoredVocabulary, TrainedOn
from boxscribe.training.ray_train.cluster import ray_cluster
from boxscribe.training.resources import Backend, Resources

_log = logging.getLogger(__name__)


def train(
    datasets: Sequence[Dataset],
    out: Location,
    *,
    model: str | None = None,
    preset: str | None = None,
    settings: Mapping[str, Any] | None = None,
    init_from: Run | None = None,
    row_filter: RowFilter | None = None,
    workers: int = 1,
    gpus_per_worker: float | None = None,
    address: str | None = None,
    min_workers: int | None = None,
    accumulate: int = 1,
    wait: float = Resources.wait,
    backend: Backend | None = None,
    in_process: bool = False,
    unchecked: bool = False,
    overwrite: bool = False,
) -> Run:
    """Train a model, or resume its training, or open it if it is finished.

    The arguments from `workers` to `backend` are those of `Resources`.
    `in_process` trains here, as one worker without Ray, and gives the same run.
    """
    preset = preset or (init_from.manifest.preset if init_from else "cpu")
    origin = WarmStart(inherit_settings(init_from.settings if init_from else None, model, preset, settings), init_from)
    origin.check(out)
    resolved, row_filter = origin.settings, row_filter or RowFilter()
    chosen = _choose_rows(datasets, row_filter, unchecked)
    resources = Resources(workers, gpus_per_worker, address, min_workers, accumulate, wait, backend)
    resources.check()
    packs = {lang: init_from.pack_text(lang) for lang in init_from.langs} if init_from else {}
    packs |= {dataset.manifest.lang: dataset.pack_text() for dataset in datasets}
    checksums = origin.checksums()
    # Files count by their content, wherever they lie.
    identity = fingerprint([resolved.model, resolved.flat() | checksums, [d.manifest.fingerprint for d in chosen]])
    resumes = would_resume(out, "run", identity, CONTENTS, overwrite)
    if resumes and (out / MARKER).is_file():
        return Run.open(out)
    if not (resumes and (out / VOCABULARY).is_file()):
        _begin(chosen, origin, out, identity, overwrite)

    for warning in overlap_warnings(chosen):
        _log.warning(warning)
    recipe = TrainSpec(chosen, resolved, StoredVocabulary.read(out / VOCABULARY).vocabulary)
    _log.info(
        f"Training {resolved.model} ({preset}) on {recipe.rows('train'):,} rows with {counted(workers, 'worker')}"
    )
    if in_process:
        with following(out, recipe.epochs):
            last = fit_in_process(recipe, out, accumulate)
    else:
        with ray_cluster(address), following(out, recipe.epochs):
            from boxscribe.training.ray_train.trainer import (
                fit,  # Importing Ray takes seconds, and must follow the cluster's settings.
            )

            last = fit(recipe, out, resources)

    (out / WEIGHTS).write_bytes(safetensors.torch.save(last.best_weights))
    for lang, pack in packs.items():
        (out / PACKS / f"{lang}.toml").write_text(pack)
    inherited = init_from.manifest.datasets if init_from else []
    own = [TrainedOn(url=str(d.location), lang=d.manifest.lang, fingerprint=d.manifest.fingerprint) for d in datasets]
    best = last.position.history.best
    RunManifest(
        fingerprint=identity,
        model=resolved.model,
        preset=preset,
        settings=resolved.flat() | {"vectors": str(origin.vectors.location) if origin.vectors else ""},
        datasets=[*inherited, *(source for source in own if source not in inherited)],
        origins=checksums,
        filters=dataclasses.asdict(row_filter) if row_filter else {},
        best_epoch=best,
    ).write(out / MARKER)
    (out / CHECKPOINTS).remove()
    _log.info(f"  kept epoch {best.number}")
    return Run.open(out)


def _choose_rows(datasets: Sequence[Dataset], row_filter: RowFilter, unchecked: bool) -> list[Dataset]:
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


def _begin(datasets: Sequence[Dataset], origin: WarmStart, out: Location, identity: str, overwrite: bool) -> None:
    """Store the first weights and then the vocabulary. Vectors may yet be refused, so `out` is claimed only after."""
    rows = (row for dataset in datasets for row in dataset.rows("train"))
    vocabulary = origin.extend(Vocabulary.count(rows, origin.settings.vocabulary))
    start = origin.checkpoint(vocabulary)
    claim(out, "run", identity, CONTENTS, overwrite)
    if start:
        (out / STARTING_POINT).write_bytes(start.to_bytes())
    StoredVocabulary(vocabulary=vocabulary).write(out / VOCABULARY)
