"""Train a model on datasets, into a run folder. All that can be refused is refused before Ray starts."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial

import safetensors.torch

from boxscribe.messages import counted
from boxscribe.option_types import listed, takes
from boxscribe.options import Device, Resources, TrainOptions
from boxscribe.progress import Progress
from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.output import Output
from boxscribe.schemas.rows import Row, Split
from boxscribe.schemas.run_files import (
    CALIBRATION,
    CHECKPOINTS,
    CONTENTS,
    EXPORT,
    MARKER,
    PACKS,
    STEP,
    TARGETS,
    VOCABULARY,
    WEIGHTS,
)
from boxscribe.storage.location import Location
from boxscribe.training.config import DEFAULT_PRESET, SettingsRequest
from boxscribe.training.data.choice import choose_rows
from boxscribe.training.data.leakage import overlap_warnings
from boxscribe.training.data.loader import first_rows
from boxscribe.training.data.subset import RowFilter
from boxscribe.training.engine.checkpoint import Checkpoint
from boxscribe.training.engine.metrics_log import following
from boxscribe.training.engine.outcome import require_progress
from boxscribe.training.engine.single_process import fit_in_process
from boxscribe.training.engine.spec import TrainSpec
from boxscribe.training.engine.warm_start import WarmStart
from boxscribe.training.history import Epoch
from boxscribe.training.identity import Identity
from boxscribe.training.inference.confidence import Calibration
from boxscribe.training.inference.label_warnings import warn_of_training
from boxscribe.training.inference.run import Run, RunManifest, TrainedOn, model_files
from boxscribe.training.optim.gpus import check_gpus
from boxscribe.training.ray_train.cluster import ray_cluster, require_cluster
from boxscribe.training.ray_train.placement import needs_ray, task_map_on
from boxscribe.training.unfinished import begin_or_resume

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
    chosen = choose_rows(datasets, row_filter, options.unchecked)
    check_gpus(options)

    inputs = [*(dataset.location for dataset in datasets), *start.files().values()]
    output = Output.open(out, "run", CONTENTS, inputs, options.overwrite)
    origins = start.checksums()
    identity = Identity.find(request, chosen, origins | options.others(), None if options.overwrite else out)
    for dataset in datasets:
        dataset.verify()
    if output.is_finished(identity.fingerprint):
        (finished := Run.open(out)).verify()
        return finished

    if options.address:
        require_cluster(options.address)
    with output.writing(identity.fingerprint) as folder:
        start = WarmStart(identity.settings, parent)
        training = _Training(options, datasets, row_filter, chosen, start, identity, origins, folder)
        spec = training.prepare()
        training.finish(spec, _fit(spec, folder, options))
    return Run.open(out)


@dataclass(frozen=True)
class _Training:
    """What comes before and after the training loop. `chosen` is what `row_filter` leaves of `datasets`."""

    options: TrainOptions
    datasets: Sequence[Dataset]
    row_filter: RowFilter
    chosen: Sequence[Dataset]
    start: WarmStart
    identity: Identity
    origins: dict[str, str]
    folder: Location

    def prepare(self) -> TrainSpec:
        """Store the first weights, the codec and the targets, unless an earlier attempt has."""
        settings, folder = self.identity.settings, self.folder
        begin_or_resume(folder, self.chosen, self.start, self.identity.preset)
        for warning in overlap_warnings(self.chosen):
            _log.warning(warning)
        if settings.uses_labels:
            warn_of_training(self.datasets, self.start.parent)
        sample = settings.optimization.validation_rows
        sampled = list(map(RowFilter(max_rows={"valid": sample} if sample else {}).apply, self.chosen))
        spec = TrainSpec(sampled, settings, settings.load_codec(folder / VOCABULARY))
        workers = counted(self.options.workers, "worker")
        _log.info(
            f"Training {settings.model} ({self.identity.preset.name}) on {spec.rows('train'):,} rows with {workers}"
        )
        _report_trimming(spec)
        return spec.with_stored_targets(folder / TARGETS)

    def finish(self, spec: TrainSpec, last: Checkpoint) -> None:
        """Store the best weights, if the model has learned, and at last the manifest."""
        folder, parent = self.folder, self.start.parent
        model = spec.settings.make_model(spec.codec.sizes)
        model.load_state_dict(last.weights)
        ended = spec.sample_losses(model)
        model.load_state_dict(last.best_weights)
        kept = spec.sample_losses(model)
        require_progress(last.state.history, {split: min(loss, kept[split]) for split, loss in ended.items()})

        (folder / WEIGHTS).write_bytes(safetensors.torch.save(last.best_weights))
        spec.codec.export(model, folder / EXPORT)
        packs = {lang: parent.pack_text(lang) for lang in parent.langs} if parent else {}
        packs |= {dataset.manifest.lang: dataset.pack_text() for dataset in self.datasets}
        for lang, pack in packs.items():
            (folder / PACKS / f"{lang}.toml").write_text(pack)
        manifest = self._manifest(last.state.history.best)
        _calibrate(Run(folder, manifest, spec.settings), spec.datasets, self.options)
        checksums = {name: (folder / name).sha256() for name in model_files(folder, packs)}
        manifest.model_copy(update={"checksums": checksums | {MARKER: manifest.own_checksum()}}).write(folder / MARKER)
        for name in (CHECKPOINTS, TARGETS, STEP):
            (folder / name).remove()
        _log.info(f"  kept epoch {manifest.best_epoch.number}")

    def _manifest(self, best: Epoch) -> RunManifest:
        settings, parent, vectors = self.identity.settings, self.start.parent, self.start.vectors
        inherited, own = parent.manifest.datasets if parent else [], map(TrainedOn.of, self.datasets)
        return RunManifest(
            fingerprint=self.identity.fingerprint,
            model=settings.model,
            preset=self.identity.preset.name,
            settings=settings.flat() | ({"vectors": str(vectors.location)} if vectors else {}),
            datasets=[*inherited, *(source for source in own if source not in inherited)],
            origins=self.origins,
            filters=asdict(self.row_filter) if self.row_filter else {},
            best_epoch=best,
        )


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
    if run.task == "sentence" and (rows := [one.row for sample in samples for one in sample.examples("valid")]):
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
