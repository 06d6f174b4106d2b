"""A line of the predictions file that `evaluate` writes. Nothing here needs torch."""

import json

from boxscribe.schemas.rows import Example
from boxscribe.training.metrics.scorers import Scorer
from boxscribe.training.predictions import PlanStep, Prediction


def to_line(scorer: Scorer, example: Example, prediction: Prediction) -> str:
    return json.dumps({"id": example.id, **scorer.readable(example, prediction)}, ensure_ascii=False)


def from_line(line: str | bytes, example: Example) -> Prediction:
    """What a scorer needs of the table's prediction. A line of another table raises `ValueError`."""
    record = json.loads(line)
    if record["id"] != example.id:
        raise ValueError(record["id"])
    if "tokens" in record:
        return Prediction(record["tokens"], record["prediction"])
    return Prediction(record["prediction"], plan=[PlanStep(**step) for step in record["plan"]])
