"""The results of `compare` and of `rating tally`, for a terminal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from more_itertools import map_reduce
from rich.cells import cell_len, set_cell_size

from boxscribe.cli.display import plain
from boxscribe.messages import counted, p_value

if TYPE_CHECKING:
    from boxscribe import ComparisonReport, Tally
    from boxscribe.training.evaluation.significance import PairedDifference

_NOTES = {"preference": " (mean rank, so lower is better)", "true": " (share of yes)"}


def comparison_text(report: ComparisonReport) -> str:
    first = next(iter(report.systems.values()))
    metrics = [
        metric.replace("unsupported_sentences", "unsupported %") for metric in next(iter(report.scores.values()))
    ]
    scores = [[name, *(f"{score:.2f}" for score in own.values())] for name, own in report.scores.items()]
    pairs = map_reduce(report.differences, _pair)
    differences = [
        row
        for pair, own in pairs.items()
        for row in ([pair, *map(_starred, own)], ["", *(f"p {p_value(one.adjusted_p_value)}" for one in own)])
    ]
    lines = [
        *_aligned([["", *metrics], *scores, [], *differences]),
        "",
        _legend(len(pairs)),
        f"{counted(report.rows, 'table')} of the {report.split} split. {first.signature}",
    ]
    if first.official_signature:
        lines.append(f"official_bleu: {first.official_signature}")
    return "\n".join(lines)


def tally_text(tally: Tally) -> str:
    lines, by_criterion = [], map_reduce(tally.differences, lambda one: one.metric)
    for criterion, means in tally.means.items():
        alpha = "undefined" if tally.agreement[criterion] is None else f"{tally.agreement[criterion]:.2f}"
        lines.append(f"{plain(criterion)}{_NOTES.get(criterion, '')}. Krippendorff's alpha: {alpha}")
        rows = [["", "mean", "95% interval", "tables"]]
        for system, one in means.items():
            interval = "{:.2f} – {:.2f}".format(*one.interval) if one.interval else ""
            rows.append([system, f"{one.mean:.2f}", interval, f"{one.tables:,}"])
        if differences := by_criterion.get(criterion):
            rows.append(["", "difference", "", "better/same/worse"])
            rows += [
                [_pair(one), _starred(one), f"p {p_value(one.adjusted_p_value)}", f"{one.wins}/{one.ties}/{one.losses}"]
                for one in differences
            ]
        lines += [*(f"  {line}" for line in _aligned(rows)), ""]
    pairs = len(set(map(_pair, tally.differences)))
    lines.append(f"{counted(tally.raters, 'rater')}. {_legend(pairs) if pairs else ''}".rstrip())
    if tally.comments:
        lines.append(f"--json has their {counted(len(tally.comments), 'comment')}.")
    return "\n".join(lines)


def _legend(pairs: int) -> str:
    correction = f", after Holm's correction for {pairs:,} pairs" if pairs > 1 else ""
    return f"* is significant: p is at most 0.05{correction}."


def _pair(difference: PairedDifference) -> str:
    return f"{difference.first} − {difference.second}"


def _starred(difference: PairedDifference) -> str:
    return f"{'* ' if difference.significant else ''}{difference.difference:+z.2f}"


def _aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Lines with the first column to the left, and the others to the right. An empty row is an empty line."""
    widths = [max(cell_len(plain(cell)) for cell in column) for column in zip(*filter(None, rows), strict=True)]
    for row in rows:
        figures = (cell.rjust(width) for cell, width in zip(row[1:], widths[1:], strict=False))
        yield "  ".join([set_cell_size(plain(row[0]), widths[0]), *figures]).rstrip() if row else ""
