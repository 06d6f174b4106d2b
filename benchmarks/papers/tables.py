"""The comparisons, each with the figures that its paper prints.

Trisedya et al.'s ROUGE column is left out: it is 0.9 × BLEU in every cell.
"""

import dataclasses
from collections.abc import Mapping
from typing import Any

from benchmarks.papers.markdown import Cell, Line, ScoreTable
from benchmarks.papers.systems import BOX_SCORES, Scale
from benchmarks.papers.tasks import FREQUENCY, Scoring, Training
from boxscribe.training.data.subset import RowFilter

_TEXT = {"bleu": "BLEU-4", "nist": "NIST-4", "rouge4": "ROUGE-4", "parent": "PARENT"}
_PLAN = {"precision": "Precision", "recall": "Recall", "dld": "DLD"}
_ADDED = "† has our additions; the others are as published."

_VARIANTS: Mapping[str, Mapping[str, Any]] = {
    "plain": {"selection": "off"},
    "sorted": {"selection": "off", "sort_fields": True},
    "loss": {"selection": "loss"},
    "mask": {"selection": "mask"},
}
_ON_WIKIBIO = {
    "encdec": ("70.01 / 55.51 / 58.42", "69.88 / 57.81 / 59.07", "71.00 / 58.71 / 59.82", "71.88 / 55.85 / 60.70"),
    "ncp": ("77.80 / 61.76 / 61.97", "77.73 / 62.60 / 61.75", "78.42 / 62.99 / 62.26", "79.00 / 61.15 / 63.54"),
    "transformer": ("78.82 / 64.40 / 62.86", "79.27 / 64.13 / 63.48", "80.31 / 66.75 / 63.90", "79.00 / 64.11 / 64.41"),
    "gsc": ("80.88 / 67.20 / 65.12", "80.21 / 66.19 / 63.79", "81.23 / 69.65 / 65.38", "82.28 / 68.91 / 65.98"),
}
_ON_ROTOWIRE = {
    "encdec": "20.19 / 26.51 / 10.46",
    "ncp": "35.72 / 48.09 / 21.37",
    "transformer": "37.39 / 37.42 / 28.07",
    "gsc": "51.68 / 43.60 / 32.72",
}
_REALIZED = {"encdec": "38.32", "ncp": "40.21", "transformer": "41.56", "gsc": "43.57"}

DOMAINS = {
    "arts": ("artist", "*music*", "*writer*", "actor*", "actress", "comedian", "comics*", "architect", "dancer"),
    "sports": (
        "*ball*", "*player*", "*sport*", "*cricket*", "*rugby*", "*coach*", "*athlet*", "*wrestler*", "*boxer*",
        "*swimmer*", "*cyclist*", "*tennis*", "*golfer*", "*driver*", "*gymnast*", "*skater*", "nfl*", "nba*", "afl*",
        "martial artist",
    ),
}  # fmt: skip


def comparisons(scale: Scale) -> list[ScoreTable]:
    """The most important first."""
    return [
        nema_1(scale),
        trisedya_2(scale),
        trisedya_3(scale),
        masking(scale),
        language(scale, "fr", "French", "15.52"),
        language(scale, "de", "German", "23.33"),
        nema_6(scale),
        rotowire(scale),
    ]


def nema_1(scale: Scale) -> ScoreTable:
    def bifocal(orthogonalize: str) -> Training:
        return scale.published(f"bifocal-{orthogonalize}", "bifocal", orthogonalize=orthogonalize)

    systems = [
        ("`lebret`", scale.published("lebret", "lebret"), "34.70 / 7.98 / 25.80"),
        ("`mei`", scale.published("mei", "mei"), "35.10 / 7.27 / 30.90"),
        ("`seq2seq`", scale.published("seq2seq", "seq2seq"), "38.20 / 8.47 / 34.28"),
        ("`bifocal`, fused attention alone", bifocal("off"), "41.22 / 8.96 / 38.71"),
        ("`bifocal`, gated, against the previous context", bifocal("previous"), ""),
        ("`bifocal`, gated, against the history", bifocal("history"), "42.03 / 9.17 / 39.11"),
        ("`bifocal` †", scale.system("bifocal", "en", "bifocal"), ""),
    ]
    lines = [Line(label, _cells(scale, system, _TEXT), published) for label, system, published in systems]
    columns = [*_TEXT.values(), "Paper: BLEU / NIST / ROUGE"]
    return ScoreTable("nema-1", "Generators on English (Nema's Table 1)", columns, lines, _ADDED)


def nema_6(scale: Scale) -> ScoreTable:
    whole = scale.system("bifocal", "en", "bifocal")

    def cells(domain: str, types: tuple[str, ...]) -> list[Cell]:
        others = dataclasses.replace(whole.rows, exclude_infobox=types)
        without = dataclasses.replace(whole, name=f"en-without-{domain}", rows=others)
        settings = {**whole.settings, "batch_size": 8, "learning_rate": 3e-3, "min_count": 2}
        tuned = [
            dataclasses.replace(
                without,
                name=f"{without.name}-plus-{count}",
                rows=RowFilter(types, max_rows={**whole.rows.max_rows, "train": count}),
                settings=settings,
                parent=without,
            )
            for count in scale.tuning
        ]
        return [Cell(Scoring(one, scale.scored["en"], domain, types), "bleu") for one in (whole, without, *tuned)]

    labels = ["All domains", "Without the target domain", *(f"Then tuned on {n} rows of it" for n in scale.tuning)]
    published = ["33.6 / 52.4", "24.5 / 29.3", "31.2 / 41.8", "32.2 / 43.3"]
    by_line = zip(*(cells(domain, types) for domain, types in DOMAINS.items()), strict=True)
    lines = list(map(Line, labels, by_line, published))
    note = "BLEU-4 of `bifocal` with our additions. The paper tunes on 5,000 and 10,000 rows."
    return ScoreTable("nema-6", "Out of domain (Nema's Table 6)", ["Arts", "Sports", "Paper"], lines, note)


def trisedya_2(scale: Scale) -> ScoreTable:
    lines = [Line("Frequency", _cells(scale, scale.system(FREQUENCY, "en", FREQUENCY), _PLAN))]
    for model, figures in _ON_WIKIBIO.items():
        for variant, published in zip(_VARIANTS, figures, strict=True):
            lines.append(
                Line(f"`{model}`, {variant}", _cells(scale, _planner(scale, model, variant), _PLAN), published)
            )
    lines.append(Line("`gsc` †", _cells(scale, scale.system("gsc", "en", "gsc"), _PLAN)))
    columns = [*_PLAN.values(), "Paper, on WikiBio"]
    return ScoreTable("trisedya-2", "Planners on English (Trisedya's Table 2)", columns, lines, _ADDED)


def trisedya_3(scale: Scale) -> ScoreTable:
    realizer = scale.system("realizer", "en", "realizer")
    lines = [
        Line(f"`{model}`, mask", _cells(scale, realizer, _TEXT, _planner(scale, model, "mask")), published)
        for model, published in _REALIZED.items()
    ]
    lines.append(Line("`gsc` †", _cells(scale, realizer, _TEXT, scale.system("gsc", "en", "gsc"))))
    lines.append(Line("Gold plans", _cells(scale, realizer, _TEXT), "46.32"))
    columns = [*_TEXT.values(), "Paper: BLEU"]
    note = f"One `realizer`, with our additions, words the plans of each planner. Of those, {_ADDED}"
    return ScoreTable("trisedya-3", "Sentences from plans (Trisedya's Table 3)", columns, lines, note)


def masking(scale: Scale) -> ScoreTable:
    literal = scale.published("gsc-multiply", "gsc", selection="multiply")
    lines = [
        Line("No mask", _cells(scale, _planner(scale, "gsc", "loss"), _PLAN), _ON_WIKIBIO["gsc"][2]),
        Line("Score × 0, as Eq. 14 is printed", _cells(scale, literal, _PLAN), _ON_WIKIBIO["gsc"][3]),
        Line("Score − ∞", _cells(scale, _planner(scale, "gsc", "mask"), _PLAN)),
    ]
    columns, note = [*_PLAN.values(), "Paper, on WikiBio"], "All are `gsc` with the selection loss."
    return ScoreTable("masking", "Two readings of the selection mask", columns, lines, note)


def language(scale: Scale, code: str, name: str, published: str) -> ScoreTable:
    def planner(label: str, model: str) -> Line:
        return Line(label, [*[None] * len(_TEXT), *_cells(scale, scale.system(model, code, model), _PLAN)])

    writer = _cells(scale, scale.system("bifocal", code, "bifocal"), _TEXT)
    lines = [
        Line("`bifocal`", [*writer, *[None] * len(_PLAN)], published),
        planner("`gsc`", "gsc"),
        planner("Frequency", FREQUENCY),
    ]
    columns = [*_TEXT.values(), *_PLAN.values(), "Nema: BLEU"]
    return ScoreTable(code, name, columns, lines, "Both models have our additions.")


def rotowire(scale: Scale) -> ScoreTable:
    lines = [Line("Frequency", _cells(scale, scale.system(FREQUENCY, "rotowire", FREQUENCY), _PLAN))]
    for model, published in _ON_ROTOWIRE.items():
        system = scale.system(model, "rotowire", model, **BOX_SCORES)
        lines.append(Line(f"`{model}`, mask", _cells(scale, system, _PLAN), published))
    note = "All four have our additions, and one layer."
    return ScoreTable("rotowire", "Planners on RotoWire", [*_PLAN.values(), "Paper"], lines, note)


def _planner(scale: Scale, model: str, variant: str) -> Training:
    return scale.published(f"{model}-{variant}", model, **_VARIANTS[variant])


def _cells(scale: Scale, system: Training, metrics: Mapping[str, str], planner: Training | None = None) -> list[Cell]:
    return [Cell(Scoring(system, scale.scored[system.dataset], planner=planner), metric) for metric in metrics]
