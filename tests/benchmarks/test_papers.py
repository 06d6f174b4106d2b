import dataclasses
from types import SimpleNamespace

import pytest

from benchmarks.papers.__main__ import main
from benchmarks.papers.frequency import FrequencyPlanner
from benchmarks.papers.markdown import Scored
from benchmarks.papers.schedule import with_needs
from benchmarks.papers.systems import SCALES
from benchmarks.papers.tables import DOMAINS, comparisons
from benchmarks.papers.tasks import FREQUENCY, Bench, Training
from boxscribe.errors import InputError
from boxscribe.schemas.dataset import MANIFEST
from boxscribe.storage.location import Location
from boxscribe.training.config import resolve_settings
from boxscribe.training.data.subset import RowFilter
from boxscribe.training.models import MODELS
from tests.training.people import people, table, write_dataset

TABLES = comparisons(SCALES["small"])


def test_the_frequency_baseline_says_what_is_usually_said_in_the_usual_order():
    planner = FrequencyPlanner.count(people(50))
    given = table(occupation="Poet", spouse="Zoe", never_seen="X", birth_date="2 May 2", article_title="Ana Bel")
    assert [given.fields[m].tokens[w] for m, w in planner.plan(given)] == ["Ana", "Bel", "2", "May", "Poet"]
    assert planner.scores(people(10, first=100))["precision"] == 100
    assert dataclasses.replace(planner, threshold=0.99).plan(given) == []


def test_every_model_is_compared_on_equal_terms():
    models = set()
    for comparison in TABLES:
        tasks = with_needs(comparison.scorings).values()
        systems = [task for task in tasks if isinstance(task, Training) and not task.parent]
        assert len({(one.dataset, one.rows.max_rows["train"], one.settings["epochs"]) for one in systems}) == 1
        models |= {resolve_settings(one.model, "cpu", one.settings).model for one in systems if one.model != FREQUENCY}
    assert models == set(MODELS)


def test_a_name_stands_for_one_task():
    seen = {}
    for scoring in (cell.scoring for one in TABLES for line in one.lines for cell in line.cells if cell):
        for task in (scoring, *scoring.needs):
            assert seen.setdefault(task.name, task) == task


@pytest.mark.parametrize(
    ("infobox", "domains"),
    [("musical artist", ["arts"]), ("actress", ["arts"]), ("martial artist", ["sports"]), ("scientist", [])],
)
def test_domains(infobox, domains):
    assert [name for name, types in DOMAINS.items() if RowFilter(types).admits(infobox)] == domains


@pytest.mark.parametrize("comparison", TABLES, ids=lambda comparison: comparison.name)
def test_a_table_is_rectangular_and_states_its_rows(comparison):
    scores = dict.fromkeys(["bleu", "nist", "rouge4", "parent", "precision", "recall", "dld"], 12.34)
    scored = Scored(SimpleNamespace(scores=scores, intervals={"bleu": (10, 15), "dld": (10, 15)}))
    labels = [scoring.label for scoring in comparison.scorings]
    text = comparison.markdown(
        dict.fromkeys(labels, scored), dict.fromkeys(with_needs(comparison.scorings), 1234), "test"
    )
    assert len({line.count("|") for line in text.splitlines() if line.startswith("|")}) == 1
    assert "12.3 ± 2.5" in text
    assert "Training rows: 1,234. Epochs: 5." in text


def test_a_table_names_the_lines_that_a_system_leads_significantly(tmp_path):
    bench = Bench({"en": write_dataset(tmp_path / "en", test=(30,))}, Location.of(tmp_path), "test")
    nema = next(one for one in TABLES if one.name == "nema-1")
    for number, scoring in enumerate(nema.scorings, start=1):
        kept = slice(None) if number in (3, 7) else slice(4)
        scoring.file(bench).write_text(
            "".join(" ".join(row.sentence_tokens[kept]) + "\n" for row in scoring.rows(bench).rows("test"))
        )
    lines = nema.markdown(nema.compare(bench), dict.fromkeys(with_needs(nema.scorings), 30), "test").splitlines()
    assert [line.split(" | ")[0] for line in lines if "100.0 ± 0.0 (> 1–2, 4–6)" in line] == ["| 3", "| 7"]
    assert sum("(>" in line for line in lines) == 2
    assert (tmp_path / "nema-1-bleu.html").is_file()


def test_the_command_stops_on_time_and_resumes(tmp_path):
    data, out = write_dataset(tmp_path / "en"), tmp_path / "out"
    command = ["--en", data.location.url, "--out", str(out), "--scale", "tiny", "--jobs", "1", "--only", "masking"]
    assert (main([*command, "--minutes", "0"]), list(out.glob("*.md"))) == (3, [])
    assert main(command) == 0
    assert "Training rows: 32. Epochs: 1. Scored on 8 rows of the test split." in (out / "masking.md").read_text()
    with pytest.raises(InputError, match="no such table"):
        main([*command, "rotowire"])


def test_a_corpus_with_its_own_splits_is_refused(tmp_path):
    data = write_dataset(tmp_path / "de")
    data.manifest.model_copy(update={"settings": {"resplit": False}}).write(data.location / MANIFEST)
    with pytest.raises(InputError, match="--resplit"):
        main(["--de", data.location.url, "--out", str(tmp_path / "out")])
