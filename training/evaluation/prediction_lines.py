"""A line of the predictions file that `evaluate` writes. Nothing here needs torch."""

import json

from boxscribe.schemas.rows import Row
from boxscribe.training.metrics.scorers import Scorer
from boxscribe.training.predictions import PlanStep, Prediction


def to_line(scorer: Scorer, row: Row, prediction: Prediction) -> str:
    return json.dumps({"id": row.id, **scorer.readable(row, prediction)}, ensure_ascii=False)


def from_line(line: str | bytes, row: Row) -> Prediction:
    """What a scorer needs of the row's prediction. A line of another row raises `ValueError`."""
    record = json.loads(line)
    if record["id"] != row.id:
        raise ValueError(record["id"])
    if "tokens" in record:
        return Prediction(record["tokens"])
    return Prediction(record["prediction"], plan=[PlanStep(**step) for step in record["plan"]])
