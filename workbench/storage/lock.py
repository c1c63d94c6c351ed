"""One writer for each project file, across processes."""

import sqlite3
from contextlib import ExitStack, suppress
from pathlib import Path

from workbench.errors import WorkbenchError

_WAIT_SECONDS = 1.0


class ProjectInUseError(WorkbenchError):
    """Another process is saving to the project."""


class Lock:
    """An open transaction on an empty file beside the project.

    SQLite's locks work on every system and end with their process, so a crash leaves none behind.
    The project's own lock will not do, since it would keep readers out.
    """

    def __init__(self, project: Path) -> None:
        self._path = project.with_name(f".{project.name}.lock")
        try:
            while not self._take():
                pass
        except sqlite3.Error as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise WorkbenchError(f"Cannot save to {project}: {error}.") from error
            raise ProjectInUseError(
                f"{project} is open in another workbench: work there, or stop that first."
            ) from None

    def close(self) -> None:
        with suppress(OSError):
            self._path.unlink()
        self._held.close()

    def _take(self) -> bool:
        """False if the last holder deleted the file meanwhile: a lock on it guards nothing."""
        with ExitStack() as undo, suppress(FileNotFoundError):
            self._held = sqlite3.connect(self._path, timeout=_WAIT_SECONDS, check_same_thread=False)
            undo.callback(self._held.close)
            opened = self._path.stat().st_ino
            self._held.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
            if self._path.stat().st_ino == opened:
                undo.pop_all()
                return True
        return False
