"""No command believes a damaged dataset, deletes its own input, or loses the old output before the new one is whole."""

import itertools
import shutil
import sys
from pathlib import Path

import pytest

import boxscribe
from boxscribe import Dataset
from boxscribe.cli import main
from boxscribe.demo.dump import write_dump
from boxscribe.pipelines.imports import importer
from boxscribe.schemas.output_guards import writing_alone
from boxscribe.storage.location import Location
from tests.pipelines.fetch.server import serving
from tests.schemas.datasets import flip_bit
from tests.schemas.kills import killed_after

IMPORT = "import table {} --lang en --text-column text"
MAKERS = {
    "built": "build dump.xml.bz2",
    "imported": IMPORT.format("people.csv"),
    "filtered": "filter built --min-coverage 0.1",
}
SHARD = "data/split=train/part-00000.parquet"


def table(people):
    return "name,text\n" + "".join(f"Mara Quill{n},Mara Quill{n} is a poet.\n" for n in range(people))


def contents(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    write_dump(Location.of(folder / "dump.xml.bz2"), "en", people=30)
    (folder / "people.csv").write_text(table(20))
    (folder / "more.csv").write_text(table(30))
    built = boxscribe.build(folder / "dump.xml.bz2", folder / "built")
    boxscribe.import_dataset("table", folder / "people.csv", folder / "imported", lang="en", text_column="text")
    boxscribe.filter_dataset(built, folder / "filtered", min_coverage=0.1)
    boxscribe.export("jsonl", built, folder / "exported")
    return folder


@pytest.fixture
def run(originals, tmp_path, monkeypatch, capsys):
    """Run a command line among copies of the originals, and return its exit code and all that it printed."""
    shutil.copytree(originals, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["boxscribe", *line.split()])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code or 0, "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("show built --sample 1", 2),
        ("export wikibio built --out new", 2),
        ("filter built --out new --min-coverage 0.5", 2),
        ("audit imported --against built --out new.html", 2),
        ("audit built --out report.html", 1),
        ("check built", 1),
    ],
)
def test_a_flipped_bit_is_reported_with_its_shard(run, line, code):
    flip_bit(Location.of("built") / SHARD)
    ended, said = run(line)
    assert (ended, SHARD in said, list(Path().glob("new*"))) == (code, True, [])


def test_a_changed_pack_fails_the_check(run):
    with Path("built/pack.toml").open("a") as pack:
        pack.write("# Still valid.\n")
    assert [finding.name for finding in boxscribe.check("built").findings if finding.severity == "error"] == [
        "unreadable_pack"
    ]


@pytest.mark.parametrize(
    ("name", "file"),
    [
        *((name, SHARD) for name in MAKERS),
        ("built", "pack.toml"),
        ("built", "manifest.json"),
        ("filtered", "pack.toml"),
    ],
)
def test_the_same_command_repairs_a_damaged_dataset(run, name, file):
    rows = list(Dataset.open(name).rows())
    before = (Location.of(name) / file).read_bytes()
    if file == "manifest.json":
        (Location.of(name) / file).write_bytes(before[:100])
    else:
        flip_bit(Location.of(name) / file)
    assert run(f"{MAKERS[name]} --out {name}")[0] == 0
    Dataset.open(name).verify()
    assert list(Dataset.open(name).rows()) == rows


def test_a_damaged_dataset_that_would_come_out_differently_needs_overwrite(run, monkeypatch):
    monkeypatch.setitem(importer.VERSIONS, "labeller", importer.VERSIONS["labeller"] + 1)
    flip_bit(Location.of("imported") / SHARD)
    before = contents("imported")
    code, said = run(f"{MAKERS['imported']} --out imported")
    assert (code, "--overwrite" in said, contents("imported")) == (2, True, before)


def test_a_repair_drops_the_verdict_on_the_damage_and_keeps_what_the_owner_added(run):
    Path("imported/README.md").write_text("Our terms.")
    flip_bit(Location.of("imported") / SHARD)
    assert run("check imported")[0] == 1
    Path("imported/checks/user_suite.json").write_text("our suite")
    assert run(f"{MAKERS['imported']} --out imported")[0] == 0
    assert Dataset.open("imported").verdict() is None
    assert [Path("imported", name).read_text() for name in ("README.md", "checks/user_suite.json")] == [
        "Our terms.",
        "our suite",
    ]


def test_the_same_command_repairs_a_damaged_export(run):
    before = contents("exported")
    flip_bit(Location.of("exported/train.jsonl"))
    assert run("export jsonl built --out exported")[0] == 0
    assert contents("exported") == before


@pytest.mark.parametrize(
    ("source", "copy", "line"),
    [
        ("more.csv", "imported/data/new.csv", IMPORT.format("imported/data/new.csv") + " --out imported"),
        ("more.csv", "imported/data/new.csv", IMPORT.format("link") + " --out imported"),
        ("dump.xml.bz2", "built/data/dump.bz2", "build built/data/dump.bz2 --out built"),
        ("dump.xml.bz2", "built/checks/dump.bz2", "build link --out built"),
        ("imported/pack.toml", "built/checks/pack.toml", "build dump.xml.bz2 --pack link --out built"),
        ("more.csv", "unused", "build dump.xml.bz2 --pack built/pack.toml --out built"),
        ("built", "filtered/data/source", "filter link --min-coverage 0.5 --out filtered"),
        ("built", "exported/test.box", "export wikibio link --out exported"),
        ("more.csv", "unused", "audit built --out built/manifest.html"),
        ("dump.xml.bz2", "copy.bz2", "lang init link --out copy.bz2"),
    ],
)
def test_a_command_that_would_delete_its_input_deletes_nothing(run, source, copy, line):
    Path(copy).parent.mkdir(exist_ok=True)
    (shutil.copytree if Path(source).is_dir() else shutil.copy)(source, copy)
    Path("link").symlink_to(copy)
    before = contents(".")
    code, said = run(f"{line} --overwrite")
    assert (code, "Choose" in said or "another --out" in said) == (2, True), said
    assert contents(".") == before


def test_an_export_of_a_damaged_dataset_keeps_the_old_export(run):
    before = contents("exported")
    flip_bit(Location.of("built") / SHARD)
    assert run("export wikibio built --out exported --overwrite")[0] == 2
    assert contents("exported") == before


def test_a_kill_at_any_step_of_an_overwrite_leaves_one_whole_dataset_or_none(run):
    def overwrite(out):
        return boxscribe.import_dataset("table", "more.csv", out, lang="en", text_column="text", overwrite=True)

    old, new, seen = list(Dataset.open("imported").rows()), list(overwrite("new").rows()), []
    for changes in itertools.count():
        out = shutil.copytree("imported", f"copy{changes}")
        with killed_after(changes) as refused:
            overwrite(out)
        seen.append(list(Dataset.open(out).rows()) if Path(out, "manifest.json").exists() else None)
        assert list(overwrite(out).rows()) == new
        assert Location.of(out).files() == Location.of("new").files()
        if not refused:
            break
    assert [rows for rows, _ in itertools.groupby(seen)] == [old, None, new]


def test_finished_work_is_found_without_writing(run, monkeypatch):
    for name in ("create", "remove", "move_to"):
        monkeypatch.setattr(Location, name, lambda file, *_: pytest.fail(f"{file} was changed"))
    for name, line in {**MAKERS, "exported": "export jsonl built"}.items():
        assert run(f"{line} --out {name}")[0] == 0


def test_every_command_keeps_out_of_a_folder_that_another_is_writing(run, monkeypatch):
    monkeypatch.setattr("boxscribe.schemas.output_guards.LEASE_SECONDS", 10)
    with serving() as server, writing_alone(Location.of("busy")):
        server.add_classic("20261101", [b"dump"])
        for line in (*MAKERS.values(), "export jsonl built", f"fetch enwiki --mirror {server.url}"):
            code, said = run(f"{line} --out busy")
            assert (code, "Another command is writing" in said) == (3, True), said
    assert Location.of("busy").files() == []


class TestRegistry:
    VERSION = "registry/datasets/en/1"

    @pytest.fixture(autouse=True)
    def registry(self, run):
        Path("config.toml").write_text('out = "registry"\n[datasets.en]\ndumps = "dump.xml.bz2"\n')
        assert boxscribe.run("config.toml").passed

    def test_no_command_writes_among_its_versions(self, run):
        before = contents("registry")
        with serving() as server:
            server.add_classic("20261101", [b"dump"])
            writers = (*MAKERS.values(), "export jsonl built", f"fetch enwiki --mirror {server.url}")
            lines = [
                *(f"{line} --out registry/datasets/en/2" for line in (*writers, "demo")),
                *(f"{line} --out {self.VERSION} --overwrite" for line in writers[:-1]),
                "build dump.xml.bz2 --out registry/datasets/en --overwrite",
                f"lang init dump.xml.bz2 --out {self.VERSION}/pack.toml --overwrite",
                f"audit built --out {self.VERSION}/manifest.html --overwrite",
            ]
            for line in lines:
                code, said = run(line)
                assert (code, "registry's versions" in said) == (2, True), line + said
        assert contents("registry") == before

    def test_run_repairs_a_damaged_version(self):
        rows = list(Dataset.open(self.VERSION).rows())
        flip_bit(Location.of(self.VERSION) / SHARD)
        summary = boxscribe.run("config.toml")
        assert (summary.passed, summary.datasets["en"].version) == (True, 1)
        assert list(Dataset.open(self.VERSION).rows()) == rows
        Dataset.open(self.VERSION).require_passed()
