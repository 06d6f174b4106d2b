from collections import Counter

from boxscribe.training.data import word_counts
from boxscribe.training.data.vocabulary import Vocabulary, VocabularyConfig
from tests.training.people import people


def test_counts_stay_bounded_and_those_of_common_words_exact(monkeypatch):
    monkeypatch.setattr(word_counts, "_FEWEST_COUNTED", 20)
    counts, spellings = Counter(), Counter()
    for number in range(500):
        counts.update(["poet", f"name{number}"])
        spellings.update(["Poet", f"Name{number}"])
        word_counts.prune_counts(2, counts, spellings)
        assert len(spellings) == len(counts) <= 20
    assert counts["poet"] == spellings["Poet"] == 500


def test_pruning_names_leaves_the_vocabulary_as_it_is(monkeypatch):
    rows, config = people(600), VocabularyConfig(sentence_words=35, table_words=1, min_count=10)
    exact = Vocabulary.count(rows, config)
    monkeypatch.setattr(word_counts, "_FEWEST_COUNTED", 0)
    assert Vocabulary.count(rows, config) == exact
