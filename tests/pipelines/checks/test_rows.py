"""Each check of rows catches a row damaged in its own way, and passes rows that are only unusual."""

from dataclasses import replace

import pytest

from boxscribe import check
from boxscribe.labels.labeller import Labeller
from boxscribe.languages.pack import Pack
from boxscribe.pipelines.checks.base import RowCheck
from boxscribe.pipelines.checks.registry import ROUTINE_CHECKS, checks_of
from boxscribe.schemas.fields import make_field
from boxscribe.schemas.rows import Field, Mention, rows_to_arrow
from boxscribe.schemas.tokenizer import tokenize
from tests.pipelines.checks.valid import dataset_with, found
from tests.schemas.datasets import invented_row, write_dataset

ROW = invented_row(1)
OPENING = "Mara Quill1 (born 1920) is a poet"


def ending_with(ending):
    return replace(ROW, sentence=OPENING + ending, sentence_tokens=tokenize(OPENING + ending))


def with_field(value, **changes):
    field = replace(Field("notes", value, value.split(), [0]), **changes)
    return replace(ROW, fields=[*ROW.fields, field], selection=[*ROW.selection, [False] * len(field.tokens or [])])


def with_step(*step):
    return replace(ROW, plan=[*ROW.plan, Mention(*step)])


def with_last_step(**changes):
    return replace(ROW, plan=[*ROW.plan[:-1], replace(ROW.plan[-1], **changes)])


def unlabelled(**changes):
    row = replace(ROW, **changes)
    plan = [Mention(0, 0, None, "given")] if row.fields else []
    selection = [[(f, t) == (0, 0) for t in range(len(field.tokens))] for f, field in enumerate(row.fields)]
    return replace(row, plan=plan, selection=selection)


DAMAGED = [
    ("guessed_sentence", replace(ROW, flags=["guessed_value", "guessed_sentence"])),
    ("missing_value", replace(ROW, title=None)),
    ("missing_value", replace(ROW, flags=[None])),
    ("missing_value", with_field("a b", tokens=["a", None])),
    ("empty_sentence odd_sentence_length cut_off_sentence", unlabelled(sentence="", sentence_tokens=[])),
    ("empty_table empty_plan", unlabelled(fields=[])),
    ("malformed_field", with_field("a b", key="")),
    ("malformed_field", with_field("")),
    ("malformed_field", with_field("a b", item_starts=[])),
    ("malformed_field", with_field("a b", item_starts=[1])),
    ("malformed_field", with_field("a b", item_starts=[0, 0])),
    ("malformed_field", with_field("a b", item_starts=[0, 2])),
    ("odd_sentence_length", unlabelled(sentence="Mara.", sentence_tokens=["Mara", "."])),
    ("odd_sentence_length", ending_with(" and so on" * 400 + ".")),
    ("oversized_table", with_field("word " * 5000)),
    ("dangling_plan", with_step(3, 0, None, "given")),
    ("dangling_plan", with_step(1, 1, None, "given")),
    ("dangling_plan", with_step(-1, 0, None, "given")),
    ("dangling_plan", with_step(1, -1, None, "given")),
    ("dangling_plan", with_last_step(position=10)),
    ("dangling_plan", with_last_step(position=-1)),
    ("false_match", with_last_step(position=7)),
    ("false_match", with_last_step(position=7, match="date")),
    ("false_match", with_last_step(position=7, match="stem")),
    ("false_match", with_last_step(position=7, match="part")),
    ("false_match", with_last_step(match="demonym")),
    ("false_match", with_last_step(match="acronym")),
    ("false_match", with_last_step(match="roughly")),
    ("unordered_plan", replace(ROW, plan=ROW.plan[::-1])),
    ("unordered_plan", with_step(2, 2, 8, "exact")),
    ("wrong_selection", replace(ROW, selection=[[True, True], [True], [True, False, True]])),
    ("wrong_selection", replace(ROW, selection=[[True, True], [False], [False, False, True]])),
    ("wrong_selection", replace(ROW, selection=[[True], [True, True], [False, False, True]])),
    ("wrong_selection", replace(ROW, selection=[[True, True], [True], [False, False, True, False]])),
    ("wrong_selection", replace(ROW, selection=[*ROW.selection, []])),
    ("wrong_selection", replace(ROW, selection=[])),
    ("impossible_coverage", replace(ROW, coverage=1.5)),
    ("impossible_coverage", replace(ROW, coverage=float("nan"))),
    ("empty_plan", replace(ROW, plan=[], selection=[[False] * len(field.tokens) for field in ROW.fields])),
    ("markup_in_table", with_field("[[Leeds]]")),
    ("markup_in_table", with_field("-lsb- -lsb- leeds")),
    ("markup_in_table", with_field("-LCB- -LCB- 0 -RCB- -RCB-")),
    ("markup_in_table", with_field("leeds < br > york")),
    ("markup_in_sentence", ending_with(" of {{lang|cy|Cymru}}.")),
    ("markup_in_sentence", ending_with("<ref>Hale</ref> from Leeds.")),
    ("markup_in_sentence", ending_with(" of '''Leeds'''.")),
    ("hole_in_sentence", ending_with(" ().")),
    ("hole_in_sentence", ending_with(", née le à Lyon.")),
    ("hole_in_sentence", ending_with(" ( ; born in Leeds).")),
    ("hole_in_sentence", ending_with(" -lrb- ; born in leeds -rrb- .")),
    ("hole_in_sentence", ending_with(", , and critic.")),
    ("hole_in_sentence", ending_with(" who lives in , England.")),
    ("hole_in_sentence", ending_with(' known as "" to all.')),
    ("markup_in_sentence", ending_with(" of ''Leeds''.")),
    ("markup_in_table", with_field("<em>Leeds</em>")),
    ("markup_in_table", with_field("[http://example.org Leeds]")),
    ("cut_off_sentence", ending_with(" who")),
    ("cut_off_sentence", ending_with(" (fl.")),
    ("cut_off_sentence", ending_with(" who married Dr.")),
    ("cut_off_sentence", ending_with(" -lrb- * 20 .")),
    ("broken_encoding", ending_with(" from OrlÃ©ans.")),
    ("broken_encoding", ending_with(" from orlã©ans.")),
    ("broken_encoding", ending_with(" of Kingâ€™s Lynn.")),
    ("broken_encoding", with_field("Orl\ufffdans")),
    ("broken_encoding", with_field("Москва".encode().decode("latin-1"))),
    ("broken_encoding", with_field(r"Orl\u00e9ans")),
    ("junk_field_name", with_field("a", key="-rrb-")),
    ("junk_field_name", with_field("a", key="caps_(goals")),
    ("junk_field_name", with_field("a", key="<!--_name")),
    ("junk_field_name", with_field("a", key="unnamed:_0")),
    ("junk_field_name", with_field("a", key="2")),
]

UNUSUAL = {
    "accents beside punctuation": with_field("„groß“ «\xa0été…\xa0» SÃO “irmã” Å"),
    "a unit in a field's name": with_field("12", key="weight_(kg)"),
    "a year as a field's name": with_field("12", key="2019"),
    "ends in a quotation": ending_with(' known as "the Wren."'),
    "a bracket that the writer left open": ending_with(" (of Leeds who is best known for three long poems on the sea."),
    "ends in an abbreviation": ending_with(" in Washington, D.C."),
    "lower-cased and tokenized": replace(ROW, sentence="mara , a poet -lrb- `` the wren '' -rrb- -lsb- sic -rsb- ."),
    "a spaced ellipsis": ending_with(" who wrote And . . . So On."),
    "many sentences": ending_with(". She scored 12 points (4-9 FG, 2-2 FT)" * 50 + "."),
    "600 fields": unlabelled(fields=[Field("points", "12", ["12"], [0], f"Player {n}", "home") for n in range(600)]),
    "no provenance": replace(ROW, page_id=None, revision_id=None, revised=None),
    "a given match": with_last_step(position=7, match="given"),
    "a given step that repeats": with_step(0, 0, None, "given"),
}


def test_every_check_has_a_case():
    assert {name for names, _ in DAMAGED for name in names.split()} == {
        check.name for check in checks_of(RowCheck, ROUTINE_CHECKS)
    }


@pytest.mark.parametrize(("names", "row"), DAMAGED, ids=[names for names, _ in DAMAGED])
def test_a_damaged_row_is_found_between_valid_ones(tmp_path, names, row):
    verdict = check(dataset_with(tmp_path, [invented_row(2), row, invented_row(3)], size=3))
    assert found(verdict) == {name: ["enwiki:1"] for name in names.split()}


@pytest.mark.parametrize("row", UNUSUAL.values(), ids=UNUSUAL)
def test_an_unusual_row_is_valid(tmp_path, row):
    assert found(check(dataset_with(tmp_path, [row], size=3))) == {}


def test_a_null_at_any_depth_is_a_finding(tmp_path):
    def with_one_null(value, path=()):
        if path and path[-1] not in {"page_id", "revision_id", "revised", "entity", "group", "position"}:
            yield None
        if isinstance(value, dict):
            for key, member in value.items():
                yield from (value | {key: nulled} for nulled in with_one_null(member, (*path, key)))
        elif isinstance(value, list) and value:
            yield from ([nulled, *value[1:]] for nulled in with_one_null(value[0], (*path, 0)))

    valid = rows_to_arrow([ROW])
    damaged = valid.from_pylist(list(with_one_null(valid.to_pylist()[0])), valid.schema)
    findings = {finding.name: finding for finding in check(dataset_with(tmp_path, damaged, size=3)).findings}
    assert findings["missing_value"].count == len(damaged) > 20
    assert findings["missing_value"].examples[0] == "row 3"


def test_every_kind_of_match_that_the_labeller_makes_passes(tmp_path):
    pack = Pack.shipped("en")
    facts = {"nationality": "United States", "movement": "Romanticism", "occupation": "Singer, songwriter"}
    facts["label"] = "TMG"
    fields = [*ROW.fields, make_field("born", ["1920-05-03"]), *(make_field(key, [facts[key]]) for key in facts)]
    sentence = "Mara Quill1 (born 3 May 1920) is an American Romantic singer-songwriter at Tin Music Group."
    row = Labeller(pack).label(replace(ROW, fields=fields, sentence=sentence))
    assert {step.match for step in row.plan} == {"exact", "date", "stem", "part", "demonym", "acronym"}
    dutch = replace(
        row, id="dutch", sentence_tokens=[token.replace("American", "Dutch") for token in row.sentence_tokens]
    )
    findings = found(check(write_dataset(tmp_path, [("train", [row, dutch])], pack.text)))
    assert list(findings["false_match"]) == ["dutch"]
    assert "unordered_plan" not in findings
