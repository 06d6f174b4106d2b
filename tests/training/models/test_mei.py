import torch
from torch import tensor
from torch.testing import assert_close

from boxscribe.training.data.batch import Batch
from boxscribe.training.data.vocabulary import UNKNOWN
from boxscribe.training.models.generators.mei import refine, selection_penalty
from tests.training.people import people, table
from tests.training.specimens import Specimen


def test_the_preselector_weighs_the_attention():
    attention, selected = tensor([[0.5, 0.3, 0.2]]), tensor([[0.2, 1.0, 0.0]])
    assert_close(refine(attention.log(), selected.log()).exp(), tensor([[0.25, 0.75, 0.0]]))


def test_selection_penalty():
    assert_close(selection_penalty(tensor([[0.8, 0.5, 0.2, 0.0]]), gamma=2), tensor([0.25 + 0.2]))


def test_the_penalty_is_part_of_the_loss():
    specimen = Specimen.of("mei", selected_fields=50.0)
    assert specimen.model(specimen.batch(people(1))).total > 40**2


def test_unknown_words_take_the_attended_fields_unknown_tokens_in_turn():
    specimen = Specimen.of("mei", copying=False)
    batch = Batch.of([specimen.codec.encoder.encode_one(table(a="Xq", b="born Yq Zq"))])
    scores = tensor([-5.0, -1.0, -1.0, -1.0]).expand(1, 2, 4)
    assert specimen.model._unknown_replacements(torch.full((1, 2), UNKNOWN), scores, batch).tolist() == [[2, 3]]
