"""The files that a run begins with, and whether an unfinished run's can be believed."""

import logging
from collections.abc import Sequence

from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.run_files import CONTENTS, ERRORS, PRESET, VOCABULARY
from boxscribe.storage.damage import noting_damage
from boxscribe.storage.location import Location
from boxscribe.training.engine.checkpoint_files import STARTING_POINT, last_checkpoint
from boxscribe.training.engine.spec import training_rows
from boxscribe.training.engine.warm_start import WarmStart
from boxscribe.training.identity import StoredPreset

_log = logging.getLogger(__name__)


def begin_or_resume(folder: Location, datasets: Sequence[Dataset], start: WarmStart, preset: StoredPreset) -> None:
    """Store the codec and the first weights, unless an earlier attempt has. What is damaged is made again."""
    has_begun = (folder / VOCABULARY).is_file() and (folder / PRESET).is_file()
    expected = StoredPreset.read(folder / PRESET).vocabulary_sha256 if (folder / PRESET).is_file() else None
    # An unfinished run of the first release has neither a preset nor checksums.
    is_intact = (folder / VOCABULARY).is_file() and expected in (None, (folder / VOCABULARY).sha256())
    with noting_damage() as checkpoint:
        last_checkpoint(folder)
    can_resume = checkpoint.damage is None
    if is_intact and can_resume:
        return

    codec, first = start.prepare(training_rows(datasets))
    if expected and can_resume:
        codec.save(folder / VOCABULARY)
        if (folder / VOCABULARY).sha256() == expected:
            _log.warning(f"Warning: {folder / VOCABULARY} was missing or damaged, and has been made again.")
            return
    if has_begun:
        _log.warning(f"Warning: the unfinished run in {folder} is damaged, so it starts over.")
    for name in (name for name in CONTENTS if name != ERRORS):
        (folder / name).remove()
    preset.write(folder / PRESET)
    if first:
        (folder / STARTING_POINT).write_bytes(first.to_bytes())
    codec.save(folder / VOCABULARY)
    preset.model_copy(update={"vocabulary_sha256": (folder / VOCABULARY).sha256()}).write(folder / PRESET)
