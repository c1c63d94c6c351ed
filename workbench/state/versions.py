"""Named, frozen copies of a project's model, which further labelling does not move."""

from collections.abc import Iterator

from workbench.errors import WorkbenchError
from workbench.model import Version
from workbench.state.snapshot import Snapshot
from workbench.state.store import State
from workbench.storage.versions import version_called

_LONGEST_NAME = 80


class Versions(State[Snapshot]):
    """Iterates oldest first; `versions["v1"]` gives one."""

    follows = ("versions",)

    def __iter__(self) -> Iterator[Version]:
        return iter(self.store.now.versions.values())

    def __len__(self) -> int:
        return len(self.store.now.versions)

    def __getitem__(self, name: str) -> Version:
        return version_called(name, self.store.now.versions)

    def __repr__(self) -> str:
        return "\n".join(version.title for version in self) or "<No frozen versions>"

    def freeze(self, name: str, author: str) -> Version:
        name = str(name).strip()
        if not 0 < len(name) <= _LONGEST_NAME or not name.isprintable():
            raise WorkbenchError(
                f"Name the version in one line of 1 to {_LONGEST_NAME} characters."
            )
        current = self.store.now.model
        current.model.score(current.probe)  # refuses a component that cannot score new rows
        version = current.frozen_as(name, author)

        def add(now: Snapshot) -> Snapshot:
            if name in now.versions:
                raise WorkbenchError(f"Version {name!r} is already frozen: choose another name.")
            return now.evolve(versions={**now.versions, name: version})

        self.store.commit(add)
        return version
