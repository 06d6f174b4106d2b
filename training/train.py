"""Train a model on datasets, into a run folder. All that can be refused is refused before Ray starts."""

import dataclasses
import logging
from collections.abc import Sequence
from functools import partial

import safetensors.torch

from boxscribe.errors import InputError
from boxscribe.messages import counted
from boxscribe.option_types import listed, takes
from boxscribe.options import Device, Resources, TrainOptions
from boxscribe.progress import Progress
from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.output_marker import claim, would_resume
from boxscribe.schemas.rows import Row, Split
from boxscribe.schemas.run_files import (
    CALIBRATION,
    CHECKPOINTS,
    CONTENTS,
    EXPORT,
    MARKER,
    PACKS,
    PRESET,
    STEP,
    TARGETS,
    VOCABULARY,
    WEIGHTS,
)
from boxscribe.storage.location import Location
from boxscribe.training.config import DEFAULT_PRESET, SettingsRequest
from boxscribe.training.data.leakage import overlap_warnings
from boxscribe.training.data.loader import first_rows
from boxscribe.training.data.subset import RowFilter
from boxscribe.training.engine.checkpoint import Checkpoint
from boxscribe.training.engine.checkpoint_files import STARTING_POINT
from boxscribe.training.engine.metrics_log import following
from boxscribe.training.engine.outcome import require_progress
from boxscribe.training.engine.single_process import fit_in_process
from boxscribe.training.engine.spec import TrainSpec, training_rows
from boxscribe.training.engine.warm_start import WarmStart
from boxscribe.training.identity import Identity
from boxscribe.training.inference.confidence import Calibration
from boxscribe.training.inference.label_warnings import warn_of_training
from boxscribe.training.inference.run import Run, RunManifest, TrainedOn, model_files
from boxscribe.training.optim.gpus import check_gpus
from boxscribe.training.ray_train.cluster import ray_cluster, require_cluster
from boxscribe.training.ray_train.placement import needs_ray, task_map_on

_log = logging.getLogger(__name__)

_CALIBRATION_ROWS = 1000
_SAMPLE_ROWS = 200


@takes(TrainOptions)
def train(options: TrainOptions) -> Run:
    """Train a model, with Ray Train unless it has one local worker. An unfinished run is resumed.

    Returns:
        The run, with the weights of its best epoch.

    Raises:
        CheckFailedError: A dataset hasn't passed its checks, or the model ended no better than it began.
        InputError: A model, preset or setting is invalid, the loss diverged, or `out` holds something else.
    """
    return run_training(options)


def run_training(options: TrainOptions) -> Run:
    """`train`, for a caller that has its options as one object."""
    datasets, out = list(map(Dataset.open, listed(options.datasets))), Location.of(options.out)
    parent = None if options.init_from is None else Run.open(options.init_from)
    preset = options.preset or (parent.manifest.preset if parent else DEFAULT_PRESET)
    request = SettingsRequest.of(options.model, preset, options.settings, parent.settings if parent else None)
    start = WarmStart(request.resolve(), parent)
    start.check(out)
    max_rows: dict[Split, int] = {} if options.max_rows is None else {"train": options.max_rows}
    row_filter = RowFilter(options.infobox, options.exclude_infobox, max_rows)
    chosen = _choose_rows(datasets, row_filter, options.unchecked)
    check_gpus(options)
    packs = {lang: parent.pack_text(lang) for lang in parent.langs} if parent else {}
    packs |= {dataset.manifest.lang: dataset.pack_text() for dataset in datasets}

    origins = start.checksums()
    identity = Identity.find(request, chosen, origins | options.others(), None if options.overwrite else out)
    settings = identity.settings
    resumes = would_resume(out, "run", identity.fingerprint, CONTENTS, options.overwrite)
    if resumes and (out / MARKER).is_file():
        (finished := Run.open(out)).verify()
        return finished
    if options.address:
        require_cluster(options.address)
    for dataset in datasets:
        dataset.verify()
    if not (resumes and (out / VOCABULARY).is_file()):
        _begin(chosen, WarmStart(settings, parent), identity, out, options.overwrite)

    for warning in overlap_warnings(chosen):
        _log.warning(warning)
    if settings.uses_labels:
        warn_of_training(datasets, parent)
    sample = settings.optimization.validation_rows
    sampled = list(map(RowFilter(max_rows={"valid": sample} if sample else {}).apply, chosen))
    spec = TrainSpec(sampled, settings, settings.load_codec(out / VOCABULARY))
    workers = counted(options.workers, "worker")
    _log.info(f"Training {settings.model} ({preset}) on {spec.rows('train'):,} rows with {workers}")
    _report_trimming(spec)
    spec = spec.with_stored_targets(out / TARGETS)
    last = _fit(spec, out, options)
    model = settings.make_model(spec.codec.sizes)
    model.load_state_dict(last.weights)
    ended = spec.sample_losses(model)
    model.load_state_dict(last.best_weights)
    kept = spec.sample_losses(model)
    require_progress(last.state.history, {split: min(loss, kept[split]) for split, loss in ended.items()})

    (out / WEIGHTS).write_bytes(safetensors.torch.save(last.best_weights))
    spec.codec.export(model, out / EXPORT)
    for lang, pack in packs.items():
        (out / PACKS / f"{lang}.toml").write_text(pack)
    inherited = parent.manifest.datasets if parent else []
    own = map(TrainedOn.of, datasets)
    best = last.state.history.best
    manifest = RunManifest(
        fingerprint=identity.fingerprint,
        model=settings.model,
        preset=preset,
        settings=settings.flat() | ({"vectors": str(start.vectors.location)} if start.vectors else {}),
        datasets=[*inherited, *(source for source in own if source not in inherited)],
        origins=origins,
        filters=dataclasses.asdict(row_filter) if row_filter else {},
        best_epoch=best,
    )
    _calibrate(Run(out, manifest, settings), spec.datasets, options)
    checksums = {name: (out / name).sha256() for name in model_files(out, packs)}
    manifest.model_copy(update={"checksums": checksums}).write(out / MARKER)
    for name in (CHECKPOINTS, TARGETS, STEP):
        (out / name).remove()
    _log.info(f"  kept epoch {best.number}")
    return Run.open(out)


def _report_trimming(spec: TrainSpec) -> None:
    """Say how much of its sentences the model will learn, and where a pack keeps them from being trimmed."""
    if not (rewrite := spec.rewrite):
        return
    rows = first_rows(spec.shards("train"), _SAMPLE_ROWS)
    whole, kept = (sum(len(row.sentence_tokens) for row in side) for side in (rows, map(rewrite, rows)))
    if kept != whole:
        _log.info(
            f"  sentences are trimmed to what their tables support, which leaves about {kept / whole:.0%} of them"
        )
    for lang, checker in spec.checkers.items():
        if not checker.pack.support.head:
            _log.warning(
                f"Warning: the pack for '{lang}' has no `support.head`, so sentences are learned whole, and the model "
                "may say what a table doesn't. For biographies, write the pack's [support] section, and build again."
            )


def _calibrate(run: Run, datasets: Sequence[Dataset], resources: Resources) -> None:
    """Fit a generator's confidence, if there are validation rows."""
    samples = map(RowFilter(max_rows={"valid": _CALIBRATION_ROWS}).apply, datasets)
    if run.task == "sentence" and (rows := [row for sample in samples for row in sample.rows("valid")]):
        _log.info(f"  calibrating the confidence on {counted(len(rows), 'validation row')}")
        with Progress("calibrating"):
            [calibration] = task_map_on(resources)(partial(_calibration, run), [rows])
        calibration.write(run.location / CALIBRATION)


def _calibration(run: Run, rows: Sequence[Row], device: Device | None) -> Calibration:
    return run.on(device).predictor.calibrate(rows)


def _fit(spec: TrainSpec, out: Location, resources: Resources) -> Checkpoint:
    if not needs_ray(resources):
        with following(out, spec):
            return fit_in_process(spec, out, resources)
    with ray_cluster(resources.address), following(out, spec):
        from boxscribe.training.ray_train.trainer import fit  # Ray must be imported after its environment is set.

        return fit(spec, out, resources)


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


def _begin(datasets: Sequence[Dataset], start: WarmStart, identity: Identity, out: Location, overwrite: bool) -> None:
    """Store the first weights and then the codec. Vectors may yet be refused, so `out` is claimed only after."""
    codec, first = start.prepare(training_rows(datasets))
    claim(out, "run", identity.fingerprint, CONTENTS, overwrite)
    identity.preset.write(out / PRESET)
    if first:
        (out / STARTING_POINT).write_bytes(first.to_bytes())
    codec.save(out / VOCABULARY)
