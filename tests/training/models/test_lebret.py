import math

import pytest
import torch
from torch import tensor
from torch.testing import assert_close

from boxscribe.training.models.generators.lebret import add_copy_scores, pool_by_id
from tests.training.people import people
from tests.training.specimens import Specimen


def test_a_word_is_embedded_with_the_maximum_over_its_occurrences():
    occurrences = tensor([[[1.0, -4.0], [5.0, 6.0], [-2.0, -3.0], [9.0, 9.0]]])
    pooled = pool_by_id(occurrences, tensor([[7, 8, 7, 0]]), tensor([[7, 8, 5, 0]]))
    assert pooled.tolist() == [[[1, -3], [5, 6], [0, 0], [0, 0]]]


def test_a_words_score_is_its_vocabulary_score_plus_its_copy_score():
    # The vocabulary is <end>, <unknown> and one word. The table has that word, another twice, and padding.
    scores = add_copy_scores(tensor([[1.0, 2.0, 3.0]]), tensor([[-10, 20, 30, -math.inf]]), tensor([[2, 4, 4, 0]]))
    assert scores.tolist() == [[1, 2, 3 - 10, -math.inf, 2 + 30, -math.inf, -math.inf]]


@pytest.mark.parametrize("context_words", [1, 3])
def test_all_steps_at_once_are_one_step_after_another(context_words):
    specimen = Specimen.of("lebret", context_words=context_words)
    model = specimen.model
    _, memory, state = model.encode(specimen.batch(people(2)))
    inputs = torch.randn(2, 6, model.input_size)
    features, scores = model.unroll(inputs, memory, state)
    for step in range(6):
        output, state = model.step(inputs[:, step], memory, state)
        assert_close(tuple(output), (features[:, step], scores[:, step]))
