"""Named, frozen copies of a project's model, which further labelling does not move."""

from collections.abc import Iterator, Mapping

from workbench.errors import WorkbenchError
from workbench.model import Version
from workbench.serialised import Serialised
from workbench.state.part import Part, Writer
from workbench.storage import VERSION
from workbench.storage.versions import version_called

_LONGEST_NAME = 80


class Versions(Part):
    """Iterates oldest first; `versions["v1"]` gives one."""

    def __init__(self, writer: Writer) -> None:
        super().__init__()
        self._writer = writer
        self._frozen: dict[str, Version] = {}

    def __iter__(self) -> Iterator[Version]:
        return iter(self._frozen.values())

    def __len__(self) -> int:
        return len(self._frozen)

    def __getitem__(self, name: str) -> Version:
        return version_called(name, self._frozen)

    def __repr__(self) -> str:
        return "\n".join(version.title for version in self) or "<No frozen versions>"

    __str__ = __repr__

    def add(self, version: Version) -> None:
        name = version.name
        if not 0 < len(name) <= _LONGEST_NAME or not name.isprintable():
            raise WorkbenchError(
                f"Name the version in one line of 1 to {_LONGEST_NAME} characters."
            )
        with self._writer.lock:
            if name in self._frozen:
                raise WorkbenchError(f"Version {name!r} is already frozen: choose another name.")
            self._writer.record(VERSION + name, version.serialise)
            self._frozen = self._frozen | {name: version}
        self.announce()

    def to_parts(self) -> dict[str, Serialised]:
        return {VERSION + version.name: version.serialise() for version in self}

    def restore(self, parts: Mapping[str, Serialised]) -> None:
        stored = (serialised for name, serialised in parts.items() if name.startswith(VERSION))
        self._frozen = {version.name: version for version in map(Version.deserialise, stored)}
        self.announce()
