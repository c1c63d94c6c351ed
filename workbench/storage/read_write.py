"""Reading and writing a project file whole."""

from collections.abc import Hashable, Mapping
from contextlib import closing
from pathlib import Path

from workbench.errors import WorkbenchError
from workbench.serialised import Serialised
from workbench.storage.permissions import Readers
from workbench.storage.project_file import LABELS, ProjectFile
from workbench.writing import replacing

CURRENT = "current"
"""The part that holds what had been learnt. An edit deletes it until it has been learnt again."""
VERSION = "version:"


def read_project(path: Path) -> tuple[dict[str, Serialised], str]:
    """Return every part of a project, and the revision that they belong to."""
    with closing(ProjectFile(path)) as file, file.reading():
        return {name: file.get(name) for name in (*file.names(), LABELS)}, file.revision


def read_part(path: Path, name: str) -> Serialised:
    with closing(ProjectFile(path)) as file, file.reading():
        return file.get(name)


def read_source(path: Path) -> tuple[str, Path | None]:
    with closing(ProjectFile(path)) as file, file.reading():
        return file.source()


def source_files(project: str | Path) -> list[Path]:
    """Return where the table of a project may be, so that nothing is written over it.

    Besides where it was read from, that is under its name beside the project, as both may have
    been moved. If it is in neither place, the working folder is the last that is likely.
    """
    project = Path(project).expanduser()
    name, path = read_source(project)
    found = [each for each in (path, project.parent / name) if each and each.exists()]
    return found or [Path(name)]


def write_project(path: Path, parts: Mapping[str, Serialised], readers: Readers) -> str:
    """Replace the file atomically and return its new revision. The caller holds its lock."""
    with replacing(path, alone=True) as partial:
        readers.recreate(partial)
        with closing(ProjectFile(partial, create=True, shown=path)) as file, file.writing():
            file.put(parts)
            revision = file.revise()
        # A journal left by a crash belongs to the old file, and would spoil the new one.
        path.with_name(f"{path.name}-journal").unlink(missing_ok=True)
    return revision


def check_loses_nothing(path: Path, parts: Mapping[str, Serialised], revision: str | None) -> None:
    """Refuse to replace a file that holds work which `parts` lack, or has changed since `revision`.

    A change may have been a removal, which no comparison of the work would show.
    """
    if not path.exists() or not path.stat().st_size:
        return
    advice = "save under another name, or ask to overwrite it"
    try:
        with closing(ProjectFile(path)) as file, file.reading():
            if file.revision == revision:
                return
            names = [name for name in file.names() if name.startswith(VERSION)]
            stored = {name: file.get(name) for name in (LABELS, "rules", "weights", *names)}
    except WorkbenchError as error:
        raise WorkbenchError(
            f"{path} exists, and is no project that can be read: {advice}."
        ) from error
    ours = work_in(parts)
    if lost := [what for what, items in work_in(stored).items() if items - ours[what]]:
        raise WorkbenchError(f"{path} holds {' and '.join(lost)} that would be lost: {advice}.")
    if revision is not None:
        raise WorkbenchError(
            f"{path} has been saved by someone else since you opened it, and their changes would"
            f" be undone: load it again, {advice}."
        )


def work_in(parts: Mapping[str, Serialised]) -> dict[str, set[Hashable]]:
    """Return what people put into a project, which no fit could bring back."""
    labels = parts[LABELS]["records"][["key", "anomalous", "kind", "note"]]
    return {
        "labels": set(labels.itertuples(index=False, name=None)),
        "rules": set(map(repr, parts["rules"]["rules"])),
        "pinned weights": set(parts["weights"]["pins"].items()),
        "frozen versions": {(x, parts[x]["time"]) for x in parts if x.startswith(VERSION)},
    }
