"""The order of a generator's candidates."""

from boxscribe.languages.pack import Pack
from boxscribe.schemas.tokenizer import tokenize
from boxscribe.support.checker import Checker
from boxscribe.training.inference.verification import verified
from boxscribe.training.predictions import Prediction
from tests.training.people import table


def reranked(source, *sentences):
    outputs = [(Prediction(tokenize(one), one), [-0.1] * len(tokenize(one))) for one in sentences]
    candidates = verified(source, outputs, Checker.of(Pack.shipped("en").text), "rerank", as_biography=False)
    return [candidate.prediction.sentence for candidate in candidates]


def test_of_supported_biographies_the_one_that_says_most_is_first():
    ada = table(article_title="Ada Quill", birth_date="5 May 1951", occupation="Poet")
    short, full = "Ada Quill is a poet.", "Ada Quill (born 5 May 1951) is a poet."
    assert reranked(ada, short, full) == [full, short]


def test_other_text_keeps_a_fact_that_it_gives_in_words_of_its_own():
    false, full, short = "Brill Lodge is in Perth.", "Brill Lodge is in Ayr and has no pool.", "Brill Lodge is in Ayr."
    lodge = table(name="Brill Lodge", town="Ayr", pool="false")
    assert reranked(lodge, false, full, short) == [full, short, false]
