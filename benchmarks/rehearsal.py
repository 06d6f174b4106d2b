"""Rehearse a large job with the `gpu` preset, on copies of a dataset's rows. Prints Markdown. Linux only.

Each stage runs in a process of its own. An epoch is timed only where there is a GPU.
"""

import argparse
import itertools
import json
import logging
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import torch

import boxscribe
from benchmarks.copies import repeated_rows
from boxscribe.messages import LOGGER
from boxscribe.options import Resources
from boxscribe.pipelines.audit.drift import drift
from boxscribe.progress import Progress
from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.run_files import CHECKPOINTS, EVALUATIONS, TARGETS, VOCABULARY
from boxscribe.storage.location import Location
from boxscribe.training.config import Settings, resolve_settings
from boxscribe.training.data.loader import TrainingStream, Worker
from boxscribe.training.data.parallel import available_processes
from boxscribe.training.data.subset import RowFilter
from boxscribe.training.engine.metrics_log import following
from boxscribe.training.engine.single_process import MAX_THREADS, fit_in_process
from boxscribe.training.engine.spec import TrainSpec, training_rows
from boxscribe.training.evaluation.evaluate import evaluate_run
from boxscribe.training.evaluation.significance import RowStatistics
from boxscribe.workflow.gate import Gate
from boxscribe.workflow.regression import Pair, find_regressions

_STEPS = 200


@dataclass(frozen=True)
class Rehearsal:
    dataset: Dataset
    folder: Location
    run: Path

    @property
    def settings(self) -> Settings:
        return resolve_settings("bifocal", "gpu", {"epochs": 1})

    def spec(self) -> TrainSpec:
        codec = self.settings.load_codec(self.folder / VOCABULARY)
        return TrainSpec([self.dataset], self.settings, codec).with_stored_targets(self.folder / TARGETS)

    def check(self) -> None:
        boxscribe.check(self.dataset)

    def drift(self) -> None:
        drift(self.dataset, self.dataset)

    def checksums(self) -> None:
        self.dataset.verify()

    def vocabulary(self) -> None:
        self.settings.fit_codec(training_rows([self.dataset])).save(self.folder / VOCABULARY)

    def trimming(self) -> None:
        self.spec()

    def loading(self) -> None:
        spec, processes = self.spec(), min(available_processes(), MAX_THREADS - 1)
        stream = TrainingStream(spec.shards("train"), spec.codec, spec.settings.optimization.batch_size, seed=0)
        epochs = (stream.epoch(epoch, Worker(), processes=processes) for epoch in itertools.count())
        with Progress("loading", _STEPS, "steps") as progress:
            for _ in itertools.islice(itertools.chain.from_iterable(epochs), _STEPS):
                progress.advance()

    def epoch(self) -> None:
        spec = self.spec()
        (self.folder / CHECKPOINTS).remove()
        with following(self.folder, spec):
            fit_in_process(spec, self.folder, Resources())

    def gate(self) -> None:
        """Compare two models on the gate's sample. The second is the first with another beam."""
        sample = RowFilter(max_rows={"valid": Gate().max_rows}).apply(self.dataset)
        copy = self.folder / "gated"
        copy.remove()
        run = boxscribe.Run.open(shutil.copytree(self.run, copy, ignore=shutil.ignore_patterns(EVALUATIONS)))
        scored = [evaluate_run(one, sample, "valid") for one in (run, run.decoding_with({"beam_size": 4}))]
        with Progress("comparing"):
            first, second = (RowStatistics.read(one.predictions, run.task, sample, "valid") for one in scored)
            find_regressions(run.task, {"copies": Pair(first, second)}, {})


STAGES: dict[str, Callable[[Rehearsal], None]] = {
    "check": Rehearsal.check,
    "drift": Rehearsal.drift,
    "checksums": Rehearsal.checksums,
    "vocabulary": Rehearsal.vocabulary,
    "trimming": Rehearsal.trimming,
    "loading": Rehearsal.loading,
    "epoch": Rehearsal.epoch,
    "gate": Rehearsal.gate,
}


def perform(stage: str, rehearsal: Rehearsal) -> None:
    """Run a stage here, and print its seconds, its CPU seconds and the longest time in which it logged nothing."""
    times, before = [time.time()], sum(os.times()[:4])
    clock = logging.Handler()
    clock.emit = lambda record: times.append(record.created)  # type: ignore[method-assign]
    LOGGER.addHandler(clock)
    STAGES[stage](rehearsal)
    times.append(time.time())
    silence = max(later - earlier for earlier, later in itertools.pairwise(times))
    print(json.dumps([times[-1] - times[0], sum(os.times()[:4]) - before, silence]))


def measure(command: list[str]) -> str:
    """A stage's cells. Its memory is the peak of all its processes together, with what they share counted once."""
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                root = psutil.Process(process.pid)
                peak = max(peak, sum(one.memory_full_info().pss for one in (root, *root.children(recursive=True))))
            time.sleep(1)
        printed = process.communicate()[0]
    if process.returncode:
        sys.exit(f"This failed: {' '.join(command)}")
    seconds, cpu_seconds, silence = json.loads(printed)
    return f"{seconds:,.1f} | {cpu_seconds:,.1f} | {peak / 1e9:.1f} | {silence:.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("run", type=Path, help="a generator's run, for the gate")
    parser.add_argument("--work", type=Path, required=True, help="a folder for the copies")
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    stages = [stage for stage in STAGES if stage != "epoch" or torch.cuda.device_count()]
    parser.add_argument("--stages", nargs="+", choices=STAGES, default=stages)
    parser.add_argument("--here", action="store_true", help="run the one stage in this process")
    arguments = parser.parse_args()

    if not arguments.here:
        print("| Rows | Stage | Seconds | CPU seconds | Memory, GB | Longest silence, s |\n|--:|---|--:|--:|--:|--:|")
    for rows, stage in itertools.product(arguments.rows, arguments.stages):
        folder = Location.of(arguments.work) / str(rows)
        copies = repeated_rows(Dataset.open(arguments.dataset), rows, folder / "dataset")
        if arguments.here:
            perform(stage, Rehearsal(copies, folder / "run", arguments.run))
        else:
            own = [*sys.argv[1:], "--here", "--rows", str(rows), "--stages", stage]
            print(f"| {rows:,} | {stage} | {measure([sys.executable, '-m', __spec__.name, *own])} |", flush=True)


if __name__ == "__main__":
    main()
