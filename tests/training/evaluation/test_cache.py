"""A cached score is believed only for the same weights, data, settings and scorer."""

import json
import os
import shutil
from functools import partial
from pathlib import Path

import pytest

import boxscribe
from boxscribe.errors import InputError
from boxscribe.options import Resources
from boxscribe.training.evaluation import evaluate, parts
from tests.training.people import write_dataset

OPTIONS = {"model": "bifocal", "preset": "tiny", "settings": {"epochs": 2}}


@pytest.fixture(scope="module")
def evaluated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evaluated")
    dataset = write_dataset(folder / "data")
    boxscribe.evaluate(boxscribe.train(dataset, folder / "run", **OPTIONS), dataset)
    return folder


@pytest.fixture(autouse=True)
def _copy(evaluated, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(evaluated, tmp_path / "copy"))


@pytest.fixture
def decoded(monkeypatch):
    """The numbers of the parts that get decoded."""
    numbers, decode = [], parts.Decoder.__call__
    monkeypatch.setattr(parts.Decoder, "__call__", lambda *given: numbers.append(given[1][0]) or decode(*given))
    return numbers


def flip(pattern, at=-20):
    [file] = Path().glob(pattern)
    content = bytearray(file.read_bytes())
    content[at] ^= 1
    file.write_bytes(content)


def test_the_same_request_is_cached(decoded):
    assert (boxscribe.evaluate("run", "data").rows, decoded) == (12, [])


@pytest.mark.parametrize("name", ["weights.safetensors", "vocabulary.json", "calibration.json", "packs/en.toml"])
@pytest.mark.parametrize("damage", [flip, lambda name: Path(name).unlink()], ids=["flipped", "deleted"])
def test_a_damaged_run_is_refused_by_every_command(name, damage):
    damage(f"run/{name}")
    for command in (
        lambda: boxscribe.evaluate("run", "data"),
        lambda: boxscribe.describe("run", {"name": "Ada Quill"}),
        lambda: boxscribe.train("data", "run", **OPTIONS),
        lambda: boxscribe.train("data", "tuned", init_from="run"),
    ):
        with pytest.raises(InputError, match=f"{name} is (damaged|missing)"):
            command()


def test_a_damaged_shard_is_refused_although_its_score_is_cached():
    flip("data/data/split=test/*", at=200)
    with pytest.raises(InputError, match="damaged"):
        boxscribe.evaluate("run", "data")


def test_a_damaged_shard_is_not_trained_on():
    flip("data/data/split=train/part-1*", at=200)
    with pytest.raises(InputError, match="damaged"):
        boxscribe.train("data", "other", **OPTIONS)
    assert not Path("other").exists()


def test_other_weights_of_a_run_without_checksums_are_scored_anew(decoded):
    manifest = json.loads(Path("run/run.json").read_text())
    Path("run/run.json").write_text(json.dumps({key: manifest[key] for key in manifest.keys() - {"checksums"}}))
    flip("run/weights.safetensors")
    boxscribe.evaluate("run", "data")
    assert decoded == [0]


def test_other_settings_or_another_scorer_decode_anew(decoded, monkeypatch):
    boxscribe.evaluate("run", "data", settings={"beam_size": 2})
    monkeypatch.setattr(evaluate, "SCORER_VERSION", 0)
    boxscribe.evaluate("run", "data")
    assert decoded == [0, 0]


def test_an_edited_report_or_prediction_is_made_again(decoded):
    expected = boxscribe.evaluate("run", "data")
    flip("run/evaluations/*/predictions.jsonl")
    assert boxscribe.evaluate("run", "data") == expected
    [report] = Path().glob("run/evaluations/*/report.json")
    report.write_text(report.read_text().replace('"rows": 12', '"rows": 13'))
    assert (boxscribe.evaluate("run", "data"), decoded) == (expected, [0, 0])


def test_an_interrupted_evaluation_keeps_its_whole_parts(monkeypatch, request):
    expected = boxscribe.evaluate("run", "data")
    lines = expected.predictions.read_bytes()
    shutil.rmtree("run/evaluations")
    monkeypatch.setattr(parts, "PART_ROWS", 3)
    with monkeypatch.context() as patch:
        decode = parts.Decoder.__call__
        patch.setattr(parts.Decoder, "__call__", lambda *given: decode(*given) if given[1][0] < 3 else 1 / 0)
        with pytest.raises(ZeroDivisionError):
            boxscribe.evaluate("run", "data")
    flip("run/evaluations/*/parts/000001.*")
    decoded = request.getfixturevalue("decoded")
    resumed = boxscribe.evaluate("run", "data")
    assert (resumed, resumed.predictions.read_bytes(), decoded) == (expected, lines, [1, 3])


def test_a_sample_is_fixed_and_nested():
    def ids(count):
        evaluation = boxscribe.evaluate("run", "data", max_rows=count, device="cpu")
        return {json.loads(line)["id"] for line in evaluation.predictions.read_bytes().splitlines()}

    assert ids(3) == {row.id for row in boxscribe.Dataset.open("data").sample(3, "test")}
    assert ids(3) < ids(5) < ids(99)


def test_a_run_that_cannot_be_written_to_is_still_scored(caplog):
    expected = boxscribe.evaluate("run", "data").scores
    shutil.rmtree("run/evaluations")
    Path("run/evaluations").touch()
    assert boxscribe.evaluate("run", "data").scores == expected
    assert "nothing is cached" in caplog.text


def test_rays_workers_give_the_same_scores_and_the_same_errors(cluster, monkeypatch):
    from boxscribe.training.ray_train.decoding import map_on_workers

    run, data, expected = boxscribe.Run.open("run"), boxscribe.Dataset.open("data"), boxscribe.evaluate("run", "data")
    shutil.rmtree("run/evaluations")
    monkeypatch.setattr(parts, "PART_ROWS", 3)
    on_workers = partial(map_on_workers, resources=Resources(workers=2, wait=120))
    assert evaluate.evaluate_run(run, data, "test", task_map=on_workers) == expected
    assert "predictor" not in vars(run), "the model was loaded here"

    flip("run/weights.safetensors")
    with pytest.raises(InputError, match="damaged"):
        list(on_workers(lambda run, _: run.verify(), [run]))


def test_a_changed_setting_is_refused():
    manifest = Path("run/run.json")
    manifest.write_text(manifest.read_text().replace('"max_output_tokens": 50', '"max_output_tokens": 10'))
    with pytest.raises(InputError, match=r"run\.json was edited or is damaged"):
        boxscribe.evaluate("run", "data")


def test_the_item_of_a_lost_worker_goes_to_another(cluster, tmp_path):
    from boxscribe.training.ray_train.decoding import map_on_workers

    def square_or_die(number, _):
        if number == 2 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return number**2

    assert sorted(map_on_workers(square_or_die, range(5), Resources(workers=2, wait=120))) == [0, 1, 4, 9, 16]
    assert (tmp_path / "died").exists()
