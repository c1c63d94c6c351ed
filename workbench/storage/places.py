"""Where the projects that are saved automatically are kept."""

import hashlib
import os
import re
from pathlib import Path

from platformdirs import user_data_path

from workbench.errors import WorkbenchError
from workbench.storage.project_file import SUFFIX
from workbench.storage.read_write import read_source

_LONGEST_STEM_BYTES = 200


class Series:
    """The projects of one table: claims.csv.workbench, claims.csv-2.workbench and so on."""

    def __init__(self, folder: Path, name: str) -> None:
        too_long = len(os.fsencode(name)) > _LONGEST_STEM_BYTES
        self.folder, self.name = folder, name[:40] + short_hash(name) if too_long else name

    @classmethod
    def beside(cls, table: Path, name: str) -> "Series":
        """Return the series beside the table, or in the data folder if it is or was read-only."""
        aside = _aside(table)
        used = cls(_data_path().joinpath(*aside), name).paths()
        writable = os.access(table.parent, os.W_OK)
        return cls(table.parent if writable and not used else data_folder(*aside), name)

    def paths(self) -> list[Path]:
        """Return the paths of the projects, oldest first."""
        return [path for _, path in self._numbered()]

    def next_path(self) -> Path:
        number = "".join(f"-{last + 1}" for last, _ in self._numbered()[-1:])
        return self.folder / f"{self.name}{number}{SUFFIX}"

    def _numbered(self) -> list[tuple[int, Path]]:
        pattern = re.compile(rf"{re.escape(self.name)}(?:-(\d+))?{re.escape(SUFFIX)}")
        found = ((pattern.fullmatch(path.name), path) for path in self.folder.glob(f"*{SUFFIX}"))
        return sorted((int(x[1] or 1), path) for x, path in found if x and path.stat().st_size)


def latest_project(table: Path, series: str | None = None) -> Path | None:
    """Return the last changed of the projects that were made from a table's file.

    If there is a `series` of that name, it is the last of those.
    """
    table_files = {table, table.resolve()}
    folders = [_data_path().joinpath(*_aside(table)), *{each.parent for each in table_files}]
    for folder in folders:
        if series and (paths := Series(folder, series).paths()):
            return paths[-1]
    found = []
    for project in (path for folder in folders for path in folder.glob(f"*{SUFFIX}")):
        try:
            name, path = read_source(project)
        except WorkbenchError:
            if project.name.startswith(table.name) and project.stat().st_size:
                raise  # it may hold the choices that keep a column private
            continue
        if name in {x.name for x in table_files} or (path and path.resolve() in table_files):
            found.append(project)
    return max(found, key=lambda project: project.stat().st_mtime_ns, default=None)


def data_folder(*names: str) -> Path:
    """Create and return a private folder under `WORKBENCH_HOME`, or under the user's data."""
    folder = _data_path().joinpath(*names)
    try:
        _data_path().mkdir(0o700, parents=True, exist_ok=True)
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise WorkbenchError(
            f"Cannot save work in {folder}: {error.strerror}. Set WORKBENCH_HOME to another folder."
        ) from error
    return folder


def short_hash(name: str | Path) -> str:
    return hashlib.sha256(os.fsencode(name)).hexdigest()[:12]


def _aside(table: Path) -> tuple[str, str]:
    return "read-only", short_hash(table.parent.resolve())


def _data_path() -> Path:
    chosen = os.environ.get("WORKBENCH_HOME")
    return Path(chosen).expanduser() if chosen else user_data_path("anomaly-workbench", False)
