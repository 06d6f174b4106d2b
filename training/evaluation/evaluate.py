"""Score a run on one split of a dataset, and cache the scores and predictions in the run folder."""

import logging
import tempfile
from contextlib import suppress
from dataclasses import replace

from boxscribe.errors import AccessError, InputError
from boxscribe.option_types import takes
from boxscribe.options import EvaluateOptions
from boxscribe.progress import Progress
from boxscribe.schemas.base import VersionedJson, fingerprint
from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.rows import Split
from boxscribe.schemas.run_files import EVALUATIONS
from boxscribe.storage.location import Location
from boxscribe.support.checker import CHECKER_VERSION
from boxscribe.training.data.subset import RowFilter
from boxscribe.training.evaluation.parts import Decoder, decode_parts
from boxscribe.training.evaluation.prediction_lines import from_line
from boxscribe.training.evaluation.report import Evaluation, report, scorable_split
from boxscribe.training.inference.label_warnings import warn_of_chaining, warn_of_scoring
from boxscribe.training.inference.run import Run
from boxscribe.training.inference.tasks import TaskMap, map_here
from boxscribe.training.metrics.scorers import SCORER_VERSION, scorer_for

_log = logging.getLogger(__name__)

_REPORT = "report.json"
_PREDICTIONS = "predictions.jsonl"
_PARTS = "parts"


class StoredEvaluation(VersionedJson):
    evaluation: Evaluation
    checksum: str
    """A hash of the report and of the predictions."""


@takes(EvaluateOptions)
def evaluate(options: EvaluateOptions) -> Evaluation:
    """Score a run on one split. A realizer without a planner is given the dataset's own plans.

    An interrupted evaluation is resumed.

    Returns:
        The scores with their confidence intervals. They and the predictions are kept in the run's folder.

    Raises:
        InputError: The split is empty, a file is damaged, the run lacks the dataset's language, or an option doesn't
            suit its model.
    """
    planner = None if options.planner is None else Run.open(options.planner).on(options.device)
    run = Run.open(options.run).decoding_with(options.settings).on(options.device)
    dataset = Dataset.open(options.dataset)
    rows = RowFilter(max_rows={options.split: options.max_rows} if options.max_rows else {}).apply(dataset)
    evaluation = evaluate_run(run, rows, options.split, planner, options.faithful)
    warn_of_scoring(run, dataset)
    if planner:
        warn_of_chaining(run, planner, dataset.manifest.lang)
    return evaluation


def evaluate_run(
    run: Run,
    dataset: Dataset,
    split: Split,
    planner: Run | None = None,
    faithful: bool = False,
    task_map: TaskMap = map_here,
) -> Evaluation:
    """`evaluate`, without its warnings about the labels.

    To decode on a cluster's workers, give `task_map=task_map_on(resources)`, from `ray_train.placement`.
    """
    split = scorable_split(dataset, split)
    run.require_options(planner, faithful)
    for each in filter(None, (run, planner)):
        each.require_lang(dataset.manifest.lang)
    dataset.verify(split)

    decoder = Decoder(run, planner, faithful, dataset.pack_text())
    name = f"{dataset.manifest.lang}-{split}-{_key(decoder, dataset, split)[:16]}"
    folder = run.location / EVALUATIONS / name
    if not (evaluation := _cached(folder)):
        folder = _writable(folder)
        evaluation = _decode_and_score(decoder, dataset, split, folder, task_map)
    return replace(
        evaluation,
        predictions=folder / _PREDICTIONS,
        gold_plans=evaluate_run(run, dataset, split, faithful=faithful, task_map=task_map) if planner else None,
    )


def _key(decoder: Decoder, dataset: Dataset, split: Split) -> str:
    """Hash all that decides the scores. This reads the models' files, and so finds any damage to them."""
    models = [[run.verify(), run.settings.flat()] for run in (decoder.run, decoder.planner) if run]
    data = [dataset.manifest.fingerprint, [shard.sha256 for shard in dataset.shards(split)]]
    return fingerprint([models, data, decoder.faithful, SCORER_VERSION, CHECKER_VERSION])


def _cached(folder: Location) -> Evaluation | None:
    """The stored evaluation, unless there is none or it is damaged."""
    if (folder / _REPORT).is_file() and (folder / _PREDICTIONS).is_file():
        with suppress(InputError):
            stored = StoredEvaluation.read(folder / _REPORT)
            if stored.checksum == _checksum(stored.evaluation, folder):
                return stored.evaluation
    return None


def _checksum(evaluation: Evaluation, folder: Location) -> str:
    summary = replace(evaluation, predictions=Location(_PREDICTIONS)).summary()
    return fingerprint([summary, (folder / _PREDICTIONS).sha256()])


def _writable(folder: Location) -> Location:
    """The folder, or a temporary one if the run is read-only."""
    try:
        (folder / _PARTS / "begun").write_bytes(b"")
    except (OSError, AccessError) as error:
        if isinstance(error, OSError) and not folder.is_local:
            raise
        temporary = Location(tempfile.mkdtemp(prefix="boxscribe-"))
        _log.warning(f"Warning: {folder} can't be written to, so nothing is cached. The predictions go to {temporary}.")
        return temporary
    return folder


def _decode_and_score(
    decoder: Decoder, dataset: Dataset, split: Split, folder: Location, task_map: TaskMap
) -> Evaluation:
    parts = decode_parts(decoder, dataset, split, folder / _PARTS, task_map)
    lines, scorer = [line for part in parts for line in part.lines], scorer_for(decoder.run.task, dataset)
    (folder / _PREDICTIONS).write_text("".join(f"{line}\n" for line in lines))
    with Progress(f"scoring the {split} split"):
        pairs = zip(dataset.examples(split), lines, strict=True)
        comparisons = [scorer.compare(example, from_line(line, example)) for example, line in pairs]
        # The stored path is relative, as the run may move, and its URL may hold a password.
        evaluation = report(scorer, comparisons, Location(_PREDICTIONS))
    if decoder.run.task == "sentence":
        unsupported = sum(part.unsupported for part in parts) / len(lines)
        evaluation = replace(evaluation, unsupported_sentences=100 * unsupported)
    StoredEvaluation(evaluation=evaluation, checksum=_checksum(evaluation, folder)).write(folder / _REPORT)
    (folder / _PARTS).remove()
    return evaluation
