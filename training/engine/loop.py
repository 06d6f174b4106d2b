"""The training loop of one worker. It knows torch.distributed, but not who started the workers."""

import dataclasses
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel

from boxscribe.errors import InputError
from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.rows import Split
from boxscribe.support.checker import Checker
from boxscribe.training.config import Settings
from boxscribe.training.data.codec import Codec
from boxscribe.training.data.loader import TrainingStream, Worker, first_rows, validation_batches
from boxscribe.training.data.row_ranges import RowRange
from boxscribe.training.data.targets import SupportedTargets
from boxscribe.training.engine.checkpoint import Checkpoint, TrainState
from boxscribe.training.history import Epoch, History, Validation
from boxscribe.training.inference.predictor import Predictor
from boxscribe.training.metrics.scorers import SCORERS
from boxscribe.training.models.base import Model
from boxscribe.training.optim.devices import prefetch
from boxscribe.training.optim.step import backpropagate, learning_rate, make_optimizer, update

_LEARNED_SPLITS: tuple[Split, ...] = ("train", "valid")
_READ_ROWS = 512
_SAMPLE_ROWS = 32
_VALIDATION_ROWS = 64
_VALIDATION_BEAM = 2
"""Greedy decoding has no length control, so its BLEU would favour an early epoch that happens to ramble."""


@dataclass(frozen=True)
class TrainSpec:
    """Everything that a worker needs to train: the data, the settings and the fitted codec."""

    datasets: Sequence[Dataset]
    settings: Settings
    codec: Codec[Any, Any]

    def rows(self, split: Split) -> int:
        return sum(shard.rows for dataset in self.datasets for shard in dataset.shards(split))

    @property
    def rewrite(self) -> SupportedTargets | None:
        """What makes a training target of a stored row, if that isn't the row itself."""
        if not (self.settings.limits.trim_targets and self.settings.model_type.task == "sentence"):
            return None
        return SupportedTargets(self.checkers, self.codec.source)

    @property
    def checkers(self) -> dict[str, Checker]:
        return {dataset.manifest.lang: Checker.of(dataset.pack_text()) for dataset in self.datasets}

    @cached_property
    def epoch_steps(self) -> int:
        return math.ceil(self.rows("train") / self.settings.optimization.batch_size)

    @cached_property
    def epochs(self) -> int:
        config = self.settings.optimization
        return min(config.epochs, math.ceil(config.step_budget / self.epoch_steps) or config.epochs)

    def shards(self, split: Split) -> list[RowRange]:
        shards = [(dataset, shard) for dataset in self.datasets for shard in dataset.shards(split)]
        return [
            RowRange(number, partial(dataset.span, shard, size=_READ_ROWS), range(shard.rows))
            for number, (dataset, shard) in enumerate(shards)
        ]

    def sample_losses(self, model: Model) -> dict[Split, float]:
        """The model's loss on the first rows of the training and the validation split."""
        losses: dict[Split, float] = {}
        device, rewrite = next(model.parameters()).device, self.rewrite
        for split in _LEARNED_SPLITS:
            if rows := first_rows(self.shards(split), _SAMPLE_ROWS):
                encoded = self.codec.encode(list(map(rewrite, rows)) if rewrite else rows)
                with torch.no_grad():
                    loss = model.eval()(self.codec.collate(encoded).to(device))
                losses[split] = float(loss.total / loss.tokens)
        return losses


class Loop:
    """One worker's model, optimizer and stream of batches."""

    def __init__(self, spec: TrainSpec, worker: Worker, device: torch.device, accumulate: int = 1) -> None:
        settings = spec.settings
        self.spec, self.worker, self.device, self.config = spec, worker, device, settings.optimization
        self.accumulate, self._rewrite = accumulate, spec.rewrite
        self.stream = TrainingStream(
            spec.shards("train"), spec.codec, self.config.batch_size, self.config.seed, self._rewrite
        )

        torch.manual_seed(self.config.seed)
        self.model = settings.make_model(spec.codec.sizes).to(device)
        if self.config.compile:
            self.model.compile_parts()
        self.optimizer = make_optimizer(self.model, self.config)
        self.state = TrainState()
        self.best_weights = self._weights()

    def restore(self, checkpoint: Checkpoint) -> None:
        self.model.load_state_dict(checkpoint.weights)
        self.optimizer.load_state_dict({**self.optimizer.state_dict(), "state": checkpoint.optimizer})
        self.state, self.best_weights = checkpoint.state, checkpoint.best_weights

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.state, self._weights(), self.best_weights, self.optimizer.state_dict()["state"])

    def run(self) -> Iterator[History]:
        """Train to the end. Yields whenever a checkpoint is due, at the same steps on every worker."""
        if self.state.step == 0:
            self.state = TrainState(history=History(start=self.spec.sample_losses(self.model)))
        parallel = self.worker.world_size > 1
        model = DistributedDataParallel(self.model, gradient_as_bucket_view=True) if parallel else self.model
        while not self.is_done():
            yield from self._epoch(model)

    def is_done(self) -> bool:
        history = self.state.history
        return len(history.epochs) >= self.spec.epochs or history.has_stalled(self.config.patience)

    def _epoch(self, model: torch.nn.Module) -> Iterator[History]:
        config, start, epoch_steps = self.config, self.state, self.spec.epoch_steps
        epoch, done = divmod(start.step, epoch_steps)
        step, began = start.step, time.monotonic() - start.seconds
        sums_2 = torch.tensor([start.loss, start.tokens], dtype=torch.float64, device=self.device)
        model.train()
        for batch in prefetch(self.stream.epoch(epoch, self.worker, done, self.accumulate), self.device):
            # Dropout is seeded by the step, so a checkpoint's step is its random state.
            torch.manual_seed(np.random.SeedSequence([config.seed, step, self.worker.rank]).generate_state(1)[0])
            rate = learning_rate(config, step, self.spec.epochs * epoch_steps)
            sums_2 += backpropagate(model, batch, self.device, config.precision)
            update(model, self.optimizer, rate, config.max_gradient_norm)
            step += 1
            if step % config.checkpoint_steps == 0 and step % epoch_steps:
                loss, tokens = _finite(sums_2.tolist())
                seconds = time.monotonic() - began
                self.state = TrainState(step=step, loss=loss, tokens=tokens, seconds=seconds, history=start.history)
                yield start.history

        loss, tokens = _finite(sums_2.tolist())
        valid = self._validate() if self.spec.rows("valid") else None
        seconds = time.monotonic() - began
        result = Epoch(
            number=epoch + 1, step=step, seconds=seconds, learning_rate=rate, loss=loss / tokens, valid=valid
        )
        history = History(epochs=(*start.history.epochs, result), start=start.history.start)
        if history.best == result:
            self.best_weights = self._weights()
        self.state = TrainState(step=step, history=history)
        yield history

    def _validate(self) -> Validation:
        """Compute the validation loss, and the task's score with a narrow beam, both against the training targets."""
        scorer, codec = SCORERS[self.model.task], self.spec.codec
        search = self.spec.settings.search
        narrow = dataclasses.replace(search, beam_size=min(search.beam_size, _VALIDATION_BEAM))
        # A reward for length makes up for what references say beyond their tables, which trimmed targets don't.
        narrow = dataclasses.replace(narrow, length_reward=0.0) if self._rewrite else narrow
        predict = Predictor(self.model, codec, narrow)
        tallies = []
        self.model.eval()
        for stored in validation_batches(self.spec.shards("valid"), _VALIDATION_ROWS, self.worker):
            rows = list(map(self._rewrite, stored)) if self._rewrite else stored
            with torch.inference_mode():
                loss = self.model(codec.collate(codec.encode(rows)).to(self.device))
            comparisons = list(map(scorer.compare, rows, predict(map(codec.source, rows))))
            tallies.append([float(loss.total), float(loss.tokens), *scorer.tally(comparisons)])
        if self.worker.world_size > 1:
            by_worker: list[list[list[float]]] = [[] for _ in range(self.worker.world_size)]
            dist.all_gather_object(by_worker, tallies)
            tallies = [tally for theirs in by_worker for tally in theirs]
        total, tokens, *tally = _finite(np.sum(tallies, axis=0).tolist())
        return Validation(loss=total / tokens, metric=scorer.headline, score=scorer.headline_score(tally))

    def _weights(self) -> dict[str, torch.Tensor]:
        return {name: tensor.to("cpu", copy=True) for name, tensor in self.model.state_dict().items()}


def _finite(sums: list[float]) -> list[float]:
    if not all(map(math.isfinite, sums)):
        raise InputError("Training diverged: the loss is no longer a number. Set a lower learning_rate.")
    return sums
