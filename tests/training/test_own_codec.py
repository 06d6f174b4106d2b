"""A model with an encoding of its own is one file, and one line in `MODELS`. This one reads and writes characters."""

import json
from dataclasses import dataclass
from functools import cached_property

import pytest
import torch
from torch import nn
from torch.nn.functional import cross_entropy, pad
from torch.nn.utils.rnn import pad_sequence

import boxscribe
from boxscribe.cli.display import prediction_json
from boxscribe.options import TrainOptions
from boxscribe.schemas.tokenizer import tokenize
from boxscribe.training.data.codec import Codec, Tensors
from boxscribe.training.history import History
from boxscribe.training.models import MODELS
from boxscribe.training.models.base import Loss, Model
from boxscribe.training.predictions import Prediction
from boxscribe.training.train import run_training
from tests.training.people import people, write_dataset


@dataclass(frozen=True)
class AlphabetConfig:
    characters: int = 100


@dataclass(frozen=True)
class CharacterBatch(Tensors):
    table_BW: torch.Tensor
    sentence_BT: torch.Tensor


@dataclass(frozen=True)
class CharacterCodec(Codec):
    config_type = AlphabetConfig
    example_sizes = 2

    alphabet: str

    @classmethod
    def fit(cls, rows, spec):
        return cls(spec, "".join(sorted({letter for row in rows for letter in row.sentence})[: spec.config.characters]))

    def save(self, file):
        file.write_text(json.dumps(self.alphabet))

    @classmethod
    def load(cls, file, spec):
        return cls(spec, json.loads(file.read_bytes()))

    @cached_property
    def sizes(self):
        return 1 + len(self.alphabet)

    def encode(self, rows):
        return [self._encode(row.table, row.sentence) for row in rows]

    def encode_tables(self, tables):
        return [self._encode(table, "") for table in tables]

    def _encode(self, table, sentence):
        texts = " ".join(field.value for field in table.fields), sentence
        return [torch.tensor([*(1 + self.alphabet.find(letter) for letter in text), 0]) for text in texts]

    def collate(self, rows):
        return CharacterBatch(*(pad_sequence(side, batch_first=True) for side in zip(*rows, strict=True)))

    def decode(self, table, encoded, output):
        sentence = "".join(self.alphabet[index - 1] for index in output if index)
        return Prediction(tokenize(sentence), sentence=sentence)


@dataclass(frozen=True)
class SpellerConfig:
    width: int = 16


class Speller(Model):
    task, config_type, codec_type = "sentence", SpellerConfig, CharacterCodec

    def __init__(self, config, sizes):
        super().__init__(config, sizes)
        self.embedding, self.output = nn.Embedding(sizes, config.width), nn.Linear(config.width, sizes)

    def _scores(self, table_BW, last_BT):
        return self.output(self.embedding(last_BT) + self.embedding(table_BW[:, :1]))

    def forward(self, batch):
        score_BTV = self._scores(batch.table_BW, pad(batch.sentence_BT[:, :-1], (1, 0)))
        total = cross_entropy(score_BTV.mT, batch.sentence_BT, ignore_index=0, reduction="sum")
        return Loss(total, batch.sentence_BT.count_nonzero())

    def decode(self, batch, config, forbidden_BV=None):
        steps = [torch.zeros_like(batch.table_BW[:, :1])]
        for _ in range(config.max_output_tokens):
            steps.append(self._scores(batch.table_BW, steps[-1]).argmax(-1))
        return torch.cat(steps, 1).tolist()


def test_it_is_trained_stored_opened_evaluated_and_fine_tuned(tmp_path, monkeypatch):
    monkeypatch.setitem(MODELS, "speller", Speller)
    dataset, tables = write_dataset(tmp_path / "data"), [row.table for row in people(3)]
    settings = {"epochs": 3, "characters": 60, "width": 8, "max_output_tokens": 5, "verify": "off"}
    run_training(TrainOptions(dataset, tmp_path / "run", model="speller", preset="tiny", settings=settings))

    run = boxscribe.Run.open(tmp_path / "run")
    first, *_, last = History.read(run.location / "history.json").epochs
    assert last.loss < first.loss
    assert {len(prediction.sentence) for prediction in run.predict(tables)} == {5}
    assert json.loads(prediction_json(next(run.predict(tables))))["sentence"]
    assert boxscribe.evaluate(run, dataset).rows == 12
    with pytest.raises(boxscribe.InputError, match="Leave out --faithful"):
        list(run.predict(tables, faithful=True))

    monkeypatch.setattr("boxscribe.training.train.require_progress", lambda *_: None)
    frozen = {"epochs": 1, "learning_rate": 1e-12}
    tuned = run_training(TrainOptions(dataset, tmp_path / "tuned", init_from=run, settings=frozen))
    assert list(tuned.predict(tables)) == list(run.predict(tables))
