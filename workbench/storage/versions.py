"""The models in a project file. Imported by name, since it brings in the detectors."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from workbench.errors import UnknownNameError
from workbench.model import Version
from workbench.storage.project_file import ProjectFile
from workbench.storage.read_write import CURRENT, VERSION


def read_versions(path: str | Path) -> dict[str, Version]:
    """Return the frozen versions, and under "" the current one if stored. The table is not read."""
    with closing(ProjectFile(Path(path).expanduser())) as file, file.reading():
        names = [name for name in file.names() if name == CURRENT or name.startswith(VERSION)]
        return {(each := Version.deserialise(file.get(name))).name: each for name in names}


def version_called(name: str, versions: Mapping[str, Version]) -> Version:
    if name not in versions:
        known = ", ".join(repr(each) for each in versions if each)
        hint = f"There are: {known}" if known else "None has been frozen"
        raise UnknownNameError(f"There is no version called {name!r}. {hint}.")
    return versions[name]
