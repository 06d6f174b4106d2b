"""The training loop of one worker. It knows torch.distributed, but not who started the workers."""

import dataclasses
import math
import time
from collections.abc import Callable, Iterator

import numpy as np
import torch
import torch.distributed as dist
from more_itertools import chunked
from torch.nn.parallel import DistributedDataParallel

from boxscribe.errors import InputError
from boxscribe.training.data.loader import TrainingStream, Worker
from boxscribe.training.data.parallel import available_processes
from boxscribe.training.engine.checkpoint import Checkpoint, TrainState
from boxscribe.training.engine.spec import TrainSpec
from boxscribe.training.history import Epoch, History, Validation
from boxscribe.training.inference.predictor import Predictor
from boxscribe.training.metrics.scorers import SCORERS
from boxscribe.training.optim.devices import prefetch
from boxscribe.training.optim.gpus import prepare_cuda, within_gpu_memory
from boxscribe.training.optim.step import backpropagate, learning_rate, make_optimizer, update

_VALIDATION_ROWS = {"cpu": 64, "cuda": 256}
_SMALLER_STEP = "Raise --accumulate (`accumulate` in a config), which keeps the gradient, or set a lower batch_size."
_VALIDATION_BEAM = 2
"""Greedy decoding has no length control, so its BLEU would favour an early epoch that happens to ramble."""


class Loop:
    """One worker's model, optimizer and stream of batches."""

    def __init__(self, spec: TrainSpec, worker: Worker, device: torch.device, accumulate: int = 1) -> None:
        settings = spec.settings
        self.spec, self.worker, self.device, self.config = spec, worker, device, settings.optimization
        self.accumulate = accumulate
        self.stream = TrainingStream(
            spec.shards("train"), spec.codec, self.config.batch_size, self.config.seed, spec.rewrite
        )

        self.on_step: Callable[[int], None] = lambda step: None
        # A step on a GPU takes one of the worker's CPUs, and the others load batches.
        self.loaders = min(max(torch.get_num_threads() - 1, 1), available_processes()) if device.type == "cuda" else 0

        if device.type == "cuda":
            prepare_cuda()
        torch.manual_seed(self.config.seed)
        with within_gpu_memory("See with `nvidia-smi` what else is using it, or choose a smaller preset."):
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
        with within_gpu_memory(_SMALLER_STEP):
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
        for batch in prefetch(self.stream.epoch(epoch, self.worker, done, self.accumulate, self.loaders), self.device):
            # Dropout is seeded by the step, so a checkpoint's step is its random state.
            torch.manual_seed(np.random.SeedSequence([config.seed, step, self.worker.rank]).generate_state(1)[0])
            rate = learning_rate(config, step, self.spec.epochs * epoch_steps)
            sums_2 += backpropagate(model, batch, self.device, config.precision)
            update(model, self.optimizer, rate, config.max_gradient_norm)
            step += 1
            self.on_step(step)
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
        narrow = dataclasses.replace(narrow, length_reward=0.0) if self.spec.trims else narrow
        predict = Predictor(self.model, codec, narrow)
        tallies = []
        self.model.eval()
        for examples in self.spec.validation_examples(size := _VALIDATION_ROWS[self.device.type], self.worker):
            batches = chunked((row for example in examples for row in example.rows), size)
            with torch.inference_mode():
                losses = [self.model(codec.collate(codec.encode(rows)).to(self.device)) for rows in batches]
            sums = [sum(float(loss.total) for loss in losses), sum(float(loss.tokens) for loss in losses)]
            predictions = predict(codec.source(example.row) for example in examples)
            tallies.append([*sums, *scorer.tally(list(map(scorer.compare, examples, predictions)))])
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
