"""The commands that train models and use them."""

import json
import logging
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, Typer

from boxscribe import api
from boxscribe.cli.options import AsJson, DatasetPath, Overwrite, RunPath

_log = logging.getLogger(__name__)

if TYPE_CHECKING:
    from boxscribe.training.evaluation.report import Evaluation

ScoredSplit = Annotated[Literal["train", "valid", "test"], Option(help="The rows to score.")]
PlannerPath = Annotated[str | None, Option(metavar="RUN", help="The planner whose plans a realizer is given.")]
Faithful = Annotated[bool, Option("--faithful", help="Forbid numbers and names that the table lacks.")]

app = Typer()


@app.command()
def train(
    datasets: Annotated[list[str], Argument(metavar="DATASET...", help="Datasets that have passed their checks.")],
    out: Annotated[str, Option(metavar="RUN", help="The folder to write.")],
    model: Annotated[
        str | None, Option(metavar="NAME", help="bifocal writes sentences, and gsc plans them. docs/models.md has all.")
    ] = None,
    preset: Annotated[str | None, Option(metavar="tiny|cpu|paper", help="Sizes and schedule. [default: cpu]")] = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change one of the preset's settings.")
    ] = None,
    init_from: Annotated[
        str | None, Option(metavar="RUN", help="Fine-tune this run, with its model and preset.")
    ] = None,
    infobox: Annotated[
        list[str] | None, Option(metavar="TYPE", help="Use only rows of this type. * is a wildcard.")
    ] = None,
    exclude_infobox: Annotated[list[str] | None, Option(metavar="TYPE", help="Leave out rows of this type.")] = None,
    max_rows: Annotated[int | None, Option(metavar="N", help="Train on a sample of each dataset.")] = None,
    workers: Annotated[int, Option(metavar="N", help="Ray workers.")] = 1,
    gpus_per_worker: Annotated[float | None, Option(metavar="N", help="[default: 1 where there are GPUs]")] = None,
    address: Annotated[str | None, Option(metavar="RAY_ADDRESS", help="A cluster: HOST:PORT, or auto.")] = None,
    min_workers: Annotated[
        int | None, Option(metavar="N", help="Go on with as few as these while the cluster has no room for all.")
    ] = None,
    accumulate: Annotated[int, Option(metavar="N", help="Take each batch in N passes, to save memory.")] = 1,
    wait: Annotated[float, Option(metavar="SECONDS", help="How long to wait for room in the cluster.")] = 600,
    backend: Annotated[
        Literal["nccl", "gloo"] | None, Option(help="[default: nccl where each worker has a GPU]")
    ] = None,
    unchecked: Annotated[bool, Option("--unchecked", help="Train on a dataset that hasn't passed.")] = False,
    overwrite: Overwrite = False,
) -> None:
    """Train a model with Ray Train, or resume its training."""
    from boxscribe.schemas.base import parse_assignments

    run = api.train(
        datasets,
        out,
        model=model,
        preset=preset,
        settings=parse_assignments(settings or (), "--set"),
        init_from=init_from,
        infobox=infobox or (),
        exclude_infobox=exclude_infobox or (),
        max_rows=max_rows,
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
    print(run.location)


@app.command()
def evaluate(
    run: RunPath,
    dataset: DatasetPath,
    split: ScoredSplit = "test",
    planner: PlannerPath = None,
    faithful: Faithful = False,
    as_json: AsJson = False,
) -> None:
    """Score a run: BLEU, NIST, ROUGE and PARENT for sentences; precision, recall and DLD for plans."""
    from boxscribe.training.inference.run import Run

    opened = Run.open(run)
    _print(api.evaluate(opened, dataset, split=split, planner=planner, faithful=faithful), as_json)
    if opened.reads == "plan" and planner is None:
        _log.info("These scores are from the dataset's own plans. Add --planner to start from tables.")


@app.command()
def score(
    predictions: Annotated[
        str, Argument(metavar="PREDICTIONS", help="A line for each row, or JSON or CSV with ids; - for standard input.")
    ],
    dataset: DatasetPath,
    split: ScoredSplit = "test",
    as_json: AsJson = False,
) -> None:
    """Score any system's output, as evaluate scores a run's."""
    _print(api.score(predictions, dataset, split=split), as_json)


@app.command()
def describe(
    run: RunPath,
    file: Annotated[
        str,
        Argument(metavar="FILE", help="CSV, JSON, Parquet or wikitext, or plans for a realizer; - for standard input."),
    ],
    lang: Annotated[str | None, Option(metavar="CODE", help="The language, if the run knows several.")] = None,
    planner: PlannerPath = None,
    faithful: Faithful = False,
    attention: Annotated[
        str | None, Option(metavar="FILE.png", help="Draw the attention. Several tables give FILE-1.png and so on.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write a sentence, or plan one, for each table in a file: one line a table."""
    from boxscribe.cli.display import prediction_json, prediction_line

    for prediction in api.describe(run, file, lang=lang, planner=planner, faithful=faithful, attention=attention):
        print(prediction_json(prediction) if as_json else prediction_line(prediction))


def _print(evaluation: "Evaluation", as_json: bool) -> None:
    from boxscribe.cli.display import print_evaluation

    if as_json:
        print(json.dumps(evaluation.summary(), indent=2, ensure_ascii=False))
    else:
        print_evaluation(evaluation)
