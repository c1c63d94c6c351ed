"""One writer for each project file, across processes."""

import sqlite3
from contextlib import suppress
from pathlib import Path

from workbench.errors import WorkbenchError

_WAIT_SECONDS = 1.0


class Lock:
    """An open transaction on an empty file beside the project.

    SQLite's locks work on every system and end with their process, so a crash leaves none behind.
    The project's own lock will not do, since it would keep readers out.
    """

    def __init__(self, project: Path) -> None:
        self._path = project.with_name(f".{project.name}.lock")
        try:
            self._held = sqlite3.connect(self._path, _WAIT_SECONDS, check_same_thread=False)
        except sqlite3.Error as error:
            raise WorkbenchError(f"Cannot save to {project}: {error}.") from error
        try:
            self._held.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            self._held.close()
            busy = error.sqlite_errorcode == sqlite3.SQLITE_BUSY
            why = "it is open in another workbench. Work there, or stop it first" if busy else error
            raise WorkbenchError(f"Cannot save to {project}: {why}.") from error

    def close(self) -> None:
        self._held.close()
        with suppress(OSError):
            self._path.unlink()
