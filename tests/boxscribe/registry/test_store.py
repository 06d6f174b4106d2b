from concurrent.futures import ThreadPoolExecutor

import pytest

from boxscribe.errors import InputError
from boxscribe.registry.history import Event, History
from boxscribe.registry.store import VersionStore
from boxscribe.schemas.current_version import Pointer, follow


def history(*events):
    return History(tuple(Event(action=action, version=version) for action, version in events))


def test_writers_who_race_promote_once(folder):
    store = VersionStore(folder)

    def promote(version):
        store.record(lambda past: None if past.current else Event(action="promoted", version=version))

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(promote, range(1, 7)))
    (event,) = store.history().events
    assert follow(folder) == follow(folder / "current") == store.folder(event.version)


def test_a_decision_is_made_again_if_the_history_moved_under_it(folder):
    store, seen = VersionStore(folder), []

    def decide(past):
        seen.append(past.current)
        if len(seen) == 1:
            store.record(lambda _: Event(action="promoted", version=7))
        return Event(action="refused", version=8)

    assert [event.version for event in store.record(decide).events] == [7, 8]
    assert seen == [None, 7]


def test_a_pointer_that_a_crash_left_out_of_date_is_repaired(folder):
    store = VersionStore(folder)
    store.prepare()
    store.record(lambda _: Event(action="promoted", version=2))
    Pointer(version=1).write(folder / "current")
    store.prepare()
    assert follow(folder) == store.folder(2)


def test_a_folder_of_other_files_is_left_alone(folder):
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="holds files"):
        VersionStore(folder).prepare()


def test_rollbacks_walk_back_through_what_was_served():
    served = [("promoted", 1), ("refused", 2), ("promoted", 3), ("promoted", 4)]
    assert history(*served, ("rolled back", 4)).current == 3
    assert history(*served, ("rolled back", 4), ("rolled back", 3)).current == 1
    assert history(*served, ("deleted", 3), ("rolled back", 4)).current == 1
    assert history(*served, ("promoted", 1)).served == [3, 4, 1]


def test_the_gate_doesnt_undo_what_a_person_did():
    refused = [("promoted", 1), ("promoted", 2), ("added", 3), ("refused", 3)]
    assert history(*refused).is_undecided(3)
    assert not history(*refused, ("rolled back", 2)).is_undecided(3)
    assert not history(*refused, ("promoted", 3), ("rolled back", 3)).is_undecided(3)
