"""Words, copying, support and scores in scripts other than Latin."""

import dataclasses

from boxscribe.schemas.rows import Example
from boxscribe.schemas.tokenizer import tokenize
from boxscribe.training.data.vocabulary import Vocabulary, VocabularyConfig
from boxscribe.training.evaluation.external import Retokenizer
from boxscribe.training.faithfulness import FactWords, TableFacts
from boxscribe.training.metrics.scorers import SCORERS
from boxscribe.training.predictions import Prediction
from tests.training.people import people, table
from tests.training.specimens import word_codec

[ROW] = people(1)


def row(sentence, value):
    return dataclasses.replace(ROW, sentence_tokens=tokenize(sentence), fields=table(name=value).fields, plan=[])


def test_a_stressed_name_is_copied_from_its_table_and_scored_as_equal():
    stressed = row("У́на Ма́рлова — судья.", "Уна Марлова")
    vocabulary = Vocabulary.count([stressed], VocabularyConfig(min_count=2))
    [example] = word_codec(vocabulary).encode([stressed])
    assert example.sentence_T[:2].tolist() == example.extended_id_W.tolist()
    assert example.capital_T[:3].tolist() == [True, True, False]

    compared = SCORERS["sentence"].compare(
        Example([stressed]), Prediction(Retokenizer.of([stressed])("Уна Марлова\u200f — судья."))
    )
    assert [compared.prediction] == compared.references


def test_without_capitals_a_name_is_a_rare_word_that_comes_from_the_table():
    rows = [row("वह नगर में कवि हैं ।", "नगर में")] * 9 + [row("वह तेसल में १९५० से हैं ।", "तेसल में")]
    vocabulary = Vocabulary.count(rows, VocabularyConfig())
    fact_words = FactWords(vocabulary.words, vocabulary.names["en"])
    words = ("तेसल", "१९५०", "में", "से")
    lacking = fact_words.unsupported(TableFacts.of(table(name="एर").fields))
    assert [word in lacking for word in words] == [True, True, False, False]
    assert set(words).isdisjoint(fact_words.unsupported(TableFacts.of(table(name="तेसल 1950").fields)))
