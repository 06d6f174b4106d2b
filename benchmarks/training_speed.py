"""Time training against JoeyNMT, data loading and decoding, in CPU seconds on one thread. Prints Markdown."""

import dataclasses
import itertools
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import typer

from boxscribe.schemas.dataset import Dataset
from boxscribe.training.config import resolve_settings
from boxscribe.training.data.loader import LocalBatch, Worker
from boxscribe.training.data.vocabulary import END, UNKNOWN
from boxscribe.training.engine.loop import Loop
from boxscribe.training.engine.spec import TrainSpec
from boxscribe.training.inference.run import Run
from boxscribe.training.models import MODELS
from boxscribe.training.optim.step import backpropagate, update

JOEYNMT = "joeynmt==2.3.0"
# What its model's code imports. Its declared requirements also have linters, and a protobuf of 2022.
JOEYNMT_IMPORTS = ("importlib_metadata", "matplotlib", "plotly", "sacremoses", "sentencepiece", "subword-nmt")
# JoeyNMT's attention and readout have the size of its decoder, as our readout has that of our words.
EQUAL_SIZES = {
    "word_size": 192, "decoder_size": 192, "attention_size": 192, "encoder_size": 96,
    "copying": False, "traits": False, "word_dropout": 0.0,
}  # fmt: skip


def main(
    dataset: str,
    environment: Annotated[Path, typer.Option(help="JoeyNMT's venv, made if missing.")] = Path(".venv-joeynmt"),
    steps: Annotated[int, typer.Option(min=1)] = 20,
    rounds: Annotated[int, typer.Option(min=1)] = 3,
    run: Annotated[str | None, typer.Option(help="A trained run, to time its decoding.")] = None,
) -> None:
    torch.set_num_threads(1)
    data = Dataset.open(dataset)
    compare_with_joeynmt(make_loop(data, "seq2seq", **EQUAL_SIZES), joeynmt_python(environment), steps, rounds)
    print("\n| Model | ms a step | Loading, first epoch | Loading, later |\n|---|--:|--:|--:|")
    for model in MODELS:
        time_steps(make_loop(data, model))
    if run:
        time_decoding(Run.open(run), data)


def make_loop(data: Dataset, model: str, **overrides: object) -> Loop:
    settings = resolve_settings(model, "cpu", {"trim_targets": False, **overrides})
    codec = settings.fit_codec(data.rows("train"))
    return Loop(TrainSpec([data], settings, codec), Worker(), torch.device("cpu"))


def compare_with_joeynmt(loop: Loop, python: Path, steps: int, rounds: int) -> None:
    """Time both systems in turn at each batch, so that a busy machine slows both. The first round warms up."""
    local_batches = list(itertools.islice(loop.stream.epoch(0, Worker()), steps))
    with joeynmt(python, loop, local_batches) as (their_weights, their_turn):
        turns = [
            (seconds(partial(train, loop, local_batch)), their_turn()) for local_batch in local_batches * (rounds + 1)
        ]
    ours, theirs = np.reshape(turns, (rounds + 1, -1, 2))[1:].sum(1).T
    our_weights = sum(weight.numel() for weight in loop.model.parameters())
    print("| System | Weights | Target tokens/s | Relative | By round |\n|---|--:|--:|--:|--:|")
    for name, weights, taken in [(JOEYNMT, their_weights, theirs), ("boxscribe `seq2seq`", our_weights, ours)]:
        rate, relative = tokens(local_batches) / taken.mean(), theirs.sum() / taken.sum()
        by_round = ", ".join(f"{ratio:.2f}" for ratio in theirs / taken)
        print(f"| {name} | {weights:,} | {rate:,.0f} | {relative:.2f} | {by_round} |")


def time_steps(loop: Loop) -> None:
    """Time the steps, and the loading of two epochs: the first encodes the rows, and the second finds them cached.

    The model trains on every fifth batch of the first, as it is loaded.
    """
    steps, local_batches = loop.spec.epoch_steps, loop.stream.epoch(0, Worker())
    first, taken = 0.0, []
    for number in range(steps):
        start = time.process_time()
        local_batch = next(local_batches)
        first += time.process_time() - start
        if number % 5 == 0:
            taken.append(seconds(partial(train, loop, local_batch)))
    later, step = seconds(partial(all, loop.stream.epoch(1, Worker()))), np.mean(taken)
    loading = " | ".join(f"{load / (load + step * steps):.1%}" for load in (first, later))
    print(f"| `{loop.spec.settings.model}` | {1000 * step:.0f} | {loading} |")


def time_decoding(run: Run, data: Dataset) -> None:
    tables = [row.table for row in itertools.islice(data.rows("valid"), 256)]
    print("\n| Beam | Tables/s | Tokens/s |\n|--:|--:|--:|")
    for beam_size in (1, 5):
        search = dataclasses.replace(run.settings.search, beam_size=beam_size)
        predict = dataclasses.replace(run, settings=dataclasses.replace(run.settings, search=search)).predict
        list(predict(tables[:1]))  # Loads the weights.
        start = time.process_time()
        written = sum(len(prediction.tokens) for prediction in predict(tables))
        taken = time.process_time() - start
        print(f"| {beam_size} | {len(tables) / taken:,.0f} | {written / taken:,.0f} |")


def train(loop: Loop, local_batch: LocalBatch) -> None:
    backpropagate(loop.model, local_batch, loop.device)
    update(loop.model, loop.optimizer, rate=1e-3, max_gradient_norm=1.0)


def tokens(local_batches: Sequence[LocalBatch]) -> int:
    return sum(len(local_batch.batch.step_N) for local_batch in local_batches)


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def joeynmt_python(environment: Path) -> Path:
    """Make JoeyNMT's environment if it is missing. It shares this one's PyTorch, so both run the same kernels."""
    python, installed = environment / "bin" / "python", environment / "installed"
    if not installed.exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        [packages] = environment.glob("lib/*/site-packages")
        (packages / "borrowed.pth").write_text(str(Path(torch.__file__).parents[1]))
        install = [str(python), "-m", "pip", "install", "--quiet", "--no-warn-conflicts"]
        subprocess.run([*install, *JOEYNMT_IMPORTS, "pandas", "pyyaml", "tensorboard"], check=True)
        subprocess.run([*install, "--no-deps", JOEYNMT], check=True)
        installed.touch()
    return python


@contextmanager
def joeynmt(python: Path, loop: Loop, local_batches: Sequence[LocalBatch]) -> Iterator[tuple[int, Callable[[], float]]]:
    """Start JoeyNMT. Yield its number of weights, and a function that times its step on the next batch."""
    config, sizes = loop.spec.settings.architecture, loop.model.sizes

    def unpadded(id_BW: torch.Tensor) -> list[list[int]]:
        return [[word for word in row if word != END] for row in id_BW.tolist()]

    batches = [
        (
            unpadded(batch.word_BW),
            unpadded(batch.sentence_BT.masked_fill(batch.sentence_BT >= sizes.output_size, UNKNOWN)),
        )
        for batch in (local_batch.batch for local_batch in local_batches)
    ]
    job = {**vars(config), "source_words": sizes.words, "target_words": sizes.output_size, "batches": batches}
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump(job, file)
        file.flush()
        command = [str(python), "-I", str(Path(__file__).with_name("joeynmt_steps.py")), file.name]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

            def answer() -> str:
                assert process.stdout
                return process.stdout.readline() or sys.exit(
                    f"JoeyNMT failed. Remove {python.parents[1]} to reinstall it."
                )

            def turn() -> float:
                print(file=process.stdin, flush=True)
                return float(answer())

            yield int(answer()), turn


if __name__ == "__main__":
    typer.run(main)
