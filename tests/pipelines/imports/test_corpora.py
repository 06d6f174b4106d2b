import gzip
import re

import pytest

import boxscribe
from boxscribe.errors import InputError
from tests.pipelines.imports.catalogue import import_folder, planned, values
from tests.real import SHARED, needs_real_data

UNA = "name_1:una\tname_2:-lrb-\timage:<none>\ttime_1:1:02\tclub_1:ayr\tclub_1:fife\tarticle_title_1:una\n"
OTT = "name_1:\tname_2:ott\tshare_1:1\xa01/2\n"
BOXES = {"train.box": UNA + OTT, "train.summary": "una -lrb- ayr -rrb- ran .\nott owns 1\xa01/2 .\n"}
ARTICLES = {"test/test.box": UNA + OTT, "test/test.sent": "una ran .\nshe won .\nott sat .\n", "test/test.nb": "2\n1\n"}
NEMA = {
    "valid_field": "name -rrb- ort <pad>\n<pad> <pad> <pad> <pad>\n",
    "valid_content": "una <pad> -lsb- 1\xa0a <none> <pad> <pad> <pad>\n" + " ".join(["<pad>"] * 8) + "\n",
    "valid_summary": "<s> una -lsb- ist <eos>\n<s> ott ist . <eos>\n",
}
SPECIAL = " ".join(f"{token}￨<blank>￨<blank>￨<blank>" for token in ("<unk>", "<blank>", "<s>", "</s>"))
GAME = f"{SPECIAL} 9￨Una_Marl￨PTS￨HOME 9￨Ott_Fenn￨PTS￨AWAY Wrens￨Wrens￨TEAM-NAME￨HOME\n"
GAMES = {
    "src_test.txt.gz": gzip.compress((GAME * 2).encode()),
    "tgt_test.txt": "Wrens held Fenn to 9 .\nThey played .\n",
    "test_content_plan.txt": "6 5\n\n",
}


def test_wikibio_keeps_its_tokens(tmp_path):
    una, ott = import_folder("wikibio", tmp_path, {**BOXES, "train.id": "17\r\n4\r\n"}).rows("train")
    assert values(una) == [
        ("article_title", "una"),
        ("name", "una -lrb-"),
        ("time", "1:02"),
        ("club", "ayr"),
        ("club", "fife"),
    ]
    assert (una.id, una.sentence_tokens) == ("17", ["una", "-lrb-", "ayr", "-rrb-", "ran", "."])
    assert (planned(una), planned(ott)) == (["una", "ayr"], ["ott", "1\xa01/2"])


def test_wikibio_takes_each_articles_first_sentence(tmp_path):
    rows = import_folder("wikibio", tmp_path, {**ARTICLES, "test/test.title": "Una Marl\nOtt\n"}).rows("test")
    assert [(row.title, row.sentence) for row in rows] == [("Una Marl", "una ran ."), ("Ott", "ott sat .")]


def test_nema_loses_its_padding_and_keeps_its_defects(tmp_path):
    dataset = import_folder("nema", tmp_path, NEMA, lang="de")
    (row,) = dataset.rows("valid")
    assert [(field.key, field.tokens) for field in row.fields] == [("name", ["una"]), ("-rrb-", ["-lsb-", "1\xa0a"])]
    assert (row.sentence, planned(row)) == ("una -lsb- ist", ["una"])
    assert dataset.manifest.counts.rejects == {"empty_table": 1}


def test_rotowire_keeps_its_plans(tmp_path):
    dataset = import_folder("rotowire", tmp_path, GAMES)
    game, silent = dataset.rows("test")
    steps = [game.fields[step.field] for step in game.plan]
    assert [(field.entity, field.group, field.key) for field in steps] == [
        ("Wrens", "HOME", "team-name"),
        ("Ott_Fenn", "AWAY", "pts"),
    ]
    assert {(step.position, step.match) for step in game.plan} == {(None, "given")}
    assert (game.selection, silent.plan) == ([[False], [True], [True]], [])


@pytest.mark.parametrize(
    ("format", "files", "message"),
    [
        ("wikibio", {**BOXES, "train.summary": "one .\n"}, r"train.box has 2, \S+train.summary has 1"),
        ("wikibio", {**BOXES, "train.id": "7\n7\n"}, r"line 2 repeats the id '7' of \S+train.box, line 1"),
        ("wikibio", {**BOXES, "train.box": UNA + "name=ott\n"}, "line 2: 'name=ott' isn't of the form"),
        ("wikibio", {"train.box": UNA}, "has no train.summary beside it"),
        ("wikibio", {"train.box": UNA, "train.sent": "a\n"}, "has no train.nb beside it"),
        ("wikibio", {**ARTICLES, "test/test.nb": "2\n2\n"}, r"counts 4 sentences, but \S+ has 3 lines"),
        ("wikibio", {**ARTICLES, "test/test.nb": "2\none\n"}, "line 2: 'one' is not a count"),
        ("wikibio", NEMA, "no file named like train.box"),
        ("nema", {**NEMA, "valid_field": "a b c\nd\n"}, "line 1: 8 tokens can't be shared evenly among 3 fields"),
        ("rotowire", {**GAMES, "test_content_plan.txt": "4\n7\n"}, "line 2: '7' is the index of no record"),
        ("rotowire", {"src_dev.txt": "9|Una\n", "tgt_dev.txt": "a\n"}, re.escape("'9|Una' isn't value")),
        ("wikibo", BOXES, "Did you mean 'wikibio'"),
    ],
)
def test_bad_files_name_the_cause(format, files, message, tmp_path):
    with pytest.raises(InputError, match=message):
        import_folder(format, tmp_path, files)


@needs_real_data
@pytest.mark.parametrize(("lang", "rows"), [("en", [582, 100, 100]), ("tr", [300, 99, 100])])
def test_real_wikibio(lang, rows, tmp_path):
    source = SHARED / "data/corpora" / f"wikibio-{lang}"
    dataset = boxscribe.import_dataset("wikibio", source, tmp_path, lang=lang)
    assert list(dataset.manifest.counts.rows.values()) == rows
    targets = (source / "test.summary").read_text(encoding="utf-8").splitlines()
    assert [row.sentence.split() for row in dataset.rows("test")] == [target.split() for target in targets]


@needs_real_data
def test_real_nema_keeps_its_known_defects(tmp_path):
    dataset = boxscribe.import_dataset("nema", SHARED / "data/corpora/nema-de/test_field", tmp_path, lang="de")
    junk = sum(any(field.key == "-rrb-" for field in row.fields) for row in dataset.rows("test"))
    assert (dataset.manifest.counts.pages, round(junk / 5499, 2)) == (5499, 0.40)


@needs_real_data
def test_real_rotowire_plans_point_at_their_records(tmp_path):
    heads = {}
    for name in ("src_test.txt", "tgt_test.txt", "test_content_plan.txt"):
        with gzip.open(SHARED / "data/corpora/rotowire" / f"{name}.gz", "rt", encoding="utf-8") as file:
            heads[name] = [next(file) for _ in range(20)]
    rows = import_folder("rotowire", tmp_path, {name: "".join(lines) for name, lines in heads.items()}).rows("test")
    for row, records, plan in zip(rows, heads["src_test.txt"], heads["test_content_plan.txt"], strict=True):
        said = [row.fields[step.field] for step in row.plan]
        assert [f"{field.value}￨{field.entity}￨{field.key.upper()}￨{field.group}" for field in said] == [
            records.split()[int(index)] for index in plan.split()
        ]
