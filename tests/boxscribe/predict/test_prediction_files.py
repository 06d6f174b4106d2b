import dataclasses
import io
import json
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from boxscribe import InputError, score
from boxscribe.cli.display import plan_line
from boxscribe.training.evaluation.external import Retokenizer
from tests.pipelines.imports.catalogue import workbook
from tests.training.people import people, person, write_dataset


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return write_dataset(tmp_path_factory.mktemp("dataset"), train=(1,), valid=(), test=(3,))


@pytest.fixture
def scored(dataset, tmp_path):
    def run(lines, end="\n", encoding="utf-8"):
        text = "".join((line if isinstance(line, str) else json.dumps(line)) + end for line in lines)
        (tmp_path / "output").write_bytes(text.encode(encoding))
        return score(tmp_path / "output", dataset)

    return run


ROWS = people(3, first=1)


FORMS = {
    "text": [row.sentence for row in ROWS],
    "tokenized": [" ".join(row.sentence_tokens).lower() for row in ROWS] + [""],
    "decoded": [f"<pad> {row.sentence}</s><pad>" for row in ROWS],
    "strings": [json.dumps(row.sentence) for row in ROWS],
    "ids": [{"id": row.id, "prediction": row.sentence} for row in reversed(ROWS)],
    "lists": [{"id": row.id, "prediction": row.sentence_tokens} for row in ROWS],
    "edited": [{"id": row.id, "prediction": row.sentence, "tokens": ["stale"]} for row in ROWS],
    "described": [{"sentence": row.sentence, "words": []} for row in ROWS],
    "array": [json.dumps([{"id": row.id, "prediction": row.sentence} for row in ROWS], indent=2)],
    "array of strings": [[row.sentence for row in ROWS]],
    "object": [{row.id: row.sentence for row in reversed(ROWS)}],
    "tabs": [f"{row.id}\t{row.sentence}" for row in reversed(ROWS)],
    "csv": [f'{row.id},"{row.sentence}"' for row in ROWS],
    "header": ["Results;", "ID;Output", " ", *(f'{row.id};"{row.sentence}"' for row in reversed(ROWS))],
    "shuffled data frame": [",id,prediction", *(f'{9 - n},{row.id},"{row.sentence}"' for n, row in enumerate(ROWS))],
    "one column": ["Prediction", *(row.sentence for row in ROWS)],
    "wrapped": [{"model": "mine", "outputs": [{"id": row.id, "prediction": row.sentence} for row in ROWS]}],
    "objects by id": [{row.id: {"prediction": row.sentence} for row in ROWS}],
    "markdown": ["| id | prediction |", "|:--|--:|", *(f"| {row.id} | {row.sentence} |" for row in ROWS)],
    "data frame": [",reference,prediction", *(f'{n},other,"{row.sentence}"' for n, row in enumerate(ROWS))],
}


@pytest.mark.parametrize("lines", FORMS.values(), ids=FORMS)
def test_the_references_score_100_in_any_form(scored, lines):
    assert scored(lines, "\r\n", "utf-8-sig").scores["bleu"] == pytest.approx(100)


def test_a_workbook_and_parquet_are_scored(dataset, tmp_path):
    (tmp_path / "a").write_bytes(
        workbook(Notes=[["by", "me"]], Out=[["id", "output"], *([r.id, r.sentence] for r in ROWS)])
    )
    pq.write_table(pa.Table.from_pylist(FORMS["ids"]), tmp_path / "b")
    assert (
        score(tmp_path / "a", dataset).scores
        == score(tmp_path / "b", dataset).scores
        == score(FORMS["text"], dataset).scores
    )


def test_the_encoding_may_be_named(dataset, tmp_path):
    (tmp_path / "output").write_bytes("\n".join(FORMS["text"]).encode("cp037"))
    assert score(tmp_path / "output", dataset, encoding="cp037").scores["bleu"] == pytest.approx(100)
    with pytest.raises(InputError, match="--encoding klingon: unknown"):
        score(FORMS["text"], dataset, encoding="klingon")


def test_a_row_with_only_an_id_is_an_empty_prediction(scored):
    assert scored([*FORMS["tabs"][:2], ROWS[0].id]).scores["rouge4"] == pytest.approx(200 / 3)


def test_a_list_and_standard_input_are_scored(dataset, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("\n".join(FORMS["text"]).encode())))
    assert score("-", dataset) == score(FORMS["text"], dataset) == score(FORMS["ids"], dataset)


def test_an_open_quotation_mark_joins_no_lines(scored):
    quoted = [
        f"{row.id}\t{mark}{row.sentence}{end}"
        for row, mark, end in zip(ROWS, ['"', "", ""], ["", '"', ""], strict=True)
    ]
    assert scored(quoted).scores["rouge4"] > 90


def test_an_empty_line_is_an_empty_prediction(scored):
    assert scored([ROWS[0].sentence, ROWS[1].sentence, ""]).scores["rouge4"] == pytest.approx(200 / 3)


def test_plans_may_be_tokens_or_places(scored):
    places = [{"id": row.id, "plan": list(map(vars, row.plan))} for row in ROWS]
    assert scored(places).scores == {"precision": 100, "recall": 100, "dld": 100}
    steps = [[(row.fields[m.field].key, row.fields[m.field].tokens[m.token]) for m in row.plan] for row in ROWS]
    assert scored(map(plan_line, steps)).scores["dld"] == 100
    names = [{"id": row.id, "plan": [*row.title.split(), "made", "up"]} for row in ROWS]
    assert scored(names).scores["precision"] == 50


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([], "has 0 predictions, but the test split .* has 3 rows"),
        (list("abcd"), "has 4 predictions, of which the first is 'a'"),
        ([{"id": "en:0", "prediction": ""}], "item 1: the id 'en:0' isn't in the test split"),
        ([{"id": "en:1", "prediction": ""}] * 2, "item 2: the id 'en:1' comes twice"),
        ([{"id": "en:1", "prediction": ""}], "lacks 2 of the 3 ids .* such as 'en:2'"),
        ([{"prediction": ""}, {"id": "en:1"}], "item 1 has no id"),
        ([{"id": "en:1"}, "{"], "this isn't valid JSON"),
        ([{"id": row.id} for row in ROWS], "item 1 has no prediction"),
        ([{"id": row.id, "sentence": row.sentence} for row in ROWS], "item 1 has no prediction"),
        ([f"{row.id}\tA poet.\t0.3" for row in ROWS], "line 1 has 3 cells, and a row without a header has 2"),
        ([{"id": {"0": "en:1"}, "prediction": {"0": "A poet."}}], 'orient="records"'),
        ([f"{n}\tA poet." for n in range(3)], "line 1 has columns"),
        (["id,source,target", "en:1,a,b"], "name the column that is to be scored"),
        ([{"id": row.id, "plan": [{"field": 99, "token": 0}]} for row in ROWS], "names no one token"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(scored, lines, message):
    with pytest.raises(InputError, match=message):
        scored(lines)


@pytest.mark.parametrize("text", ["J. Doe's (b. 1950)", "J. Doe 's ( b . 1950 )"])
def test_tokens_are_not_split_twice(text):
    tokens = ["J.", "Doe", "'s", "(", "b", ".", "1950", ")"]
    retokenize = Retokenizer.of([dataclasses.replace(person(0), sentence_tokens=tokens)])
    assert retokenize(text) == tokens
    assert retokenize(text.lower()) == [token.lower() for token in tokens]


@pytest.mark.parametrize("text", ["doe (poet) <unk>.", "doe -LRB- poet -rrb- <unk> ."])
@pytest.mark.parametrize("brackets", [["(", ")"], ["-lrb-", "-rrb-"]])
def test_brackets_are_spelt_as_the_dataset_spells_them(text, brackets):
    retokenize = Retokenizer.of([dataclasses.replace(person(0), sentence_tokens=brackets, fields=[])])
    assert retokenize(text) == ["doe", brackets[0], "poet", brackets[1], "<unk>", "."]


def test_scoring_needs_no_torch(dataset, tmp_path):
    (tmp_path / "output").write_text("a\nb\nc\n")
    script = "import sys, boxscribe.cli.display; boxscribe.score(*sys.argv[1:]); sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", script, tmp_path / "output", dataset.location.url], check=True)
