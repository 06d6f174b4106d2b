"""The stages as functions. Each imports its engine only when it is called."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    import datetime

    from boxscribe.pipelines.lang_check.report import PackReport
    from boxscribe.pipelines.lang_init.draft import Draft
    from boxscribe.predict.describe import TableInput
    from boxscribe.registry.versions import ModelVersion
    from boxscribe.schemas.check_results import Audit, Verdict
    from boxscribe.schemas.dataset import Dataset
    from boxscribe.storage.location import PathLike
    from boxscribe.training.evaluation.report import Evaluation
    from boxscribe.training.inference.run import Run
    from boxscribe.training.predictions import Prediction
    from boxscribe.workflow.summary import Summary


def fetch(
    wiki: str,
    out: PathLike,
    *,
    date: datetime.date | str | None = None,
    mirror: str | None = None,
    overwrite: bool = False,
) -> list[str]:
    """Download a wiki's newest complete dump, or that of `date`, and return its files."""
    from boxscribe.pipelines.fetch import fetch as job
    from boxscribe.pipelines.fetch.releases import parse_date
    from boxscribe.storage.location import Location

    day = None if date is None else parse_date(date)
    return [file.url for file in job.fetch(wiki, Location.of(out), date=day, mirror_url=mirror, overwrite=overwrite)]


def build(
    dumps: PathLike | Sequence[PathLike],
    out: PathLike,
    *,
    lang: str | None = None,
    pack: PathLike | None = None,
    entities: Literal["people", "all"] = "people",
    workers: int | None = None,
    limit: int | None = None,
    allow_damaged: bool = False,
    overwrite: bool = False,
    beam_options: Sequence[str] = (),
) -> Dataset:
    """Extract a dataset from dumps: files, folders, globs or URLs."""
    from boxscribe.pipelines.build import build as job
    from boxscribe.storage.location import Location

    return job.build(
        _listed(dumps),
        Location.of(out),
        lang=lang,
        pack=None if pack is None else Location.of(pack),
        entities=entities,
        workers=workers,
        limit=limit,
        allow_damaged=allow_damaged,
        overwrite=overwrite,
        beam_options=beam_options,
    )


def draft_pack(
    dumps: PathLike | Sequence[PathLike],
    out: PathLike,
    *,
    lang: str | None = None,
    allow_damaged: bool = False,
    overwrite: bool = False,
) -> Draft:
    """Draft a language pack from a sample of the dumps, and write it to `out`, a TOML file."""
    from boxscribe.pipelines.build.inputs import language_of
    from boxscribe.pipelines.dumps.files import find_dumps
    from boxscribe.pipelines.lang_init.init import draft_file
    from boxscribe.storage.location import Location

    found = find_dumps(_listed(dumps))
    return draft_file(found, language_of(found, lang), Location.of(out), allow_damaged, overwrite)


def check_pack(
    dumps: PathLike | Sequence[PathLike],
    *,
    pack: PathLike | None = None,
    lang: str | None = None,
    entities: Literal["people", "all"] = "people",
    allow_damaged: bool = False,
    templates: PathLike | None = None,
) -> PackReport:
    """Try a language pack on a sample of the dumps. `templates` is a dataset whose template pages to use."""
    from boxscribe.pipelines.dumps.files import find_dumps
    from boxscribe.pipelines.lang_check import check as job
    from boxscribe.storage.location import Location

    pack_file, dataset = (None if path is None else Location.of(path) for path in (pack, templates))
    return job.check_pack(find_dumps(_listed(dumps)), pack_file, lang, entities, allow_damaged, dataset)


def import_dataset(
    format: str,
    source: PathLike,
    out: PathLike,
    *,
    lang: str,
    text_column: str | None = None,
    id_column: str | None = None,
    resplit: bool = False,
    overwrite: bool = False,
) -> Dataset:
    """Make a dataset from the files of "wikibio", "nema" or "rotowire", or from a "table" of your own."""
    from boxscribe.pipelines.imports import importer as job
    from boxscribe.storage.location import Location

    return job.import_dataset(
        format,
        Location.of(source),
        Location.of(out),
        lang=lang,
        text_column=text_column,
        id_column=id_column,
        resplit=resplit,
        overwrite=overwrite,
    )


def export(format: str, dataset: PathLike | Dataset, out: PathLike, *, overwrite: bool = False) -> list[str]:
    """Write a dataset as "wikibio" or "jsonl" files, and return their paths."""
    from boxscribe.pipelines import export as exports
    from boxscribe.schemas.dataset import Dataset
    from boxscribe.storage.location import Location

    return [str(file) for file in exports.export(format, Dataset.open(dataset), Location.of(out), overwrite)]


def check(dataset: PathLike | Dataset, *, thresholds: Mapping[str, float] | None = None) -> Verdict:
    """Check a dataset, and store the verdict in it. A failure is in `Verdict.passed`, and raises nothing."""
    from boxscribe.pipelines.checks import check as suite
    from boxscribe.schemas.dataset import Dataset

    return suite.check(Dataset.open(dataset), thresholds)


def audit(
    dataset: PathLike | Dataset,
    out: PathLike,
    *,
    against: PathLike | Dataset | None = None,
    thresholds: Mapping[str, float] | None = None,
    overwrite: bool = False,
) -> Audit:
    """Write a dataset's report to `out`, an HTML file. A failure is in `Audit.passed`, and raises nothing."""
    from boxscribe.pipelines.audit import audit as job
    from boxscribe.schemas.dataset import Dataset
    from boxscribe.storage.location import Location

    older = None if against is None else Dataset.open(against)
    return job.audit(Dataset.open(dataset), Location.of(out), older, thresholds, overwrite)


def filter_dataset(
    dataset: PathLike | Dataset,
    out: PathLike,
    *,
    drop: str | Sequence[str] = (),
    min_coverage: float | None = None,
    infoboxes: str | Sequence[str] = (),
    overwrite: bool = False,
) -> Dataset:
    """Copy a dataset without the rows of the findings in `drop`, below a coverage, or of other infobox types."""
    from boxscribe.pipelines import filter as filtering
    from boxscribe.schemas.dataset import Dataset
    from boxscribe.storage.location import Location

    return filtering.filter_dataset(
        Dataset.open(dataset), Location.of(out), _listed(drop), min_coverage, _listed(infoboxes), overwrite
    )


def train(
    datasets: PathLike | Dataset | Sequence[PathLike | Dataset],
    out: PathLike,
    *,
    model: str | None = None,
    preset: str | None = None,
    settings: Mapping[str, Any] | None = None,
    init_from: PathLike | Run | None = None,
    infobox: str | Sequence[str] = (),
    exclude_infobox: str | Sequence[str] = (),
    max_rows: int | None = None,
    workers: int = 1,
    gpus_per_worker: float | None = None,
    address: str | None = None,
    min_workers: int | None = None,
    accumulate: int = 1,
    wait: float = 600,
    backend: Literal["nccl", "gloo"] | None = None,
    unchecked: bool = False,
    overwrite: bool = False,
) -> Run:
    """Train a model on datasets that have passed their checks. `settings` change the preset's.

    `init_from` fine-tunes a run, whose model and preset are then the defaults. Otherwise the preset is "cpu".
    """
    from boxscribe.schemas.dataset import Dataset
    from boxscribe.storage.location import Location

    opened = [Dataset.open(dataset) for dataset in _listed(datasets)]

    from boxscribe.training import train as job
    from boxscribe.training.data.subset import RowFilter
    from boxscribe.training.inference.run import Run

    return job.train(
        opened,
        Location.of(out),
        model=model,
        preset=preset,
        settings=settings,
        init_from=None if init_from is None else Run.open(init_from),
        row_filter=RowFilter(
            _listed(infobox), _listed(exclude_infobox), {} if max_rows is None else {"train": max_rows}
        ),
        workers=workers,
        gpus_per_worker=gpus_per_worker,
        address=address,
        min_workers=min_workers,
        accumulate=accumulate,
        wait=wait,
        backend=backend,
        unchecked=unchecked,
        overwrite=overwrite,
    )


def evaluate(
    run: PathLike | Run,
    dataset: PathLike | Dataset,
    *,
    split: Literal["train", "valid", "test"] = "test",
    planner: PathLike | Run | None = None,
    faithful: bool = False,
) -> Evaluation:
    """Score a run on one split. The scores and predictions are kept in the run's folder.

    A realizer is given the plans of `planner`, or else the dataset's own.
    """
    from boxscribe.schemas.dataset import Dataset
    from boxscribe.training.evaluation import evaluate as evaluation
    from boxscribe.training.inference.run import Run

    planning = None if planner is None else Run.open(planner)
    return evaluation.evaluate(Run.open(run), Dataset.open(dataset), split, planning, faithful)


def score(
    predictions: PathLike | Sequence[str | Sequence[str] | Mapping[str, Any]],
    dataset: PathLike | Dataset,
    *,
    split: Literal["train", "valid", "test"] = "test",
) -> Evaluation:
    """Score any system's output: a file ("-" is standard input) or a list, in the split's order or with ids."""
    from boxscribe.predict import prediction_files as submitted
    from boxscribe.schemas.dataset import Dataset

    return submitted.score(predictions, Dataset.open(dataset), split)


def describe(
    run: PathLike | Run,
    tables: TableInput,
    *,
    lang: str | None = None,
    planner: PathLike | Run | None = None,
    faithful: bool = False,
    attention: PathLike | None = None,
) -> list[Prediction]:
    """A sentence or a plan for each table: one mapping or row, several, or a file ("-" is standard input).

    A realizer without a `planner` takes plans instead: a planner's predictions, a list of lines, or a file.
    `faithful` forbids numbers and names that the table lacks, and `attention` names a figure to draw.
    `lang` is needed only for a run that was trained on several languages.
    """
    from boxscribe.predict import describe as describing
    from boxscribe.training.inference.run import Run

    planning = None if planner is None else Run.open(planner)
    return describing.describe(Run.open(run), tables, lang, planning, faithful, attention)


def run(config: PathLike, *, accept_drift: bool = False) -> Summary:
    """Build, check, train, evaluate and promote what a TOML file describes, and skip what is already done.

    A mistake in the config raises, as does a registry that another run holds. All later failures are in the summary.
    """
    from boxscribe.storage.location import Location
    from boxscribe.workflow.config import Config
    from boxscribe.workflow.runner import run_workflow

    return run_workflow(Config.read(Location.of(config)), accept_drift)


def list_models(registry: PathLike, name: str | None = None) -> list[ModelVersion]:
    """Every version of a registry's models, or of one, the oldest first."""
    from boxscribe.registry import versions
    from boxscribe.storage.location import Location

    return versions.list_versions(Location.of(registry), name)


def promote(registry: PathLike, name: str, version: int) -> ModelVersion:
    """Make a version the current one, whatever the gate said."""
    from boxscribe.registry import versions
    from boxscribe.storage.location import Location

    return versions.promote(Location.of(registry), name, version)


def rollback(registry: PathLike, name: str | None = None) -> ModelVersion:
    """Go back to the version that was current before this one, and return it."""
    from boxscribe.registry import versions
    from boxscribe.storage.location import Location

    return versions.roll_back(Location.of(registry), name)


def _listed(value: object) -> list[Any]:
    """One path or dataset, or several."""
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
