import dataclasses

from schemas.rows import Mention
from tests.training.people import people, table
from training.examples import Limits, Numbering
from training.traits import TRAIT_NAMES
from training.vocabulary import END, UNKNOWN, Vocabulary, VocabularyConfig


def vocabulary_of(*sentences, min_count=1, **values):
    fields = table(**values).fields
    rows = [dataclasses.replace(people(1)[0], fields=fields, sentence_tokens=one.split()) for one in sentences]
    return Vocabulary.count(rows, VocabularyConfig(min_count=min_count))


def test_words_are_ordered_repeatable_sayable_shown():
    vocabulary = vocabulary_of("a NFL , b ,", "a NFL , c ,", "a Z Z Z", min_count=2, team="Reds a")
    assert vocabulary.words[2:] == [",", "a", "nfl", "reds"]
    assert (vocabulary.repeatable, vocabulary.sayable, vocabulary.capitals) == (3, 5, {"nfl": "NFL"})


def test_the_vocabulary_ignores_the_order_of_rows():
    config = VocabularyConfig(sentence_words=30)
    assert Vocabulary.count(people(20), config) == Vocabulary.count(people(20)[::-1], config)


def test_a_rare_numbered_key_falls_back_on_its_stem():
    vocabulary = vocabulary_of("a", office="x", office2="y")
    numbers = [vocabulary.key_number(key) for key in ("office14", "office2", "other")]
    assert numbers == [vocabulary.keys.index("office"), vocabulary.keys.index("office2"), UNKNOWN]


def test_a_word_outside_the_vocabulary_has_the_symbol_of_its_first_place():
    vocabulary = vocabulary_of("poet")
    [poet], past = vocabulary.word_numbers(["poet"]), vocabulary.sayable
    example = Numbering(vocabulary, Limits()).table(table(a="Poet Ana", b="ANA"), ["Ana", "poet", "else"])
    assert example.word_W.tolist() == [poet, UNKNOWN, UNKNOWN]
    assert example.symbol_W.tolist() == [poet, past + 1, past + 1]
    assert example.sentence_T.tolist() == [past + 1, poet, UNKNOWN, END]
    assert example.capital_T.tolist() == [True, False, False, False]


def test_a_large_table_loses_the_ends_of_its_longest_fields():
    plan = [Mention(2, 0, 0, "exact"), Mention(0, 4, 1, "exact"), Mention(0, 1, 2, "exact")]
    numbering = Numbering(vocabulary_of("a"), Limits(max_table_tokens=4))
    example = numbering.table(table(long="a b c d e", empty="", last="f"), plan=plan)
    assert example.place_W2.tolist() == [[0, 0], [0, 1], [0, 2], [2, 0]]
    assert example.plan_T.tolist() == [4, 2, END]


def test_traits():
    example = Numbering(vocabulary_of("a"), Limits()).table(table(article_title="Ana", born="ana, 1950"))
    assert [{name for name, has in zip(TRAIT_NAMES, row, strict=True) if has} for row in example.trait_WK] == [
        {"capitalized", "starts_item", "before_comma", "in_title", "in_two_fields"},
        {"starts_item", "before_comma", "in_title", "in_two_fields"},
        {"punctuation"},
        {"numeric", "like_year"},
    ]
