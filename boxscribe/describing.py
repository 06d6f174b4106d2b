"""`describe`: tables or plans, read in the language and with the pack of the run, and what a model makes of them."""

import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any

from boxscribe.plans import make_plan, read_plans
from pipelines.given import make_table, read_tables
from pipelines.pack import Pack
from pipelines.tabular.streams import Piped, Readable, TextFile
from schemas.errors import InputError
from schemas.messages import say
from schemas.rows import Table
from schemas.storage import Location, PathLike
from training.outputs import Prediction
from training.plans import plan_table
from training.run import Run

Given = PathLike | Mapping[str, Any] | Prediction | Iterable[Mapping[str, Any] | Prediction | str]


def describe(
    run: Run, given: Given, lang: str | None, planner: Run | None, faithful: bool, attention: PathLike | None
) -> list[Prediction]:
    run.require_options(planner, faithful)
    if attention is not None and run.task == "plan":
        raise InputError(f"{run.location} makes plans, and --attention draws how a sentence is written. Leave it out.")
    tables = read_given(planner or run, given, lang)
    if attention is None:
        return list(run.predict(tables, planner, faithful))

    from boxscribe.attention import figure_files, save_figure

    files = figure_files(Location.of(attention), len(tables))
    predictions = list(run.predict(tables, planner, faithful))
    for prediction, file in zip(predictions, files, strict=True):
        save_figure(prediction, file)
        say(f"Attention: {file}")
    return predictions


def read_given(run: Run, given: Given, lang: str | None) -> list[Table]:
    if lang is None and len(run.langs) > 1:
        raise InputError(f"{run.location} was trained on {', '.join(run.langs)}. Choose one with --lang.")
    lang = lang or run.langs[0]
    pack = Pack.load(run.pack_text(lang), f"the pack of {run.location}")
    if isinstance(given, str | os.PathLike):
        file = _file(given)
        if run.reads == "plan":
            return [plan_table(lang, plan) for plan in read_plans(TextFile.of(file).read(), file)]
        return read_tables(file, pack)
    records = enumerate([given] if isinstance(given, Mapping | Prediction) else given, start=1)
    if run.reads == "plan":
        return [plan_table(lang, make_plan(record, f"item {number}")) for number, record in records]
    return [make_table(record, pack, f"table {number}") for number, record in records]


def _file(path: PathLike) -> Readable:
    if path == "-":
        return Piped("standard input", sys.stdin.buffer.read())
    file = Location.of(path)
    if not file.is_file():
        raise InputError(f"{file}: no such file. Check the path.")
    return file
