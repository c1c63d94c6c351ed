"""One writer for each project file, across processes."""

from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from workbench.errors import WorkbenchError

_WAIT_SECONDS = 1.0


class ProjectInUseError(WorkbenchError):
    """Another process is saving to the project."""


class Lock:
    """Holds a hidden file beside the project, until it is closed or its process ends."""

    def __init__(self, project: Path) -> None:
        self._path = project.with_name(f".{project.name}.lock")
        # The file is empty. Any colleague must be able to take over one that a crash left behind.
        self._lock = FileLock(self._path, mode=0o666, thread_local=False)
        try:
            self._lock.acquire(_WAIT_SECONDS)
        except Timeout:
            raise ProjectInUseError(
                f"{project} is open in another workbench: work there, or stop that first."
            ) from None
        except OSError as error:
            raise WorkbenchError(f"Cannot save to {project}: {error.strerror or error}.") from error

    def close(self) -> None:
        with suppress(OSError):
            self._path.unlink()
        self._lock.release()
