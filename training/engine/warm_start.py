"""The first weights of a training run, where they aren't random: pretrained ones, word vectors, or an earlier run."""

import dataclasses
import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from boxscribe.errors import InputError
from boxscribe.options import PRETRAINED
from boxscribe.schemas.rows import Row
from boxscribe.schemas.run_files import WEIGHTS
from boxscribe.storage.location import Location
from boxscribe.training.config import Settings
from boxscribe.training.data.codec import Codec
from boxscribe.training.data.vocabulary import Vocabulary, ids_among
from boxscribe.training.data.word_codec import WordCodec
from boxscribe.training.data.word_vectors import VectorFile
from boxscribe.training.engine.checkpoint import Checkpoint, TrainState
from boxscribe.training.inference.run import Run
from boxscribe.training.models.base import Model

_log = logging.getLogger(__name__)

Weights = dict[str, Tensor]


@dataclass(frozen=True)
class WarmStart:
    """The sources of the first weights. Given both, the vectors serve the words that are new to the parent."""

    settings: Settings
    parent: Run | None = None

    @property
    def vectors(self) -> VectorFile | None:
        path = getattr(self.settings.vocabulary, "vectors", "")  # Only a vocabulary of words has this setting.
        return VectorFile(Location.of(path), self.settings.architecture.word_size) if path else None

    def check(self, out: Location) -> None:
        if self.parent and self.parent.location.resolved() == out.resolved():
            raise InputError(f"--out {out} is the run of --init-from. Choose another --out.")
        if self.parent:
            self.parent.verify()
        if self.vectors:
            self.vectors.check(can_resize=not self.parent)

    def files(self) -> dict[str, Location]:
        """The files that the first weights come from."""
        files = {
            "init_from": self.parent.location / WEIGHTS if self.parent else None,
            "vectors": self.vectors.location if self.vectors else None,
        }
        if not self.parent:
            files |= {f"pretrained/{file.name}": Location.of(file) for file in pretrained_files(self.settings.model)}
        return {name: file for name, file in files.items() if file}

    def checksums(self) -> dict[str, str]:
        return {name: file.sha256() for name, file in self.files().items()}

    def prepare(self, rows: Iterable[Row]) -> tuple[Codec[Any, Any], Checkpoint | None]:
        """The codec for these training rows, and the checkpoint of step 0 unless the weights are random."""
        if self.parent:
            codec, new_ids = self.parent.predictor.codec.extended(rows, self.settings.codec_spec)
        else:
            codec, new_ids = self.settings.fit_codec(rows), {}
        if not (self.parent or self.vectors):
            pretrained = codec.first_weights()
            return codec, _first_checkpoint(pretrained) if pretrained else None
        torch.manual_seed(self.settings.optimization.seed)
        weights = dict(self.settings.make_model(codec.sizes).state_dict())
        if self.vectors and isinstance(codec, WordCodec):
            found = load_vectors(weights["embedding.word.weight"], codec.vocabulary, self.vectors)
            _log.info(f"{self.vectors.location} has vectors for {found:,} of {len(codec.vocabulary.words):,} words")
        if self.parent:
            inherit(weights, codec.sizes, self.parent.predictor.model, new_ids, self.settings)
        return codec, _first_checkpoint(weights)


def pretrained_files(model: str) -> list[Path]:
    """The weights of a model that is named by a local folder. Any other model has none."""
    folder = model.removeprefix(PRETRAINED) if model.startswith(PRETRAINED) else ""
    return sorted(Path(folder).expanduser().glob("*.safetensors")) if folder else []


def _first_checkpoint(weights: Weights) -> Checkpoint:
    return Checkpoint(TrainState(), weights, {name: weight.clone() for name, weight in weights.items()}, {})


def load_vectors(word_VE: Tensor, vocabulary: Vocabulary, file: VectorFile) -> int:
    """Copy vectors into the embeddings, scaled by one factor to their length, and return how many were found."""
    found = file.read(vocabulary.words)
    vector_NE = torch.from_numpy(np.array(list(found.values())))
    if not vector_NE.any():
        raise InputError(f"{file.location} has a vector for no word of the vocabulary. Use vectors of its language.")
    scale = word_VE.norm(dim=1).mean() / vector_NE.norm(dim=1).mean()
    word_VE[ids_among(list(found), vocabulary.words)] = scale * vector_NE
    return len(found)


def inherit(weights: Weights, sizes: Any, old: Model, new_ids: Mapping[str, Sequence[int]], settings: Settings) -> None:
    """Copy an old model's weights into a new one's. A word, key or language takes its rows along to its new id."""
    old_weights = {name: weight.cpu() for name, weight in old.state_dict().items()}
    # Models needn't declare which weights belong to the vocabulary: they are those whose first axis grows with it.
    indexed_by: dict[str, str] = {}
    for size, ids in new_ids.items():
        shapes = settings.shapes(dataclasses.replace(old.sizes, **{size: len(ids) + 1}))
        indexed_by |= {name: size for name, shape in shapes.items() if shape != old_weights[name].shape}
    for name, weight in old_weights.items():
        if size := indexed_by.get(name, ""):
            weights[name].view(getattr(sizes, size), -1)[new_ids[size]] = weight.view(len(new_ids[size]), -1)
        else:
            weights[name].copy_(weight)
