"""Each command from and to a real S3 server."""

import json
import os
import uuid

import pytest
import safetensors.torch

import boxscribe
from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.run_files import MARKER, PACKS, VOCABULARY, WEIGHTS
from boxscribe.storage.location import Location
from boxscribe.training.history import Epoch
from boxscribe.training.inference.run import RunManifest, TrainedOn
from tests.pipelines.fetch.server import serving
from tests.pipelines.imports.catalogue import delimited
from tests.training.people import people
from tests.training.specimens import Specimen


def write_run(run, dataset):
    """An untrained generator, made without Ray."""
    fitted = Specimen.of("seq2seq").fit(people(8), steps=1)
    (run / WEIGHTS).write_bytes(safetensors.torch.save(fitted.model.state_dict()))
    (run / PACKS / "en.toml").write_text(dataset.pack_text())
    fitted.codec.save(run / VOCABULARY)
    RunManifest(
        fingerprint="",
        model="seq2seq",
        preset="tiny",
        settings=fitted.settings.flat(),
        datasets=[TrainedOn(url="", lang="en", fingerprint="")],
        best_epoch=Epoch(number=1, step=1, seconds=0, learning_rate=0, loss=0, valid=None),
    ).write(run / MARKER)


def test_every_stage_over_a_network_that_loses_answers(cli, s3, relay, dump, dataset, tmp_path, monkeypatch, caplog):
    root, password, printed = Location.of(s3), uuid.uuid4().hex, []
    (root / "products.csv").write_text(delimited())
    (root / "table.json").write_text('{"name": "Ada Quill", "occupation": "Poet"}')
    (root / "predictions.txt").write_text("".join(f"{row.sentence}\n" for row in dataset.rows("test")))
    write_run(root / "run", dataset)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    relay.lose_every = 17

    def command(*arguments):
        result = cli(*arguments)
        assert result.code == 0, result.err
        printed.append(result.out + result.err)
        return result.out

    with serving() as wikimedia:
        wikimedia.add_classic("20250101", [dump.read_bytes()])
        command(
            "fetch", "enwiki", "--out", root / "dump", "--mirror", wikimedia.url.replace("//", f"//ida:{password}@")
        )
    command("build", root / "dump", "--out", root / "en")
    assert Dataset.open(root / "en").manifest.shards == dataset.manifest.shards
    assert next(dataset.rows("test")).title in command("show", root / "en", next(dataset.rows("test")).id)
    assert json.loads(command("check", root / "en", "--json"))["passed"]
    command("filter", root / "en", "--out", root / "filtered", "--min-coverage", 0.1)
    command("audit", root / "filtered", "--out", root / "report.html", "--against", root / "en")
    command("export", "jsonl", root / "en", "--out", root / "exported")
    assert (root / "exported/test.jsonl").read_bytes().count(b"\n") == dataset.manifest.counts.rows["test"]
    table = "table", root / "products.csv", "--lang", "en", "--text-column", "description"
    command("import", *table, "--out", root / "products")
    assert Dataset.open(root / "products").manifest.counts.total_rows == 3
    assert json.loads(command("score", root / "predictions.txt", root / "en", "--json"))["bleu"] == pytest.approx(100)
    assert "bleu" in json.loads(command("evaluate", root / "run", root / "en", "--json"))
    assert command("describe", root / "run", root / "table.json").count("\n") == 1

    assert relay.faults > 10
    assert not list(tmp_path.iterdir())
    relay.lose_every = 0
    everything = b"".join([*((root / name).read_bytes() for name in root.files()), *map(str.encode, printed)])
    for secret in password, os.environ["AWS_ACCESS_KEY_ID"], os.environ["AWS_SECRET_ACCESS_KEY"]:
        assert secret.encode() not in everything + caplog.text.encode()


@pytest.mark.parametrize(
    ("fault", "code", "message"),
    [("bucket", 2, "no such bucket"), ("secret", 2, "access is denied"), ("outage", 3, "kept failing")],
)
def test_a_storage_error_is_reported_in_one_line(cli, s3, relay, s3_environment, dump, dataset, fault, code, message):
    url = "s3://absent/folder" if fault == "bucket" else s3
    s3_environment(BOXSCRIBE_PATIENCE="0", **({"AWS_SECRET_ACCESS_KEY": "outdated"} if fault == "secret" else {}))
    if fault == "outage":
        relay.go_away()
    for arguments in [
        ("build", dump, "--out", url),
        ("build", f"{url}/*.bz2", "--out", url),
        ("export", "jsonl", dataset.location, "--out", url),
        ("audit", dataset.location, "--out", f"{url}/report.html"),
        ("check", url),
        ("describe", url, "-"),
    ]:
        result = cli(*arguments)
        assert (result.code, result.err.count("\n"), message in result.err) == (code, 1, True), result.err


def test_even_a_bugs_traceback_shows_no_credentials(cli, monkeypatch):
    def fail(*_, **__):
        raise KeyError(f"https://ida:{os.environ['PROXY_PASSWORD'][::-1]}@host/a and {os.environ['PROXY_PASSWORD']}")

    monkeypatch.setenv("PROXY_PASSWORD", uuid.uuid4().hex)
    monkeypatch.setattr(boxscribe, "check", fail)
    result = cli("check", "dataset")
    assert (result.code, result.err.splitlines()[-1]) == (3, "KeyError: 'https://host/a and [hidden]'")
