"""Heat maps of a generator's attention at each step, after Figure 3 of Nema et al. 2018."""

import warnings
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from numpy.typing import NDArray

from boxscribe.errors import InputError
from boxscribe.storage.location import Location, writing
from boxscribe.training.predictions import Attention, Prediction

FORMATS = ("png", "svg", "pdf")
_MOST_TABLES = 20
_MOST_TOKENS = 40
_LONGEST_LABEL = 40
_CELL_INCHES = 0.2


def figure_files(file: Location, tables: int) -> list[Location]:
    """Name the figures: the file itself for one table, and FILE-1.png, FILE-2.png and so on for several."""
    stem, _, suffix = file.url.rpartition(".")
    if suffix.lower() not in FORMATS:
        raise InputError(f"{file}: end the name of the figure with one of {', '.join(f'.{one}' for one in FORMATS)}.")
    if tables > _MOST_TABLES:
        raise InputError(f"--attention draws up to {_MOST_TABLES} tables, and there are {tables:,}. Give fewer.")
    return [file] if tables == 1 else [Location(f"{stem}-{number}.{suffix}") for number in range(1, tables + 1)]


def save_figure(prediction: Prediction, file: Location) -> None:
    with writing(file, "Choose another place."), file.create() as image, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        draw(prediction).savefig(image, format=file.url.rpartition(".")[2].lower(), dpi=130, bbox_inches="tight")


def draw(prediction: Prediction) -> Figure:
    """Draw the attention on fields above and on tokens below, with a column for each word of the sentence."""
    if prediction.attention is None:
        empty = Figure(figsize=(3, 0.5))
        empty.text(0.5, 0.5, "Nothing was written.", ha="center")
        return empty
    (keys, field_MT), (tokens, token_WT) = _by_field(prediction.attention), _by_token(prediction.attention)
    figure = Figure(figsize=(_CELL_INCHES * len(prediction.tokens), _CELL_INCHES * (len(keys) + len(tokens) + 2)))
    gap = 2 / ((len(keys) + len(tokens)) / 2)
    grid = {"left": 0, "right": 1, "bottom": 0, "top": 1, "hspace": gap}
    above, below = figure.subplots(2, height_ratios=[len(keys), len(tokens)], gridspec_kw=grid)
    _heat_map(above, "Fields", keys, prediction.tokens, field_MT)
    above.xaxis.tick_top()
    image = _heat_map(below, "Tokens", tokens, prediction.tokens, token_WT)
    cell = 1 / len(prediction.tokens)
    figure.colorbar(image, cax=figure.add_axes((1 + cell, 0, cell * 0.7, 1)), label="Attention")
    return figure


def _by_field(attention: Attention) -> tuple[list[str], NDArray[np.float32]]:
    start_M = np.flatnonzero(attention.place_W2[:, 1] == 0)
    keys = [attention.fields[m].key for m in attention.place_W2[start_M, 0]]
    return keys, np.add.reduceat(attention.weight_TW.T, start_M)


def _by_token(attention: Attention) -> tuple[list[str], NDArray[np.float32]]:
    """Select the tokens with the most attention at any step, in the table's order."""
    kept = np.sort(np.argsort(-attention.weight_TW.max(0), kind="stable")[:_MOST_TOKENS])
    places = [(attention.fields[m], w) for m, w in attention.place_W2[kept]]
    return [f"{field.key}: {field.tokens[w]}" for field, w in places], attention.weight_TW.T[kept]


def _heat_map(
    axes: Axes, title: str, rows: Sequence[str], words: Sequence[str], weight_RT: NDArray[np.float32]
) -> AxesImage:
    image = axes.imshow(weight_RT, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="nearest")
    axes.set_xticks(range(len(words)), map(_shortened, words), rotation=90, fontsize=9, parse_math=False)
    axes.set_yticks(range(len(rows)), map(_shortened, rows), fontsize=9, parse_math=False)
    axes.set_ylabel(title, fontweight="bold")
    return image


def _shortened(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else f"{label[: _LONGEST_LABEL // 2]}…{label[-_LONGEST_LABEL // 2 :]}"
