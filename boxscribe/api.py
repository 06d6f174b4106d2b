"""The stages as functions. Each imports its engine only when it is called.

`@takes` gives a function the fields of a class in `options.py` as its arguments, and adds them to its docstring.
Any function may also raise `InfrastructureError`, when a worker, a cluster or a store fails.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from boxscribe.option_types import PathLike, takes
from boxscribe.options import (
    AuditOptions,
    BuildOptions,
    CheckOptions,
    CheckPackOptions,
    DescribeOptions,
    DraftPackOptions,
    EvaluateOptions,
    ExportOptions,
    FetchOptions,
    FilterOptions,
    ScoreOptions,
    TrainOptions,
)

if TYPE_CHECKING:
    from boxscribe.pipelines.lang_check.report import PackReport
    from boxscribe.pipelines.lang_init.draft import Draft
    from boxscribe.registry.versions import ModelVersion
    from boxscribe.schemas.check_results import Audit, Verdict
    from boxscribe.schemas.dataset import Dataset
    from boxscribe.training.evaluation.report import Evaluation
    from boxscribe.training.inference.run import Run
    from boxscribe.training.predictions import Prediction
    from boxscribe.workflow.summary import Summary


@takes(FetchOptions)
def fetch(options: FetchOptions) -> list[str]:
    """Download a wiki's dump, or resume its download.

    Returns:
        The paths of the dump's files, which `build` takes.

    Raises:
        InputError: There is no such wiki or date, or `out` holds another dump.
    """
    from boxscribe.pipelines.fetch.fetch import fetch

    return [file.url for file in fetch(options)]


@takes(BuildOptions)
def build(options: BuildOptions) -> Dataset:
    """Extract a dataset from dumps with Beam. An unfinished build is resumed, and a finished one is kept.

    Returns:
        The dataset, not yet checked.

    Raises:
        InputError: A dump is missing or damaged, the pack is invalid, or `out` holds something else.
    """
    from boxscribe.pipelines.build.build import build

    return build(options)


@takes(DraftPackOptions)
def draft_pack(options: DraftPackOptions) -> Draft:
    """Draft a language pack from a sample of the dumps, and write it as TOML.

    Returns:
        The pack's text, with warnings about what couldn't be learned.

    Raises:
        InputError: A dump is missing or damaged, its language is unknown, or `out` holds another pack.
    """
    from boxscribe.pipelines.lang_init.init import draft_pack

    return draft_pack(options)


@takes(CheckPackOptions)
def check_pack(options: CheckPackOptions) -> PackReport:
    """Try a language pack on a sample of the dumps.

    Returns:
        The pack's yield, some rows, and the rules that would win more.

    Raises:
        InputError: A dump is missing or damaged, or the pack is invalid or for another language.
    """
    from boxscribe.pipelines.lang_check.check import check_pack

    return check_pack(options)


@takes(ExportOptions)
def export(options: ExportOptions) -> list[str]:
    """Write a dataset as WikiBio's files or as JSON Lines.

    Returns:
        The paths of the files.

    Raises:
        InputError: The format is unknown, the dataset can't be read, or `out` holds something else.
    """
    from boxscribe.pipelines.export import export

    return [str(file) for file in export(options)]


@takes(CheckOptions)
def check(options: CheckOptions) -> Verdict:
    """Validate a dataset with Great Expectations, and store the verdict in it, where `train` looks for it.

    Returns:
        The verdict. A dataset that fails raises nothing: see `Verdict.passed`.

    Raises:
        InputError: It is not a dataset or can't be written to, or a threshold or the suite is invalid.
    """
    from boxscribe.pipelines.checks.check import check

    return check(options)


@takes(AuditOptions)
def audit(options: AuditOptions) -> Audit:
    """Run the checks and the deeper ones, and write an HTML report. The dataset is only read.

    Returns:
        The findings. A dataset that fails raises nothing: see `Audit.passed`.

    Raises:
        InputError: It is not a dataset, a threshold is invalid, or `out` would replace another file.
    """
    from boxscribe.pipelines.audit.audit import audit

    return audit(options)


@takes(FilterOptions)
def filter_dataset(options: FilterOptions) -> Dataset:
    """Copy a dataset without some of its rows. The others keep their split and order.

    Returns:
        The copy, not yet checked. It lists the dropped rows among its rejects.

    Raises:
        InputError: A finding or type is unknown, no row would be left, or `out` holds something else.
    """
    from boxscribe.pipelines.filter import filter_dataset

    return filter_dataset(options)


@takes(TrainOptions)
def train(options: TrainOptions) -> Run:
    """Train a model with Ray Train. An unfinished run is resumed, and a finished one is kept.

    Returns:
        The run, with the weights of its best epoch.

    Raises:
        CheckFailedError: A dataset hasn't passed its checks.
        InputError: A model, preset or setting is invalid, the loss diverged, or `out` holds something else.
    """
    from boxscribe.training.train import train

    return train(options)


@takes(EvaluateOptions)
def evaluate(options: EvaluateOptions) -> Evaluation:
    """Score a run on one split. A realizer without a planner is given the dataset's own plans.

    Returns:
        The scores with their confidence intervals. They and the predictions are kept in the run's folder.

    Raises:
        InputError: The split is empty, the run lacks the dataset's language, or an option doesn't suit its model.
    """
    from boxscribe.training.evaluation.evaluate import evaluate

    return evaluate(options)


@takes(ScoreOptions)
def score(options: ScoreOptions) -> Evaluation:
    """Score any system's output, as `evaluate` scores a run's. It may also be a list, in order or with ids.

    Returns:
        The scores with their confidence intervals.

    Raises:
        InputError: The file can't be read, or doesn't hold one prediction for each row of the split.
    """
    from boxscribe.predict.prediction_files import score

    return score(options)


@takes(DescribeOptions)
def describe(options: DescribeOptions) -> list[Prediction]:
    """Write or plan a sentence for each table. In place of a file, give one mapping or `Row`, or several.

    A realizer without a planner takes plans instead: a planner's predictions, a list of lines, or a file.

    Returns:
        One prediction for each table, in order.

    Raises:
        InputError: The file can't be read, a table has no values, or an option doesn't suit the run's model.
    """
    from boxscribe.predict.describe import describe

    return describe(options)


def run(config: PathLike, *, accept_drift: bool = False) -> Summary:
    """Build, check, train, evaluate and promote what a config describes, and skip what is already done.

    Args:
        config: A TOML file.
        accept_drift: Accept the newest datasets although they have drifted.

    Returns:
        The outcome of each dataset and model. Once the work has begun, errors are in its `failures`.

    Raises:
        InputError: The config has a mistake.
        InfrastructureError: Another run holds the registry.
    """
    from boxscribe.workflow.config import Config
    from boxscribe.workflow.runner import run_workflow

    return run_workflow(Config.read(config), accept_drift)


def list_models(registry: PathLike, name: str | None = None) -> list[ModelVersion]:
    """List the versions of a registry's models.

    Args:
        registry: The `out` of a config.
        name: Only this model.

    Returns:
        The versions with their status and lineage, the oldest first.

    Raises:
        InputError: It is not a registry, or has no such model.
    """
    from boxscribe.registry import versions
    from boxscribe.storage.location import Location

    return versions.list_versions(Location.of(registry), name)


def promote(registry: PathLike, name: str, version: int) -> ModelVersion:
    """Make a version of a model the current one, whatever the gate said.

    Args:
        registry: The `out` of a config.
        name: The model's name in the config.
        version: A number from `list_models`.

    Returns:
        The version that is now current.

    Raises:
        InputError: There is no such model or version, or its files were deleted.
    """
    from boxscribe.registry import versions
    from boxscribe.storage.location import Location

    return versions.promote(Location.of(registry), name, version)


def rollback(registry: PathLike, name: str | None = None) -> ModelVersion:
    """Go back to the version of a model that was current before this one.

    Args:
        registry: The `out` of a config.
        name: The model, where the registry has several.

    Returns:
        The version that is now current.

    Raises:
        InputError: There is no such model, or no earlier version.
    """
    from boxscribe.registry import versions
    from boxscribe.storage.location import Location

    return versions.roll_back(Location.of(registry), name)
