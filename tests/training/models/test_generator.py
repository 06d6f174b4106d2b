import dataclasses

import pytest
import torch
from torch import tensor

from boxscribe.training.data.vocabulary import END, UNKNOWN
from boxscribe.training.models.layers.copy import copy_hints
from tests.training.people import people, table
from tests.training.specimens import Specimen


def favouring(word, **overrides):
    """A generator that would write one word for ever."""
    specimen = Specimen.of("bifocal", max_output_tokens=8, **overrides)
    with torch.no_grad():
        specimen.model.word_bias[specimen.codec.vocabulary.words.index(word)] = 30
        specimen.model.word_bias[END] = -30
    return specimen


@pytest.mark.parametrize("copying", [True, False])
def test_decoding_and_training_give_a_sentence_the_same_probability(copying):
    specimen = Specimen.of("bifocal", copying=copying, block_repeats=False)
    model, batch = specimen.model, specimen.batch(people(1))
    torch.nn.init.zeros_(model.case[-1].weight)
    torch.nn.init.zeros_(model.case[-1].bias)
    loss = model(batch)

    source, memory, state = model._encode(batch)
    total = loss.tokens * tensor(2.0).log()  # The case of each word is a coin toss.
    for step, extended_id in enumerate(batch.sentence_BT[0]):
        log_p, state = model._advance(specimen.settings.search, batch.sentence_BT[:, :step], (source, memory), state)
        total = total - log_p[0, extended_id if copying else model._output_id(extended_id)]
    torch.testing.assert_close(loss.total, total)


def test_an_unknown_word_is_replaced_by_the_most_attended_token():
    specimen = favouring("<unknown>", copying=False, block_repeats=False)
    batch = specimen.batch(people(1))
    source, memory, state = specimen.model._encode(batch)
    _, attention = specimen.model._teacher_force(torch.full((1, 8), UNKNOWN), source, memory, state)
    tokens = [token.lower() for field in people(1)[0].fields for token in field.tokens]
    [prediction] = specimen.predict([people(1)[0].table])
    assert [token.lower() for token in prediction.tokens] == [tokens[index] for index in attention[0].argmax(-1)]


def test_a_word_comes_no_more_often_than_the_table_has_it():
    def count(value, **overrides):
        [prediction] = favouring("poet", **overrides).predict([table(occupation=value)])
        return [token.lower() for token in prediction.tokens].count("poet")

    assert count("Judge", block_repeats=False) == 8
    assert count("Judge") == 1
    assert count("Poet, poet") == 2


def test_the_first_word_has_a_capital():
    specimen = favouring("born")
    torch.nn.init.constant_(specimen.model.case[-1].bias, -50)
    assert specimen.predict([table(name="x")])[0].tokens[0] == "Born"


def test_learning_case_leaves_the_decoder_alone():
    specimen = Specimen.of("bifocal")
    batch = specimen.batch(people(4))
    losses = [specimen.model(one).total for one in (batch, dataclasses.replace(batch, capital_BT=1 - batch.capital_BT))]
    assert losses[0] != losses[1]
    torch.testing.assert_close(*(torch.autograd.grad(loss, specimen.model.decoder.weight_ih) for loss in losses))


def test_copy_hints():
    # The table is [a b c] [d]. After the start, the sentence has written a, b and c.
    last = torch.eye(4, dtype=torch.bool).roll(1, 0)[None]
    last[0, 0] = False
    written, follows, follows_two = copy_hints(last, tensor([[0, 1, 2, 0]]), steps=4)[0].unbind(-1)
    assert written.tolist() == [[0, 0, 0, 0], [1, 0, 0, 0], [1, 1, 0, 0], [1, 1, 1, 0]]
    assert follows.tolist() == [[0, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 0]]
    assert follows_two.tolist() == [[0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 0]]
