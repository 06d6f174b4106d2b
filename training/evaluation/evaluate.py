"""Score a run on one split of a dataset, and cache the scores and predictions in the run folder."""

import itertools
import json
from contextlib import suppress
from dataclasses import replace

from boxscribe.errors import InputError
from boxscribe.option_types import takes
from boxscribe.options import EvaluateOptions
from boxscribe.schemas.base import VersionedJson, fingerprint
from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.rows import Split
from boxscribe.schemas.run_files import EVALUATIONS
from boxscribe.storage.location import Location, writing
from boxscribe.support.checker import CHECKER_VERSION
from boxscribe.training.config import parse_settings
from boxscribe.training.evaluation.report import Evaluation, report, scorable_split, unsupported_sentences
from boxscribe.training.inference.label_warnings import warn_of_chaining, warn_of_scoring
from boxscribe.training.inference.run import Run
from boxscribe.training.metrics.scorers import SCORERS

_REPORT = "report.json"
_PREDICTIONS = "predictions.jsonl"


class StoredEvaluation(VersionedJson):
    evaluation: Evaluation
    checker_version: int = 0


@takes(EvaluateOptions)
def evaluate(options: EvaluateOptions) -> Evaluation:
    """Score a run on one split. A realizer without a planner is given the dataset's own plans.

    Returns:
        The scores with their confidence intervals. They and the predictions are kept in the run's folder.

    Raises:
        InputError: The split is empty, the run lacks the dataset's language, or an option doesn't suit its model.
    """
    planner = None if options.planner is None else Run.open(options.planner)
    run, dataset = Run.open(options.run).decoding_with(options.settings), Dataset.open(options.dataset)
    evaluation = evaluate_run(run, dataset, options.split, planner, options.faithful)
    warn_of_scoring(run, dataset)
    if planner:
        warn_of_chaining(run, planner, dataset.manifest.lang)
    return evaluation


def evaluate_run(
    run: Run, dataset: Dataset, split: Split, planner: Run | None = None, faithful: bool = False
) -> Evaluation:
    """`evaluate`, without its warnings about the labels."""
    split = scorable_split(dataset, split)
    run.require_options(planner, faithful)
    for each in filter(None, (run, planner)):
        each.require_lang(dataset.manifest.lang)

    name = f"{dataset.manifest.lang}-{split}-{dataset.manifest.fingerprint[:16]}"
    name += f"-planner-{planner.weights_sha256()[:16]}" if planner else ""
    trained = parse_settings(run.model_name, run.manifest.settings, run.location)
    name += f"-set-{fingerprint(run.settings.flat())[:16]}" if run.settings != trained else ""
    folder = run.location / EVALUATIONS / (f"{name}-faithful" if faithful else name)
    if not ((folder / _REPORT).is_file() and (folder / _PREDICTIONS).is_file()):
        with writing(folder, "Predictions are kept in the run folder: make it writable."):
            evaluation = _predict_and_score(run, dataset, split, planner, faithful, folder / _PREDICTIONS)
            # The stored path is relative, as the run may move, and its URL may hold a password.
            StoredEvaluation(evaluation=replace(evaluation, predictions=Location(_PREDICTIONS))).write(folder / _REPORT)
    stored = StoredEvaluation.read(folder / _REPORT)
    if run.task == "sentence" and stored.checker_version != CHECKER_VERSION:
        stored = _checked(stored.evaluation, dataset, split, folder)
    return replace(
        stored.evaluation,
        predictions=folder / _PREDICTIONS,
        gold_plans=evaluate_run(run, dataset, split, faithful=faithful) if planner else None,
    )


def _checked(evaluation: Evaluation, dataset: Dataset, split: Split, folder: Location) -> StoredEvaluation:
    """Add `unsupported_sentences` to a report. One of an earlier release gets it without decoding again."""
    lines = (folder / _PREDICTIONS).read_bytes().splitlines()
    share = unsupported_sentences(dataset, dataset.rows(split), (json.loads(line)["tokens"] for line in lines))
    stored = StoredEvaluation(
        evaluation=replace(evaluation, unsupported_sentences=share), checker_version=CHECKER_VERSION
    )
    with suppress(OSError, InputError):  # A run that is read-only still gives its stored scores.
        stored.write(folder / _REPORT)
    return stored


def _predict_and_score(
    run: Run, dataset: Dataset, split: Split, planner: Run | None, faithful: bool, file: Location
) -> Evaluation:
    scorer = SCORERS[run.task]
    rows, ahead = itertools.tee(dataset.rows(split))
    tables = (row.table if planner else run.source(row) for row in ahead)
    comparisons = []
    with file.create() as output:
        for row, prediction in zip(rows, run.predict(tables, planner, faithful), strict=True):
            comparisons.append(scorer.compare(row, prediction))
            line = json.dumps({"id": row.id, **scorer.readable(row, prediction)}, ensure_ascii=False)
            output.write(f"{line}\n".encode())
    return report(scorer, comparisons, file)
