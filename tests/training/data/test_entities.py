from dataclasses import replace

import pytest
import torch

from boxscribe.training.config import resolve_settings
from boxscribe.training.models import MODELS
from tests.training.people import people


def owned(row, entity, group):
    return replace(row, fields=[replace(field, entity=entity, group=group) for field in row.fields])


@pytest.mark.parametrize("name", MODELS)
def test_an_attributes_entity_and_side_reach_the_model(name):
    rows = [owned(people(1)[0], *owner) for owner in [("Una", "HOME"), ("Ott", "HOME"), ("Una", "AWAY")]]
    settings = resolve_settings(name, "tiny", {"min_count": 1})
    codec = settings.fit_codec(rows)
    torch.manual_seed(0)
    model = settings.make_model(codec.sizes).eval()
    with torch.no_grad():
        losses = {
            float(model(codec.collate([codec.encoder.encode_one(row.table, row.sentence_tokens, row.plan)])).total)
            for row in rows
        }
    assert len(losses) == len(rows)
