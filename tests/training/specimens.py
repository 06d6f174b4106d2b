"""Small models with what it takes to feed them."""

from dataclasses import dataclass

import torch

from boxscribe.training.config import Settings, resolve_settings
from boxscribe.training.data.codec import CodecSpec
from boxscribe.training.data.loader import LocalBatch
from boxscribe.training.data.truncation import Limits
from boxscribe.training.data.vocabulary import VocabularyConfig
from boxscribe.training.data.word_codec import WordCodec
from boxscribe.training.engine.spec import TrainSpec
from boxscribe.training.inference.predictor import Predictor
from boxscribe.training.models.base import Model
from boxscribe.training.optim.gpus import choose_device
from boxscribe.training.optim.step import backpropagate, make_optimizer, update
from tests.training.people import people

CPU = torch.device("cpu")
DEVICES = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]

VARIANTS = {
    "realizer": ("realizer", {}),
    "bifocal": ("bifocal", {}),
    "bifocal-as-published": ("bifocal", {"copying": False, "traits": False, "block_repeats": False}),
    "bifocal-previous": ("bifocal", {"orthogonalize": "previous"}),
    "bifocal-ungated": ("bifocal", {"orthogonalize": "off"}),
    "seq2seq": ("seq2seq", {}),
    "seq2seq-as-published": ("seq2seq", {"copying": False, "traits": False}),
    "mei": ("mei", {}),
    "mei-as-published": ("mei", {"copying": False, "traits": False}),
    "lebret": ("lebret", {}),
    "lebret-as-published": ("lebret", {"copying": False, "traits": False}),
    "gsc": ("gsc", {"heads": 2, "layers": 2}),
    "gsc-as-published": ("gsc", {"traits": False, "pointer_hints": False, "selection": "multiply", "norm": "batch"}),
    "gsc-entity-hints": ("gsc", {"entity_hints": True}),
    "encdec": ("encdec", {"layers": 2}),
    "ncp-sorted": ("ncp", {"sort_fields": True, "selection": "off"}),
    "transformer": ("transformer", {"heads": 2, "selection": "loss", "attribute_loss": True}),
    "gsc-unselective": ("gsc", {"selection": "off"}),
    "gsc-attribute-loss": ("gsc", {"selection": "loss", "attribute_loss": True}),
}


@dataclass
class Specimen:
    settings: Settings
    codec: WordCodec
    model: Model

    @classmethod
    def of(cls, name, device="cpu", **overrides):
        settings = resolve_settings(name, "tiny", overrides)
        codec = settings.fit_codec(people(32))
        return cls(settings, codec, settings.make_model(codec.sizes).to(choose_device(device)).eval())

    @property
    def device(self):
        return next(self.model.parameters()).device

    def batch(self, rows):
        return self.codec.collate(self.codec.encode(rows)).to(self.device)

    def predict(self, tables):
        return list(Predictor(self.model, self.codec, self.settings.search)(tables))

    def fit(self, rows, steps):
        share, optimizer = LocalBatch(self.batch(rows)), make_optimizer(self.model, self.settings.optimization)
        self.model.train()
        for _ in range(steps):
            backpropagate(self.model, share, self.device)
            update(self.model, optimizer, rate=0.02, max_gradient_norm=1.0)
        self.model.eval()
        return self


def word_codec(vocabulary, limits=None):
    return WordCodec(CodecSpec(VocabularyConfig(), limits or Limits(), "sentence", "table"), vocabulary)


def recipe(dataset, name, **overrides):
    settings = resolve_settings(name, "tiny", overrides)
    return TrainSpec([dataset], settings, settings.fit_codec(dataset.rows("train")))
