"""Open the versions of a registry's model, and pass over those that are damaged."""

from dataclasses import dataclass, field

from boxscribe.errors import InputError
from boxscribe.option_types import PathLike
from boxscribe.registry.lineage import version_damage
from boxscribe.registry.store import VersionStore
from boxscribe.schemas.run_files import LINEAGE
from boxscribe.storage.damage import noting_damage
from boxscribe.storage.location import Location
from boxscribe.training.inference.run import Run


@dataclass(frozen=True)
class ModelVersions:
    """A model's versions, each of which is verified once."""

    store: VersionStore
    _damage: dict[int, str | None] = field(default_factory=dict)

    def damage(self, version: int) -> str | None:
        if version not in self._damage:
            self._damage[version] = run_damage(self.store.folder(version))
        return self._damage[version]

    def damage_found(self) -> list[str]:
        return [f"version {version} is damaged: {damage}" for version, damage in self._damage.items() if damage]

    def last_intact(self, served: list[int]) -> int | None:
        """The current version or, if that is damaged, the last intact one that was current before it."""
        return next((version for version in reversed(served) if not self.damage(version)), None)

    def open(self, version: int) -> Run:
        return Run.open(self.store.folder(version))


def run_damage(version: Location) -> str | None:
    """Say what is wrong, unless the folder of a model's version holds the run that was put there."""
    if damage := version_damage(version):
        return damage
    with noting_damage() as found:
        Run.open(version).verify()
    return found.damage


def open_intact(where: PathLike | Run) -> Run:
    """Open a run, which may be a version in any registry. Raise `InputError` if it is damaged."""
    run = Run.open(where)
    if (run.location / LINEAGE).is_file() and (damage := version_damage(run.location)):
        raise InputError(f"{damage}. Restore it, or choose another `init_from`.")
    run.verify()
    return run
