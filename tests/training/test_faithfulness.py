import dataclasses

import pytest
import torch

from boxscribe.schemas.tokenizer import tokenize
from boxscribe.training.data.vocabulary import Vocabulary, VocabularyConfig
from boxscribe.training.data.word_codec import join_compounds
from boxscribe.training.faithfulness import FactWords, TableFacts
from boxscribe.training.inference.predictor import Predictor
from boxscribe.training.models import MODELS
from boxscribe.training.predictions import Word
from tests.training.people import people, table
from tests.training.specimens import Specimen, word_codec


def test_names_are_capitalized_words_that_sentences_take_from_their_tables():
    rows = [dataclasses.replace(row, sentence_tokens=[*row.sentence_tokens, "American"]) for row in people(20)]
    vocabulary = Vocabulary.count(rows, VocabularyConfig())
    fact_words, support = (
        FactWords(vocabulary.words, vocabulary.names["en"]),
        TableFacts.of(table(born="03 MÁRCH 1950").fields),
    )
    lacking = fact_words.unsupported(support)
    assert {"may", "march", "american", "poet", "3", "5"}.intersection(lacking) == {"may", "5"}
    [forbidden_V] = word_codec(vocabulary).forbidden([table(born="03 MÁRCH 1950")])
    output_words = vocabulary.words[: vocabulary.output_size]
    assert forbidden_V.tolist() == [word in lacking for word in output_words]


def test_a_word_of_peoples_titles_is_a_name_though_most_tables_lack_it():
    titles = ["Douglas Marl (American judge)", *["Una Marl"] * 4]
    said = {"sentence_tokens": ["Douglas", "was", "American"]}
    rows = [dataclasses.replace(people(1)[0], fields=table(article_title=title).fields, **said) for title in titles]
    assert Vocabulary.count(rows, VocabularyConfig()).names == {"en": ["douglas"]}


def test_one_languages_name_may_be_anothers_plain_word():
    def rows(lang, sentence, **fields):
        said = {"lang": lang, "sentence_tokens": sentence.split(), "fields": table(**fields).fields}
        return [dataclasses.replace(row, **said) for row in people(2)]

    english, german = rows("en", "In the War in Ohio", battle="War Ohio"), rows("de", "Sie war da", name="Una")
    together, first, second = (
        Vocabulary.count(part, VocabularyConfig()) for part in (english + german, english, german)
    )
    for vocabulary in (together, first.extended(second)):
        assert {lang: set(names) for lang, names in vocabulary.names.items()} == {"en": {"war", "ohio"}, "de": {"ohio"}}


def test_copied_text_keeps_its_fields_spacing():
    fields = table(born="1950-05-02", genre="R&B, rock & roll").fields
    words = [Word(token, field) for field in (0, 1) for token in tokenize(fields[field].value)]
    assert list(join_compounds(words, fields)) == ["1950-05-02", "R&B", ",", "rock", "&", "roll"]


@pytest.mark.parametrize("copying", [True, False])
@pytest.mark.parametrize("name", [name for name, model in MODELS.items() if model.task == "sentence"])
def test_faithful_decoding_forbids_what_the_table_lacks(name, copying):
    specimen = Specimen.of(name, copying=copying, beam_size=2, max_output_tokens=4, block_repeats=True)
    vocabulary = specimen.codec.vocabulary
    [bias_V] = [weight for key, weight in specimen.model.named_parameters() if key.endswith("word_bias")]
    with torch.no_grad():
        bias_V[vocabulary.word_ids(["may", "5"])] = 30
    tables = [table(article_title="Ana Bo"), table(birth_date="5 May")]

    free, supported = specimen.predict(tables)
    assert {word.text.lower() for word in free.words[:2]} == {"may", "5"}
    assert {word.key for word in supported.words[:2]} == {"birth_date"}
    bound, allowed = Predictor(specimen.model, specimen.codec, specimen.settings.search, faithful=True)(tables)
    assert bound.tokens
    assert not {"may", "5"} & {token.lower() for token in bound.tokens}
    assert allowed.tokens[:2] == supported.tokens[:2]
