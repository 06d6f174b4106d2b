"""Print a Markdown table of extraction statistics: yield, flags, leftover markup, plan length and coverage."""

import re
from statistics import fmean

import typer

from boxscribe.pipelines.wikitext.postprocess import MARKUP
from boxscribe.schemas.dataset import Dataset


def main(datasets: list[str]) -> None:
    """Print one column for each dataset."""
    columns = [_statistics(Dataset.open(dataset)) for dataset in datasets]
    lines = [[name, *(column[name] for column in columns)] for name in columns[0]]
    lines.insert(1, ["---", *["---:"] * len(columns)])
    print("\n".join(f"| {' | '.join(line)} |" for line in lines))


def _statistics(dataset: Dataset) -> dict[str, str]:
    counts, rows = dataset.manifest.counts, list(dataset.rows())
    with_table = len(rows) + sum(counts.rejects.values()) - counts.rejects.get("empty_table", 0)
    texts = ((row.sentence, *(field.value for field in row.fields)) for row in rows)
    return {
        "": dataset.manifest.lang,
        "Rows": f"{len(rows):,}",
        "Rejected for a template": f"{counts.rejects.get('unrendered_template', 0) / with_table:.2%}",
        "Rows flagged for a template in a value": f"{fmean('unrendered_template' in row.flags for row in rows):.2%}",
        "Rows with any markup": f"{fmean(any(re.search(MARKUP, text) for text in parts) for parts in texts):.2%}",
        "Mean plan length": f"{fmean(len(row.plan) for row in rows):.1f}",
        "Mean coverage": f"{fmean(row.coverage for row in rows):.1%}",
    }


if __name__ == "__main__":
    typer.run(main)
