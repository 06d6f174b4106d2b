"""A generator whose training sentences say more than their tables, from training to `describe`."""

import json
import shutil
from dataclasses import replace

import pytest
import torch

import boxscribe
from boxscribe.options import TrainOptions
from boxscribe.schemas.tokenizer import tokenize
from boxscribe.training.train import run_training
from tests.training import people as invented
from tests.training.people import write_dataset

ADA = {"article_title": "Ada Quill", "birth_date": "5 May 1951", "occupation": "Poet"}
TRUE = "Ada Quill (born 5 May 1951) is a poet."


def train(data, out, model="bifocal", **settings):
    torch.set_num_threads(1)
    options = TrainOptions(data, out, model=model, preset="tiny", settings={"epochs": 20, **settings})
    return run_training(options)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    def boastful(number, lang, person=invented.person):
        row = person(number, lang)
        sentence = row.sentence.replace("is a", "is a famous").removesuffix(".") + " from Narnia."
        return replace(row, sentence=sentence, sentence_tokens=tokenize(sentence), plan=[])

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(invented, "person", boastful)
        return write_dataset(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="module")
def true(data, tmp_path_factory):
    return train(data, tmp_path_factory.mktemp("true")).location


@pytest.fixture(scope="module")
def whole(data, tmp_path_factory):
    return train(data, tmp_path_factory.mktemp("whole"), trim_targets=False, verify="off").location


@pytest.fixture
def tables(tmp_path):
    (tmp_path / "tables.jsonl").write_text(json.dumps(ADA) + "\n" + json.dumps({"article_title": "Zed", "hat": "Red"}))
    return tmp_path / "tables.jsonl"


def lines(result):
    return [json.loads(line) for line in result.out.splitlines()]


def test_a_model_learns_only_what_the_table_supports(true, data):
    assert boxscribe.describe(true, ADA, settings={"verify": "off"})[0].sentence == TRUE
    assert all("Narnia" in row.sentence for row in data.rows("train"))


def test_unsupported_words_are_marked_and_can_be_cut_when_decoding(cli, whole, tables):
    described = lines(cli("describe", whole, tables, "--json"))[0]
    spans = [(described["tokens"][span["start"] : span["end"]], span["kind"]) for span in described["unsupported"]]
    assert spans == [(["famous"], "word"), (["Narnia"], "name")]
    assert [word["text"] for word in described["words"] if word["unsupported"]] == ["famous", "Narnia"]
    [cut] = boxscribe.describe(whole, ADA, settings={"verify": "trim"})
    assert (cut.sentence, cut.unsupported, len(cut.attention.weight_TW)) == (TRUE, (), len(cut.tokens))


def test_evaluate_score_and_the_audit_count_unsupported_sentences_alike(cli, whole, data, tmp_path):
    free, cut = (
        json.loads(cli("evaluate", whole, data.location, "--json", *more).out)
        for more in ([], ["--set", "verify=trim"])
    )
    assert (free["unsupported_sentences"], cut["unsupported_sentences"]) == (100, 0)
    assert boxscribe.score(free["predictions"], data).unsupported_sentences == 100
    found = {finding.name: finding.share for finding in boxscribe.audit(data, tmp_path / "audit.html").findings}
    assert found["unsupported_sentence"] == 1


def test_a_doubtful_sentence_is_withheld_and_counted(cli, true, tables):
    sure, doubtful = (line["confidence"] for line in lines(cli("describe", true, tables, "--json")))
    assert 0 < doubtful < sure < 1
    result = cli("describe", true, tables, "--min-confidence", sure)
    assert (result.code, result.out) == (0, f"{TRUE}\n\n")
    assert "Withheld 1 of 2 sentences" in result.err
    withheld = lines(cli("describe", true, tables, "--min-confidence", sure, "--json"))[1]
    assert (withheld["sentence"], withheld["withheld"], withheld["confidence"]) == ("", True, doubtful)


def test_a_run_of_an_earlier_release_has_no_confidence(cli, true, tables, tmp_path):
    copy = shutil.copytree(true.path, tmp_path / "run")
    (copy / "calibration.json").unlink()
    manifest = json.loads((copy / "run.json").read_text())
    del manifest["checksums"]
    (copy / "run.json").write_text(json.dumps(manifest))
    assert boxscribe.describe(copy, ADA)[0].confidence is None
    result = cli("describe", copy, tables, "--min-confidence", 0.5)
    assert (result.code, "has no confidence" in result.err) == (2, True)


def test_a_model_of_biographies_is_unsure_of_another_table(true):
    [town], [person] = (boxscribe.describe(true, table) for table in ({"name": "Ayr", "population": "46,490"}, ADA))
    assert boxscribe.Run.open(true).predictor.calibration.of_biographies
    assert town.confidence < person.confidence - 0.2


def test_candidates_differ_and_stay_on_their_tables_line(cli, true, tables):
    first, _ = cli("describe", true, tables, "--candidates", 3, "--set", "verify=off").out.splitlines()
    assert first.split("\t")[0] == TRUE
    assert len(set(first.split("\t"))) == 3
    described = lines(cli("describe", true, tables, "--candidates", 2, "--json"))[0]
    assert described["candidates"][0] == {key: described[key] for key in described["candidates"][0]}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "dropout=0.5"], "dropout: it is fixed by training"),
        (["--set", "beam=3"], "Did you mean 'beam_size'"),
        (["--set", "beam_size=0"], "beam_size"),
        (["--set", "beam_size=5000"], "at most 100"),
        (["--candidates", "5000"], "at most 100"),
        (["--min-confidence", "90"], "give 0 to 1"),
        (["--min-confidence", "nan"], "give 0 to 1"),
    ],
)
def test_a_bad_option_is_named(cli, true, tables, arguments, message):
    result = cli("describe", true, tables, *arguments)
    assert (result.code, result.out) == (2, "")
    assert message in result.err


def test_a_table_that_was_read_only_in_part_is_named(true, caplog):
    long = ADA | {"spouse": "Tom Reed " * 20}
    assert [one.truncated for one in boxscribe.describe(true, [ADA, long])] == [(), ("spouse",)]
    assert "only a part of 1 of 2 tables. In table 2" in caplog.text
    assert not boxscribe.describe(true, long, settings={"max_field_tokens": 40})[0].truncated


@pytest.mark.parametrize("model", ["bifocal", "gsc"])
@pytest.mark.parametrize(
    ("rate", "error", "message"),
    [(1e-9, boxscribe.CheckFailedError, "no better than it began"), (30.0, boxscribe.InputError, "diverged")],
)
def test_a_training_that_learned_nothing_is_no_finished_run(tmp_path, model, rate, error, message):
    data = write_dataset(tmp_path / "data")
    for _ in range(2):
        with pytest.raises(error, match=message):
            train(data, tmp_path / "run", model, epochs=2, learning_rate=rate)
    with pytest.raises(boxscribe.InputError, match="not a finished run"):
        boxscribe.Run.open(tmp_path / "run")
