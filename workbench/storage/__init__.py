"""The project file: one SQLite database of plain data."""

from workbench.storage.lock import Lock, ProjectInUseError
from workbench.storage.permissions import Readers
from workbench.storage.project_file import (
    FORMAT,
    LABELS,
    SUFFIX,
    ProjectFile,
    damage_reported,
    is_project,
)
from workbench.storage.read_write import (
    CURRENT,
    VERSION,
    check_loses_nothing,
    read_part,
    read_project,
    source_files,
    work_in,
    write_project,
)

__all__ = [
    "CURRENT",
    "FORMAT",
    "LABELS",
    "SUFFIX",
    "VERSION",
    "Lock",
    "ProjectFile",
    "ProjectInUseError",
    "Readers",
    "check_loses_nothing",
    "damage_reported",
    "is_project",
    "read_part",
    "read_project",
    "source_files",
    "work_in",
    "write_project",
]
