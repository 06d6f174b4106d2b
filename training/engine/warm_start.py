"""A training's first weights, where they aren't random: from a file of word vectors, or from an earlier run."""

import dataclasses
import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from boxscribe.errors import InputError
from boxscribe.schemas.run_files import WEIGHTS
from boxscribe.storage.location import Location
from boxscribe.training.config import Settings
from boxscribe.training.data.vocabulary import Vocabulary
from boxscribe.training.data.word_vectors import VectorFile
from boxscribe.training.engine.checkpoint import Checkpoint, TrainState
from boxscribe.training.inference.run import Run

_log = logging.getLogger(__name__)

Weights = dict[str, Tensor]


@dataclass(frozen=True)
class WarmStart:
    """Given both a parent and vectors, the vectors serve the words that are new to the parent."""

    settings: Settings
    parent: Run | None = None

    @property
    def vectors(self) -> VectorFile | None:
        path = self.settings.vocabulary.vectors
        return VectorFile(Location.of(path), self.settings.architecture.word_size) if path else None

    def check(self, out: Location) -> None:
        if self.parent and os.path.realpath(self.parent.location.url) == os.path.realpath(out.url):
            raise InputError(f"--out {out} is the run of --init-from. Choose another --out.")
        if self.parent:
            self.parent.predictor  # noqa: B018 (Loading it finds a missing or damaged file.)
        if self.vectors:
            self.vectors.check(can_resize=not self.parent)

    def checksums(self) -> dict[str, str]:
        files = {
            "init_from": self.parent.location / WEIGHTS if self.parent else None,
            "vectors": self.vectors.location if self.vectors else None,
        }
        return {name: file.sha256() for name, file in files.items() if file}

    def extend(self, vocabulary: Vocabulary) -> Vocabulary:
        return self.parent.predictor.numbering.vocabulary.extended(vocabulary) if self.parent else vocabulary

    def checkpoint(self, vocabulary: Vocabulary) -> Checkpoint | None:
        """Step 0, or None where a new model is all it takes."""
        if not (self.parent or self.vectors):
            return None
        torch.manual_seed(self.settings.optimization.seed)
        weights = dict(self.settings.make_model(vocabulary.sizes).state_dict())
        if self.vectors:
            found = load_vectors(weights["embedding.word.weight"], vocabulary, self.vectors)
            _log.info(f"{self.vectors.location} has vectors for {found:,} of {len(vocabulary.words):,} words")
        if self.parent:
            old = self.parent.predictor
            old_weights = {name: weight.cpu() for name, weight in old.model.state_dict().items()}
            inherit(weights, vocabulary, old_weights, old.numbering.vocabulary, self.settings)
        return Checkpoint(TrainState(), weights, {name: weight.clone() for name, weight in weights.items()}, {})


def load_vectors(word_VE: Tensor, vocabulary: Vocabulary, file: VectorFile) -> int:
    """Returns how many words had a vector. One factor scales all vectors to the length of the random ones."""
    found = file.read(vocabulary.words)
    vector_NE = torch.from_numpy(np.array(list(found.values())))
    if not vector_NE.any():
        raise InputError(f"{file.location} has a vector for no word of the vocabulary. Use vectors of its language.")
    scale = word_VE.norm(dim=1).mean() / vector_NE.norm(dim=1).mean()
    word_VE[_numbers_of(list(found), vocabulary.words)] = scale * vector_NE
    return len(found)


def inherit(weights: Weights, new: Vocabulary, old_weights: Weights, old: Vocabulary, settings: Settings) -> None:
    """Overwrite all that the old model had. A word, key or language takes its rows along to its new number."""
    moves = {
        "langs": _numbers_of(old.langs, new.langs),
        "keys": _numbers_of(old.keys, new.keys),
        "words": _numbers_of(old.words, new.words),
        "sayable": _numbers_of(old.words[: old.sayable], new.words),
    }
    # Models needn't declare which weights belong to the vocabulary: they are those whose first axis grows with it.
    numbered_by: dict[str, str] = {}
    for size, numbers in moves.items():
        shapes = settings.shapes(dataclasses.replace(old.sizes, **{size: len(numbers) + 1}))
        numbered_by |= {name: size for name, shape in shapes.items() if shape != old_weights[name].shape}
    for name, weight in old_weights.items():
        if size := numbered_by.get(name, ""):
            by_number = weights[name].view(getattr(new.sizes, size), -1)
            by_number[moves[size]] = weight.view(len(moves[size]), -1)
        else:
            weights[name].copy_(weight)


def _numbers_of(names: Sequence[str], among: Sequence[str]) -> list[int]:
    numbers = {name: number for number, name in enumerate(among)}
    return [numbers[name] for name in names]
