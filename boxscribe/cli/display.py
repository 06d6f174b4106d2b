"""Results as people read them in a terminal."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.cells import set_cell_size
from rich.console import Console
from rich.table import Table
from rich.text import Text

from boxscribe.predict.plan_format import plan_line
from boxscribe.schemas.check_results import Verdict
from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.rows import Row

if TYPE_CHECKING:
    from boxscribe.training.evaluation.report import Evaluation
    from boxscribe.training.predictions import Prediction

_COLOURS = ("cyan", "green", "yellow", "magenta", "bright_blue", "red", "dark_orange", "medium_purple1")
_SHOWN_INFOBOXES = 10
_CONTROLS = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)], " ")


def print_row(row: Row) -> None:
    """The table and the sentence, with one colour for each field that the sentence mentions."""
    mentioned = dict.fromkeys(mention.field for mention in row.plan)
    colours = {field: f"bold {_COLOURS[rank % len(_COLOURS)]}" for rank, field in enumerate(mentioned)}
    table = Table.grid(padding=(0, 2))
    table.add_column(overflow="fold")
    table.add_column(overflow="fold")
    for index, (field, selected) in enumerate(zip(row.fields, row.selection, strict=True)):
        styles = {token: colours.get(index, "") for token, is_selected in enumerate(selected) if is_selected}
        table.add_row(_text(field.key, colours.get(index, "dim")), _painted(field.value, field.tokens, styles))
    said = {mention.position: colours[mention.field] for mention in row.plan if mention.position is not None}
    steps = [(row.fields[mention.field].key, row.fields[mention.field].tokens[mention.token]) for mention in row.plan]

    console = _console()
    console.print(_text(row.title, "bold"), _text(f"({row.id}, {row.infobox})", "dim"), end="\n\n")
    console.print(table, end="\n\n")
    console.print()
    console.print(_painted(row.sentence, row.sentence_tokens, said), soft_wrap=True)
    console.print()
    console.print(_text(f"plan: {plan_line(steps)}"), soft_wrap=True)
    console.print(_text(f"coverage: {row.coverage:.0%}" + "".join(f", flag: {flag}" for flag in row.flags)))


def print_dataset(dataset: Dataset) -> None:
    counts = dataset.manifest.counts
    read = "pages" if dataset.manifest.origin == "dump" else "in the source"
    print(f"{dataset.location}: {counts.total_rows:,} rows from {counts.pages:,} {read}")
    for heading, tally in (("rows", counts.rows), ("rejected", counts.rejects), ("skipped", counts.skipped)):
        if tally:
            print(f"  {heading}: " + ", ".join(f"{number:,} {name}" for name, number in tally.items()))
    for damage in dataset.manifest.damage:
        print(f"  damaged: {damage}")


def print_verdict(verdict: Verdict) -> None:
    console = _console()
    for finding in verdict.findings:
        style = "bold red" if finding.severity == "error" else "yellow"
        console.print(_text(finding.severity, style), _text(f"{finding.name}: {finding.count:,} ({finding.share:.2%})"))
        for line in (finding.meaning, finding.remedy, f"Examples: {', '.join(finding.examples[:3])}"):
            console.print(_text(f"  {line}"), soft_wrap=True)
    result = _text("Passed", "bold green") if verdict.passed else _text("Failed", "bold red")
    console.print(result + _text(f": {verdict.rows:,} rows checked"))


def print_evaluation(evaluation: "Evaluation") -> None:
    gold = evaluation.gold_plans
    print(f"{'':<10}{'score':>6}   {'95% interval':<15}{'with gold plans' if gold else ''}".rstrip())
    for metric, score in evaluation.scores.items():
        interval = "{:.2f} – {:.2f}".format(*evaluation.intervals[metric])
        print(f"{metric:<10}{score:6.2f}   {interval:<15}{f'{gold.scores[metric]:15.2f}' if gold else ''}".rstrip())
    if evaluation.unsupported_numbers is not None:
        print(f"\n{evaluation.unsupported_numbers:.2f}% of the sentences hold a number that the table lacks.")

    if len(groups := evaluation.by_infobox) > 1:
        print(f"\n{'infobox':<28}{'rows':>7}" + "".join(f"{metric:>10}" for metric in evaluation.scores))
        for name, group in list(groups.items())[:_SHOWN_INFOBOXES]:
            scores = "".join(f"{score:10.2f}" for score in group.scores.values())
            print(f"{set_cell_size(name.translate(_CONTROLS) or '(none)', 28)}{group.rows:7,}{scores}")
        if len(groups) > _SHOWN_INFOBOXES:
            print(f"--json has all {len(groups):,} types.")
    print(f"\n{evaluation.rows:,} rows. {evaluation.signature}\nPredictions: {evaluation.predictions}")


def prediction_line(prediction: "Prediction") -> str:
    if prediction.sentence is not None:
        return prediction.sentence
    return plan_line((step.key, step.text) for step in prediction.plan or ())


def prediction_json(prediction: "Prediction") -> str:
    """A plan alone comes without its tokens, so that there is only one place in which to edit it."""
    parts: dict[str, object] = {}
    if prediction.words is not None:
        parts = {"sentence": prediction.sentence, "tokens": prediction.tokens, "words": prediction.words}
    if prediction.plan is not None:
        parts["plan"] = prediction.plan
    return json.dumps(parts, ensure_ascii=False, default=vars)


def _painted(text: str, tokens: Sequence[str], styles: dict[int, str]) -> Text:
    painted, at = _text(text), 0
    for index, token in enumerate(tokens):
        if (start := text.find(token, at)) >= 0:
            at = start + len(token)
            painted.stylize(styles.get(index, ""), start, at)
    return painted


def _text(text: str, style: str = "") -> Text:
    """Text that stays text: neither rich nor the terminal reads anything in it as a command."""
    return Text(text.translate(_CONTROLS), style)


def _console() -> Console:
    return Console(highlight=False)
