"""A comparison as one HTML page."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from more_itertools import map_reduce

from boxscribe.comparison.report import ComparisonReport
from boxscribe.messages import p_value
from boxscribe.pages.html import render_page
from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.rows import Example, planned_tokens
from boxscribe.schemas.spans import token_offsets
from boxscribe.training.evaluation.external import SystemOutput
from boxscribe.training.evaluation.significance import UNSUPPORTED
from boxscribe.training.metrics.plans import plan_items
from boxscribe.training.predictions import Prediction

MOST_TABLES = 2000
_MOST_FIELDS = 100


def render(report: ComparisonReport, outputs: Mapping[str, SystemOutput], dataset: Dataset) -> str:
    first = next(iter(outputs.values()))
    metrics = list(next(iter(report.scores.values())))
    headline = "official_bleu" if "official_bleu" in metrics else first.scorer.headline
    score_NS = np.column_stack([output.table_scores(headline) for output in outputs.values()])
    shown = np.argsort(-np.ptp(score_NS, axis=1), kind="stable")[:MOST_TABLES].tolist()
    return render_page(
        "boxscribe.comparison",
        {"p_value": p_value},
        name=dataset.location.name,
        manifest=dataset.manifest,
        report=report,
        metrics=metrics,
        headline=headline,
        unsupported=UNSUPPORTED,
        best={m: (min if m == UNSUPPORTED else max)(one[m] for one in report.scores.values()) for m in metrics},
        pairs=map_reduce(report.differences, lambda one: (one.first, one.second)),
        data={
            "systems": list(outputs),
            "tables": [
                _table(first.examples[at], first.task, [one.predictions[at] for one in outputs.values()], score_NS[at])
                for at in shown
            ],
        },
    )


def _table(example: Example, task: str, predictions: Sequence[Prediction], scores: Sequence[float]) -> object:
    row = example.row
    plans = (" ".join(plan_items(one.fields, planned_tokens(one))) for one in example.rows)
    return {
        "id": example.id,
        "title": row.title,
        "kind": [name for name in (row.infobox, row.subset) if name],
        "fields": [[field.key, field.value] for field in row.fields[:_MOST_FIELDS]],
        "omitted_fields": max(len(row.fields) - _MOST_FIELDS, 0),
        "references": list(plans) if task == "plan" else [one.sentence for one in example.rows],
        "outputs": [list(marked(prediction)) for prediction in predictions],
        "scores": [round(score, 1) for score in scores],
    }


def marked(prediction: Prediction) -> Iterator[tuple[str, str | None]]:
    """Cut the text into pieces, each with the kind of claim that the table doesn't support, or None."""
    text, end = prediction.text, 0
    offsets = token_offsets(text, prediction.tokens)
    for span in prediction.unsupported:
        if found := [offsets[index] for index in range(span.start, span.end) if index in offsets]:
            yield text[end : found[0][0]], None
            end = found[-1][1]
            yield text[found[0][0] : end], span.kind
    yield text[end:], None
