"""The commands that train models and use them."""

import logging
from typing import Any

from typer import Typer

import boxscribe
from boxscribe.cli.display import plain, prediction_json, prediction_line, print_evaluation
from boxscribe.cli.flags import AsJson, with_flags
from boxscribe.options import DescribeOptions, EvaluateOptions, ScoreOptions, TrainOptions

_log = logging.getLogger(__name__)

app = Typer()


@app.command()
@with_flags(TrainOptions)
def train(**options: Any) -> None:
    """Train a model with Ray Train, or resume its training."""
    print(plain(boxscribe.train(**options).location))


@app.command()
@with_flags(EvaluateOptions)
def evaluate(as_json: AsJson = False, **options: Any) -> None:
    """Score a run: BLEU, NIST, ROUGE and PARENT for sentences; precision, recall and DLD for plans."""
    from boxscribe.training.inference.run import Run

    print_evaluation(boxscribe.evaluate(**options), as_json)
    if Run.open(options["run"]).reads == "plan" and "planner" not in options:
        _log.info("These scores are from the dataset's own plans. Add --planner to start from tables.")


@app.command()
@with_flags(ScoreOptions)
def score(as_json: AsJson = False, **options: Any) -> None:
    """Score any system's output, as evaluate scores a run's."""
    print_evaluation(boxscribe.score(**options), as_json)


@app.command()
@with_flags(DescribeOptions)
def describe(as_json: AsJson = False, **options: Any) -> None:
    """Write a sentence, or plan one, for each table in a file: one line a table."""
    for prediction in boxscribe.describe(**options):
        print(prediction_json(prediction) if as_json else prediction_line(prediction))
