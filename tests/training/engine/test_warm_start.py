"""Word vectors, fine-tuning, filters and overlap. These train in this process, without Ray."""

import dataclasses
import gzip
from functools import partial

import pytest
import torch
from torch.testing import assert_close

from boxscribe.errors import InputError, OutputConflictError
from boxscribe.options import TrainOptions
from boxscribe.storage.location import Location
from boxscribe.training.data.leakage import overlap_warnings
from boxscribe.training.data.subset import RowFilter
from boxscribe.training.data.vocabulary import Vocabulary, ids_among
from boxscribe.training.data.word_vectors import VectorFile
from boxscribe.training.engine import single_process
from boxscribe.training.engine.warm_start import inherit
from boxscribe.training.inference.run import Run
from boxscribe.training.models import MODELS
from boxscribe.training.train import run_training
from tests.training import people as invented
from tests.training.people import people, table, write_dataset
from tests.training.specimens import Specimen

GLOVE = "Poet 9 9 9\npoet 1 2 3\nPOET 8 8 8\n. . . 7 7 7\n. 0 0 1\nMay 4 5 6\nzebra 0 1 0\n"
FROZEN = {"epochs": 1, "learning_rate": 1e-12}


@pytest.fixture(autouse=True)
def _allow_frozen_runs(monkeypatch):
    """A run that learns nothing shows what it started from. `train` would refuse it."""
    monkeypatch.setattr("boxscribe.training.train.require_progress", lambda *_: None)


def train(datasets, out, **options):
    return run_training(TrainOptions(datasets, out, **options))


def embedding_of(run, word):
    [number] = run.predictor.codec.vocabulary.word_ids([word])
    return run.predictor.model.embedding.word.weight[number]


def write_people(folder, monkeypatch, change, **sizes):
    person = invented.person
    with monkeypatch.context() as patch:
        patch.setattr(invented, "person", lambda n, lang: dataclasses.replace(person(n, lang), **change(n)))
        return write_dataset(folder, **sizes)


@pytest.fixture(scope="module")
def english(tmp_path_factory):
    return write_dataset(tmp_path_factory.mktemp("en"))


@pytest.fixture(scope="module")
def parent(english, tmp_path_factory):
    settings = {"epochs": 1, "hidden_size": 24, "max_fields": 7}
    return train([english], tmp_path_factory.mktemp("parent"), model="gsc", preset="tiny", settings=settings)


class TestVectors:
    @pytest.mark.parametrize("pack", [bytes, gzip.compress])
    @pytest.mark.parametrize("text", [GLOVE, "7 3\n" + GLOVE.replace("\n", " \r\n")], ids=["glove", "fasttext"])
    def test_formats(self, tmp_path, text, pack):
        (tmp_path / "vectors").write_bytes(pack(text.encode()))
        file = VectorFile(Location.of(tmp_path / "vectors"), 3)
        file.check()
        found = {word: vector.tolist() for word, vector in file.read(["poet", "may", ".", "judge", "7"]).items()}
        assert found == {"poet": [1, 2, 3], "may": [4, 5, 6], ".": [0, 0, 1]}

    @pytest.mark.parametrize(
        ("content", "message"),
        [
            (None, "no such file"),
            (b"", "has no vectors"),
            (b"2 2\npoet 1 2\n", "size 2, and the model's word_size is 3. Use vectors of size 3, or set word_size=2"),
            (b"poet 1 2 3 4\n", "set word_size=4"),
            (b"\xba\x16O/\x0c\x00 \xff", "line 1: this is not a word vector"),
            (b"may 1 2 3\npoet 1 nan 3\n", "line 2: this is not a word vector"),
            (b"may 1 2 3\npoet 1 2", "line 2: 2 numbers in place of 3"),
            (gzip.compress(GLOVE.encode(), mtime=0)[:-12], "cut short or damaged"),
            (b"zebra 1 2 3\n", "no word of the vocabulary"),
        ],
    )
    def test_a_bad_file_is_named(self, english, tmp_path, content, message):
        if content is not None:
            (tmp_path / "vectors").write_bytes(content)
        settings = {"word_size": 3, "vectors": str(tmp_path / "vectors")}
        with pytest.raises(InputError, match=message):
            train([english], tmp_path / "run", model="gsc", settings=settings)
        assert not (tmp_path / "run").exists()

    def test_a_bad_file_overwrites_no_run(self, english, parent, tmp_path):
        (tmp_path / "vectors").write_text("zebra 1 2 3\n")
        settings = {"word_size": 3, "vectors": str(tmp_path / "vectors")}
        with pytest.raises(InputError, match="no word of the vocabulary"):
            train([english], parent.location.url, model="gsc", settings=settings, overwrite=True)
        assert Run.open(parent.location) == parent

    def test_a_parent_fixes_their_size(self, english, parent, tmp_path):
        (tmp_path / "vectors").write_text(GLOVE)
        with pytest.raises(InputError, match=r"Use vectors of size \d+\.$"):
            train([english], tmp_path / "run", init_from=parent, settings={"vectors": str(tmp_path / "vectors")})

    def test_a_run_starts_from_them_and_knows_them_by_content(self, english, tmp_path):
        def with_vectors(name, text):
            (tmp_path / name).write_text(text)
            settings = FROZEN | {"word_size": 3, "vectors": str(tmp_path / name)}
            return train([english], tmp_path / "run", model="gsc", preset="tiny", settings=settings)

        run = with_vectors("a.txt", GLOVE)
        found = torch.stack([embedding_of(run, "poet"), embedding_of(run, "may")])
        assert_close(found / found[0, 0], torch.tensor([[1.0, 2, 3], [4, 5, 6]]))
        assert with_vectors("moved.txt", GLOVE) == run
        with pytest.raises(OutputConflictError):
            with_vectors("a.txt", GLOVE.replace("4", "0"))


class TestFineTuning:
    def test_the_classes_of_words_still_nest(self):
        old = Vocabulary(["fr"], ["k"], ["the", "poet", "nfl"], output_size=2, repeatable=1, capitals={})
        new = Vocabulary(
            ["en"], ["j", "k"], ["poet", "nfl", "zed"], output_size=2, repeatable=1, capitals={"nfl": "NFL"}
        )
        both = Vocabulary(
            ["fr", "en"], ["k", "j"], ["the", "poet", "nfl", "zed"], 3, 2, {"nfl": "NFL"}, names={"fr": [], "en": []}
        )
        assert old.extended(new) == both

    @pytest.mark.parametrize("model", MODELS)
    def test_weights_follow_their_words_keys_and_languages(self, model):
        before, rows = Specimen.of(model).fit(people(8), steps=2), people(4)
        old = before.codec.vocabulary
        words = [*old.words[:2], *reversed(old.words[2 : old.output_size]), "new", *old.words[old.output_size :]]
        new = dataclasses.replace(old, langs=["de", "en"], keys=[*old.keys[:2], "new", *old.keys[2:]], words=words)
        settings = before.settings
        after = Specimen(
            settings, dataclasses.replace(before.codec, vocabulary=new), settings.make_model(new.sizes).eval()
        )
        new_ids = {name: ids_among(getattr(old, name), getattr(new, name)) for name in ("langs", "keys", "words")}
        new_ids["output_size"] = new_ids["words"][: old.output_size]
        inherit(after.model.state_dict(), new.sizes, before.model, new_ids, settings)
        assert_close(after.model(after.batch(rows)), before.model(before.batch(rows)))

    def test_a_run_gains_a_language_and_keeps_what_it_had(self, parent, tmp_path, monkeypatch):
        fields = table(métier="Poète").fields
        french = write_people(tmp_path / "fr", monkeypatch, lambda _: {"fields": fields, "plan": []}, lang="fr")
        child = train([french], tmp_path / "run", init_from=parent, settings=FROZEN | {"dropout": 0.3})
        vocabulary = child.predictor.codec.vocabulary
        assert (child.langs, child.pack_text("en"), child.manifest.preset) == (
            ["en", "fr"],
            parent.pack_text("en"),
            "tiny",
        )
        assert {"poète", "poet"} <= set(vocabulary.words)
        assert {"métier", "occupation"} <= set(vocabulary.keys)
        assert child.settings.architecture == dataclasses.replace(parent.settings.architecture, dropout=0.3)
        assert child.settings.limits.max_fields == 7
        tables = [row.table for row in people(5)]
        assert list(child.predict(tables)) == list(parent.predict(tables))

    @pytest.mark.parametrize(
        ("options", "message"),
        [
            ({"model": "ncp"}, "is a gsc"),
            ({"settings": {"hidden_size": 32}}, "has hidden_size=24"),
            ({"init_from": None}, "Give a --model"),
        ],
    )
    def test_what_does_not_fit_is_refused(self, english, parent, tmp_path, options, message):
        with pytest.raises(InputError, match=message):
            train([english], tmp_path / "run", **{"init_from": parent} | options)
        assert not (tmp_path / "run").exists()

    def test_a_run_is_never_replaced_by_its_child(self, english, parent):
        with pytest.raises(InputError, match="another --out"):
            train([english], parent.location, init_from=parent, overwrite=True)

    def test_an_interrupted_one_resumes(self, english, parent, tmp_path, monkeypatch):
        tune, record, seen = (
            partial(train, [english], init_from=parent, settings={"epochs": 3}),
            single_process.record,
            [],
        )

        def interrupt_once(history, out):
            seen.append(len(history.epochs))
            if seen == [1, 2]:
                raise KeyboardInterrupt
            record(history, out)

        whole = tune(tmp_path / "whole")
        monkeypatch.setattr(single_process, "record", interrupt_once)
        with pytest.raises(KeyboardInterrupt):
            tune(tmp_path / "run")
        assert_close(tune(tmp_path / "run").predictor.model.state_dict(), whole.predictor.model.state_dict())
        assert seen == [1, 2, 2, 3]

    @pytest.mark.slow
    def test_rays_workers_start_from_the_parent(self, cluster, english, parent, tmp_path):
        child = run_training(TrainOptions([english], tmp_path, init_from=parent, settings=FROZEN, workers=2))
        assert_close(child.predictor.model.state_dict(), parent.predictor.model.state_dict())


class TestFilters:
    @pytest.fixture
    def mixed(self, tmp_path, monkeypatch):
        types = ["writer", "football player", "Football biography", "artist"]
        return write_people(tmp_path / "mixed", monkeypatch, lambda number: {"infobox": types[number % 4]})

    def test_types_hold_in_every_split(self, mixed):
        subset = RowFilter(["FOOTBALL*", "artist"], ["*player"]).apply(mixed)
        assert list(subset.rows()) == [row for row in mixed.rows() if row.page_id % 4 >= 2]
        assert subset.manifest.counts.rows == {"train": 32, "valid": 4, "test": 6}

    def test_a_sample_is_spread_over_the_shards_and_holds_every_smaller_one(self, mixed):
        subsets = [RowFilter(["writer"], max_rows={"train": count}).apply(mixed) for count in (5, 10, 99)]
        few, more, every = ({row.page_id for row in subset.rows("train")} for subset in subsets)
        assert few < more < every == set(range(0, 64, 4))
        assert (len(few), len(more), max(more) >= 40) == (5, 10, True)
        assert len({subset.manifest.fingerprint for subset in subsets}) == 3

    def test_a_run_sees_only_those_rows(self, mixed, tmp_path):
        options = {"model": "gsc", "preset": "tiny", "settings": {"epochs": 1, "batch_size": 2}}
        run = train([mixed], tmp_path / "run", infobox="writer", max_rows=6, **options)
        assert (run.manifest.best_epoch.step, run.manifest.filters["infobox"]) == (3, ["writer"])
        with pytest.raises(OutputConflictError):
            train([mixed], tmp_path / "run", **options)

    @pytest.mark.parametrize(
        ("row_filter", "message"),
        [
            ({"exclude_infobox": "writter"}, "--exclude-infobox writter: .* Did you mean 'writer'"),
            ({"exclude_infobox": "*"}, "leave no training row"),
            ({"max_rows": 0}, "--max-rows 0"),
        ],
    )
    def test_a_mistake_is_named(self, mixed, tmp_path, row_filter, message):
        with pytest.raises(InputError, match=message):
            train([mixed], tmp_path / "run", model="gsc", **row_filter)


def test_a_person_in_one_datasets_training_and_anothers_test_split_is_warned_of(tmp_path, monkeypatch, caplog):
    def dataset(lang, *titles):
        sizes = {"train": [2], "valid": [], "test": [2]}
        return write_people(tmp_path / lang, monkeypatch, lambda n: {"title": titles[n]}, lang=lang, **sizes)

    english = dataset("en", "Edith Piaf", "In Both Trainings", "Only English", "In Both Tests")
    french = dataset("fr", "Only French", "In Both Trainings", "Édith Piaf (chanteuse)", "In Both Tests")
    [warning] = overlap_warnings([english, french])
    assert f"{english.location} has 1 of the 2 names in the test split of {french.location} (Édith Piaf" in warning
    train([english, french], tmp_path / "run", model="gsc", preset="tiny", settings={"epochs": 1})
    assert warning in caplog.text
