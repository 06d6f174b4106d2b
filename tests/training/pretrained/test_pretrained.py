"""Fine-tuning transformers models. They are tiny and random, but for the one that the slow test downloads."""

import json
import shutil

import pytest
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

import boxscribe
from boxscribe.options import TrainOptions
from boxscribe.training.history import History
from boxscribe.training.pretrained.spelling import Speller
from boxscribe.training.train import run_training
from tests.real import SHARED, needs_real_data
from tests.training.people import people, table, write_dataset

MILOS = {"name": "Miloš Đurđević", "birth_date": "May 2, 1931", "occupation": "Poet"}
SETTINGS = {"epochs": 3, "learning_rate": 3e-3, "max_output_tokens": 6, "beam_size": 2}


def tokenizer(alphabet="abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789:|_.,()</>"):
    backend = Tokenizer(models.BPE(unk_token="<unk>"))
    backend.pre_tokenizer, backend.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    texts = ["".join(filter(f"{alphabet} ".__contains__, row.sentence)) for row in people(50)]
    special = {"pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    options = {"special_tokens": list(special.values()), "initial_alphabet": list(alphabet), "show_progress": False}
    backend.train_from_iterator(texts, trainers.BpeTrainer(vocab_size=200, **options))
    return transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **special)


def save_model(folder, kind, **options):
    ids = {"vocab_size": 200, "pad_token_id": 0, "eos_token_id": 1}
    if kind == "t5":
        sizes = {"d_model": 16, "d_kv": 8, "d_ff": 32, "num_layers": 1, "num_heads": 2, "decoder_start_token_id": 0}
        network = transformers.T5ForConditionalGeneration(transformers.T5Config(**ids, **sizes))
    else:
        sizes = {"n_embd": 16, "n_layer": 1, "n_head": 2, "n_positions": 128, "bos_token_id": 1}
        network = transformers.GPT2LMHeadModel(transformers.GPT2Config(**ids, **sizes))
    network.save_pretrained(folder)
    tokenizer(**options).save_pretrained(folder)
    return f"hf:{folder}"


def train(data, out, **options):
    return run_training(TrainOptions(data, out, **{"preset": "tiny", "settings": SETTINGS, **options}))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_dataset(tmp_path_factory.mktemp("data"))


@pytest.mark.parametrize(("kind", "auto"), [("t5", "AutoModelForSeq2SeqLM"), ("gpt2", "AutoModelForCausalLM")])
def test_it_is_fine_tuned_and_then_needs_neither_its_source_nor_boxscribe(data, tmp_path, kind, auto):
    train(data, tmp_path / "run", model=save_model(tmp_path / "model", kind))
    shutil.rmtree(tmp_path / "model")

    run = boxscribe.Run.open(tmp_path / "run")
    history = History.read(run.location / "history.json")
    assert history.epochs[-1].loss < history.start["train"]
    assert boxscribe.evaluate(run, data).rows == 12
    [described] = boxscribe.describe(run, MILOS, candidates=2)
    assert 0 < described.confidence < 1
    assert len(described.words) == len(described.tokens)
    train(data, tmp_path / "tuned", init_from=run, preset=None)

    plain = getattr(transformers, auto).from_pretrained(tmp_path / "run/transformers", use_kernels=False)
    ours, codec = run.predictor.model.network.state_dict(), run.predictor.codec
    assert all(torch.equal(weight, ours[name]) for name, weight in plain.state_dict().items())
    read = transformers.AutoTokenizer.from_pretrained(tmp_path / "run/transformers")
    [encoded] = codec.encode_tables([table(article_title="Ada Quill", occupation="Poet")])
    assert read("article title: Ada Quill | occupation: Poet").input_ids == encoded.source_W


@pytest.mark.parametrize("kind", ["t5", "gpt2"])
def test_a_rows_loss_is_the_same_alone_and_padded_and_a_long_table_fits(data, tmp_path, kind):
    run = train(data, tmp_path / "run", model=save_model(tmp_path / "model", kind), settings={"epochs": 1})
    model, codec = run.predictor.model.eval(), run.predictor.codec
    rows = codec.encode(people(4))
    alone = sum(model(codec.collate([row])).total for row in rows)
    assert model(codec.collate(rows)).total.item() == pytest.approx(alone.item(), rel=1e-4)
    long = table(article_title="Ada </s> Quill", motto="x" * 2000)
    assert codec.encode_tables([long])[0].source_W.count(codec.tokenizer.eos_token_id) == 1
    assert next(run.predict([long])).truncated == ("motto",)


def test_it_starts_from_the_pretrained_weights(data, tmp_path):
    model = save_model(tmp_path / "model", "t5")
    run = train(data, tmp_path / "run", model=model, settings={"epochs": 1, "learning_rate": 1e-3})
    before = transformers.AutoModelForSeq2SeqLM.from_pretrained(tmp_path / "model", use_kernels=False).shared.weight
    assert 0 < (run.predictor.model.network.shared.weight - before).abs().max() < 0.02


@pytest.mark.parametrize("name", ["Miloš Đurđević", "Анна Лунина", "山川 花子", "Ada Quill"])
def test_a_name_comes_back_whole_though_the_tokenizer_lacks_its_letters(name):
    subwords = tokenizer()
    speller = Speller(subwords)
    written = subwords.decode(subwords.encode(speller.spell(f"{name} is a poet.")), skip_special_tokens=True)
    assert written.isascii()
    assert speller.restore(written, [name, "Poet"]) == f"{name} is a poet."


def test_what_cant_be_fine_tuned_is_refused_before_anything_is_written(data, tmp_path):
    own_code = tmp_path / "own"
    save_model(own_code, "t5")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}
    (own_code / "config.json").write_text(json.dumps(config))
    (own_code / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    no_weights = save_model(tmp_path / "bare", "t5")
    (tmp_path / "bare/model.safetensors").unlink()
    refused = {
        "hf:": "names no model",
        f"hf:{tmp_path}/absent": "no such folder",
        f"hf:{own_code}": "no code of its own",
        no_weights: "must be safetensors",
        save_model(tmp_path / "narrow", "t5", alphabet="xyz"): "can't spell",
    }
    for model, message in refused.items():
        with pytest.raises(boxscribe.InputError, match=message):
            train(data, tmp_path / "run", model=model)
    assert not (tmp_path / "run").exists()
    assert not (tmp_path / "ran").exists()


def test_two_ray_workers_fine_tune_it(cluster, data, tmp_path):
    model = save_model(tmp_path / "model", "t5")
    run = boxscribe.train(data, tmp_path / "run", model=model, preset="tiny", settings=SETTINGS, workers=2)
    assert run.manifest.best_epoch.loss < History.read(run.location / "history.json").start["train"]


@pytest.mark.slow
@needs_real_data
def test_t5_small_spells_a_name_that_its_tokenizer_cant(tmp_path):
    data = boxscribe.build(SHARED / "data/dumps/enwiki-leads-multistream.xml.bz2", tmp_path / "data")
    options = {"model": "hf:google-t5/t5-small", "max_rows": 400, "unchecked": True, "settings": None}
    [described] = boxscribe.describe(train(data, tmp_path / "run", **options), MILOS)
    assert "Miloš Đurđević" in described.sentence
    assert "1931" in described.sentence
