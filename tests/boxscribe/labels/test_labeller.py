import os
import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boxscribe.labels.labeller import Labeller
from boxscribe.labels.matches import MatchVerifier
from boxscribe.languages.pack import Pack
from boxscribe.schemas.fields import make_field
from boxscribe.schemas.rows import TITLE_KEY, Row, planned_tokens
from boxscribe.schemas.tokenizer import fold, tokenize
from tests.pipelines.articles import cases

PACKS = {lang: Pack.shipped(lang) for lang in ("en", "fr", "de", "ru", "ja")}
LABELLERS = {lang: Labeller(pack) for lang, pack in PACKS.items()}
VERIFIERS = {lang: MatchVerifier(pack) for lang, pack in PACKS.items()}
MARK = re.compile(r"\{(.*?)\|(.*?)\}")


def label(lang, fields, sentence, tokens=None):
    table = [make_field(key, items) for key, *items in fields]
    row = LABELLERS[lang].label(Row("a", lang, None, None, None, "", "", table, sentence), tokens)
    for step in row.plan:
        assert VERIFIERS[lang].agrees(
            table[step.field].tokens, step.token, row.sentence_tokens, step.position, step.match
        )
    selected = {(field, token) for field, marks in enumerate(row.selection) for token, on in enumerate(marks) if on}
    assert selected == {(step.field, step.token) for step in row.plan}
    return row


def steps(row):
    fields = ((row.fields[step.field], step) for step in row.plan)
    return [f"{field.key}:{field.tokens[step.token]}/{step.match}".removesuffix("/exact") for field, step in fields]


@pytest.mark.parametrize("case", cases("plans").values(), ids=cases("plans"))
def test_plans(case):
    assert steps(label(case["lang"], case["fields"], case["sentence"])) == case["plan"].split()


@pytest.mark.parametrize("case", cases("roles").values(), ids=cases("roles"))
def test_each_word_is_credited_to_the_field_of_its_role(case):
    sentence = MARK.sub(r"\1", case["sentence"])
    tokens = sentence.split() if sentence.islower() else None
    row = label(case["lang"], [(TITLE_KEY, "Una Marl"), *case["fields"].items()], sentence, tokens)
    credited = {step.position: row.fields[step.field].key.removeprefix("article_") for step in row.plan}
    marked = [(word, key) for words, key in MARK.findall(case["sentence"]) for word in tokenize(words) if fold(word)]
    assert [(row.sentence_tokens[position], key) for position, key in credited.items()] == marked


def test_a_text_that_tells_of_no_birth_may_give_the_birthplace_in_any_way():
    row = label("en", [["name", "Una Marl"], ["birthplace", "Ayr"]], "Ayr is the home town of Una Marl.")
    assert steps(row) == ["birthplace:Ayr", "name:Una", "name:Marl"]


def test_a_cue_may_open_a_sentence():
    row = label("en", [[TITLE_KEY, "Una Marl"], ["team", "Ayr"], ["birthplace", "Ayr"]], "Born in Ayr, she is a poet.")
    assert steps(row) == ["birthplace:Ayr"]


def test_a_planner_learns_a_compound_once():
    row = label("en", [["occupation", "Singer-songwriter"]], "She is a singer and songwriter.")
    assert ([step.position for step in row.plan], planned_tokens(row), row.coverage) == ([3, 5], [(0, 0)], 1)


def test_coverage_counts_content_words_once():
    assert label("en", [["job", "Judge"], ["home", "Ayr"]], "She is a retired judge of the Ayr court.").coverage == 0.5
    assert label("en", [["occupation", "Singer", "songwriter"]], "She is a retired singer-songwriter.").coverage == 0.5


@pytest.mark.parametrize(
    ("value", "said", "match"),
    [
        ("May", "June", "date"),
        (",", ",", "exact"),
        ("4", "4th", "exact"),
        ("judge", "judo", "stem"),
        ("singer-songwriter", "singers", "stem"),
        ("singer", "singer", "part"),
        ("singer", "poet-painter", "part"),
        ("France", "Dutch", "demonym"),
        ("United States", "British", "demonym"),
        ("United", "American", "demonym"),
        ("NHL", "National Football League", "acronym"),
        ("Nhl", "National Hockey League", "acronym"),
    ],
)
def test_tokens_that_do_not_agree(value, said, match):
    assert not VERIFIERS["en"].agrees(value.split(), 0, said.split(), 0, match)


WORDS = """( ) – - , ; : . born died b. is who of the and from son since Una Marl Ayr Ayr-Marl Marl-Ayr poet poets
poet-painter painter France French Franco-French United States US
UM-US American 3 May 1950 04.08.1961 1950-05-03 -lrb- a-_"""
KEYS = """article_title name birth_date birth_place death_date lived nationality origin residence alma_mater father
occupation office party term_start reign website team"""
TEXTS = st.lists(st.sampled_from(WORDS.split()), min_size=1, max_size=14).map(" ".join)


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.sampled_from(KEYS.split()), TEXTS), max_size=6), TEXTS)
def test_any_plan_is_true_and_in_order(fields, sentence):
    row = label("en", fields, sentence)
    for one, next_one in zip(row.plan, row.plan[1:], strict=False):
        may_share = {one.match, next_one.match} <= {"part", "demonym", "acronym"}
        assert one.position < next_one.position or (may_share and one.position == next_one.position)
    assert len(set(row.plan)) == len(row.plan)
    assert 0 <= row.coverage <= 1


def test_plans_do_not_depend_on_the_order_of_sets():
    script = (
        "from tests.boxscribe.labels.test_labeller import *\n"
        "for case in cases('roles').values():\n"
        "    print(label(case['lang'], [*case['fields'].items()] * 2, MARK.sub(r'\\1', case['sentence']) * 2).plan)"
    )
    outputs = {
        subprocess.check_output([sys.executable, "-c", script], env={**os.environ, "PYTHONHASHSEED": seed})
        for seed in "12"
    }
    assert len(outputs) == 1


def test_empty_entries_of_a_pack_match_nothing():
    labels = """fields = { nationality = ["land", ""] }
cues = { birth = ["", " "] }
suffixes = ["", "-"]
demonyms = { Frankrijk = ["", "Frans"], "" = "Duits" }"""
    labeller = Labeller(Pack.load(f'lang = "nl"\n[labels]\n{labels}', "a pack"))
    row = Row("a", "nl", None, None, None, "", "", [make_field("land", ["Frankrijk"])], "Una is Frans, niet Duits.")
    assert [(step.position, step.match) for step in labeller.label(row).plan] == [(2, "demonym")]


def test_a_pack_without_roles_still_credits_a_biographys_birth():
    fields = [make_field(TITLE_KEY, ["Una"]), make_field("jaar", ["1950"]), make_field("plaats", ["Ayr"])]
    row = Row("a", "nl", None, None, None, "", "", fields, "Una (Ayr, 1950) is een dichter.")
    labelled = Labeller(Pack.load('lang = "nl"', "a pack")).label(row, is_biography=True)
    assert steps(labelled) == ["article_title:Una", "plaats:Ayr", "jaar:1950"]
