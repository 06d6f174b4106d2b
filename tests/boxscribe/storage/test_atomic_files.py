import pytest

from boxscribe.schemas.lock import Lease
from boxscribe.storage.atomic_files import create_once
from boxscribe.storage.location import Location


@pytest.mark.parametrize("lost", [1, 2], ids=["the request for the body", "the confirmation"])
def test_a_file_is_created_whole_although_an_answer_is_lost(s3, relay, lost):
    file, ours = Location.of(s3) / "000001.json", Lease(holder="us", token="a", seconds=1)
    relay.lose_every, relay.answers = 100, 100 - lost
    assert create_once(file, ours)
    assert not create_once(file, ours.model_copy(update={"token": "b"}))
    assert (Lease.read(file), relay.faults) == (ours, 1)
