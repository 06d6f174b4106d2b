import dataclasses

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from boxscribe.schemas.rows import TITLE_KEY, Field, Mention, rows_to_arrow
from boxscribe.training.data.encoding import RowEncoder
from boxscribe.training.data.token_features import FEATURE_NAMES
from boxscribe.training.data.truncation import Limits
from boxscribe.training.data.vocabulary import END, UNKNOWN, Vocabulary, VocabularyConfig
from tests.training.people import people, table
from tests.training.specimens import word_codec


def vocabulary_of(*sentences, min_count=1, **values):
    fields = table(**values).fields
    rows = [dataclasses.replace(people(1)[0], fields=fields, sentence_tokens=one.split()) for one in sentences]
    return Vocabulary.count(rows, VocabularyConfig(min_count=min_count))


def test_words_are_ordered_by_class():
    vocabulary = vocabulary_of("a NFL , b ,", "a NFL , c ,", "a Z Z Z", min_count=2, team="Reds a")
    assert vocabulary.words[2:] == [",", "a", "nfl", "reds"]
    assert (vocabulary.repeatable, vocabulary.output_size, vocabulary.capitals) == (3, 5, {"nfl": "NFL"})


def test_the_vocabulary_ignores_the_order_of_rows():
    config = VocabularyConfig(sentence_words=30)
    assert Vocabulary.count(people(20), config) == Vocabulary.count(people(20)[::-1], config)


def test_a_rare_numbered_key_falls_back_on_its_stem():
    vocabulary = vocabulary_of("a", office="x", office2="y")
    numbers = [vocabulary.key_id(key) for key in ("office14", "office2", "other")]
    assert numbers == [vocabulary.keys.index("office"), vocabulary.keys.index("office2"), UNKNOWN]


def test_a_word_outside_the_vocabulary_has_the_id_of_its_first_position():
    vocabulary = vocabulary_of("poet")
    [poet], past = vocabulary.word_ids(["poet"]), vocabulary.output_size
    example = RowEncoder(vocabulary, Limits()).encode_one(table(a="Poet Ana", b="ANA"), ["Ana", "poet", "else"])
    assert example.word_W.tolist() == [poet, UNKNOWN, UNKNOWN]
    assert example.extended_id_W.tolist() == [poet, past + 1, past + 1]
    assert example.sentence_T.tolist() == [past + 1, poet, UNKNOWN, END]
    assert example.capital_T.tolist() == [True, False, False, False]


def test_a_large_table_loses_the_ends_of_its_longest_fields():
    plan = [Mention(2, 0, 0, "exact"), Mention(0, 4, 1, "exact"), Mention(0, 1, 2, "exact")]
    encoder = RowEncoder(vocabulary_of("a"), Limits(max_table_tokens=4))
    example = encoder.encode_one(table(long="a b c d e", empty="", last="f"), plan=plan)
    assert example.place_W2.tolist() == [[0, 0], [0, 1], [0, 2], [2, 0]]
    assert example.plan_T.tolist() == [4, 2, END]


def test_token_features():
    example = RowEncoder(vocabulary_of("a"), Limits()).encode_one(table(article_title="Ana", born="ana, 1950"))
    assert [{name for name, has in zip(FEATURE_NAMES, row, strict=True) if has} for row in example.feature_WK] == [
        {"capitalized", "starts_item", "before_comma", "in_title", "in_two_fields"},
        {"starts_item", "before_comma", "in_title", "in_two_fields"},
        {"punctuation"},
        {"numeric", "like_year"},
    ]


def test_a_title_that_is_truncated_still_marks_its_words():
    encoder = RowEncoder(vocabulary_of("a"), Limits(max_field_tokens=1))
    example = encoder.encode_one(table(article_title="Ana Voss", spouse="Voss", born="1950"))
    assert example.feature_WK[:, FEATURE_NAMES.index("in_title")].tolist() == [True, True, False]


def test_a_mention_of_what_the_table_lacks_is_left_out():
    plan = [Mention(field, token, 0, "exact") for field, token in [(2, 0), (-1, 0), (0, 1), (1, -1), (1, 0), (1, 0)]]
    assert RowEncoder(vocabulary_of("a"), Limits()).encode_one(table(a="x", b="y"), plan=plan).plan_T.tolist() == [
        2,
        END,
    ]


TOKENS = st.lists(st.sampled_from(["Ana", "ana", "poet", ",", "1950", "Voss"]), max_size=4)
PLACES = st.integers(-1, 3)
KEYS, OWNERS = st.sampled_from([TITLE_KEY, "born", "a"]), st.sampled_from([None, "Reds"])
ROWS = st.builds(
    dataclasses.replace,
    st.just(people(1)[0]),
    fields=st.lists(st.builds(Field, KEYS, st.just(""), TOKENS, st.lists(PLACES), OWNERS, OWNERS), max_size=4),
    sentence_tokens=TOKENS,
    plan=st.lists(st.builds(Mention, PLACES, PLACES, st.none(), st.just("given")), max_size=5),
)


@given(st.lists(ROWS, max_size=4), st.sampled_from([Limits(), Limits(2, 3, 4, 2, sort_fields=True)]))
def test_rows_are_encoded_alike_alone_together_and_from_arrow(rows, limits):
    codec = word_codec(vocabulary_of("poet ,", born="1950"), limits)
    alone = [vars(codec.encode([row])[0]) for row in rows]
    np.testing.assert_equal(list(map(vars, codec.encode(rows))), alone)
    np.testing.assert_equal(list(map(vars, codec.encode_arrow(rows_to_arrow(rows)))), alone)
