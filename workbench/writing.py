"""Replacing a file all at once, or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from workbench.errors import WorkbenchError


@contextmanager
def replacing(path: str | Path, *, alone: bool = False) -> Iterator[Path]:
    """Yield an empty file to fill, which takes the place of `path` only if the block succeeds.

    A caller that is `alone` in writing to `path` reuses one name, and so clears up after a crash.
    """
    target = check_writable(path)
    partial = target.with_name(f".{target.name}.partial") if alone else partial_name(target)
    try:
        partial.unlink(missing_ok=True)
        partial.touch(exist_ok=False)
        try:
            if target.exists():
                shutil.copymode(target, partial)
            yield partial
            with partial.open("r+b") as written:
                os.fsync(written.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise WorkbenchError(f"Cannot write {path}: {error.strerror or error}.") from error


def partial_name(path: Path) -> Path:
    return path.with_name(f".{path.name[:40]}.{secrets.token_hex(4)}.partial")


def check_writable(path: str | Path, *inputs: str | Path | None, folder: bool = False) -> Path:
    """Return an output's real path. Refuse one of the `inputs`, or a bad place, before any work."""
    target = Path(path).expanduser().resolve()
    for source in (Path(each).expanduser().resolve() for each in inputs if each is not None):
        if source.exists() and target.exists() and target.samefile(source):
            raise WorkbenchError(
                f"{path} is also an input, or the fitted table: choose another name."
            )
        if source in target.parents:
            raise WorkbenchError(f"{path} is inside the input: choose another place for it.")
    if target.exists() and not (target.is_file() or folder):
        raise WorkbenchError(f"Cannot write {path}: it is not a file.")
    if not target.parent.is_dir():
        raise WorkbenchError(f"Cannot write {path}: there is no folder {target.parent}.")
    if not is_writable(target):
        raise WorkbenchError(f"Cannot write {path}: it or its folder is read-only.")
    return target


def is_writable(path: Path) -> bool:
    return os.access(path.parent, os.W_OK) and (not path.exists() or os.access(path, os.W_OK))
