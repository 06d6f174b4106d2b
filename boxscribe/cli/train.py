"""The commands that train models and use them."""

import json
import logging
from typing import TYPE_CHECKING, Any

from typer import Typer

import boxscribe
from boxscribe.cli.flags import AsJson, with_flags
from boxscribe.cli.terminal import plain, plain_json
from boxscribe.options import DescribeOptions, EvaluateOptions, ScoreOptions, TrainOptions

if TYPE_CHECKING:
    from boxscribe.training.evaluation.report import Evaluation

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

    _print(boxscribe.evaluate(**options), as_json)
    if Run.open(options["run"]).reads == "plan" and "planner" not in options:
        _log.info("These scores are from the dataset's own plans. Add --planner to start from tables.")


@app.command()
@with_flags(ScoreOptions)
def score(as_json: AsJson = False, **options: Any) -> None:
    """Score any system's output, as evaluate scores a run's."""
    _print(boxscribe.score(**options), as_json)


@app.command()
@with_flags(DescribeOptions)
def describe(as_json: AsJson = False, **options: Any) -> None:
    """Write a sentence, or plan one, for each table in a file: one line a table."""
    from boxscribe.cli.display import prediction_json, prediction_line

    for prediction in boxscribe.describe(**options):
        print(prediction_json(prediction) if as_json else prediction_line(prediction))


def _print(evaluation: "Evaluation", as_json: bool) -> None:
    from boxscribe.cli.display import print_evaluation

    if as_json:
        print(plain_json(json.dumps(evaluation.summary(), indent=2, ensure_ascii=False)))
    else:
        print_evaluation(evaluation)
