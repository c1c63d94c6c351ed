"""Opening a project: from its file, or for a table, where work on that table left off."""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from workbench.ensembles import fit_ensemble
from workbench.errors import WorkbenchError
from workbench.model.files import check_writable, is_writable
from workbench.plain import Plain
from workbench.progress import Progress, silent
from workbench.state.project import Project
from workbench.storage import SUFFIX, Lock, ProjectFile, is_project, read_project, work_in
from workbench.tables import DEMOS, read_table
from workbench.tables.notes import counted

FIT_OPTIONS = ("components", "bagging", "preset", "normaliser", "seed")


def new_project(source: Any, options: Mapping[str, Any], progress: Progress = silent) -> Project:
    """Read and fit. `options` are the keywords of `read_table` and of `fit_ensemble`."""
    progress(0.0, "Reading the table")
    table = read_table(source, **{x: options[x] for x in options if x not in FIT_OPTIONS})
    fitting = {name: options[name] for name in FIT_OPTIONS if options.get(name) is not None}
    return Project(fit_ensemble(table, **fitting, progress=progress))


def load_project(path: str | Path, *, autosave: bool = False) -> Project:
    path = Path(path).expanduser()
    with ExitStack() as held:
        if autosave and path.is_file():
            held.enter_context(closing(Lock(check_writable(path))))
        parts, revision = read_project(path)
        project = Project.from_parts(parts)
        project.saver.adopt(path.resolve(), revision, held if autosave else None)
    return project


def open_unsaved(source: str, options: Mapping[str, Any], progress: Progress) -> Project:
    """The project in a file, or a new one on a table. Nothing is written."""
    if not is_project(source):
        return new_project(source, options, progress)
    _refuse_options(options)
    return load_project(source)


def _refuse_options(options: Mapping[str, Any]) -> None:
    if options:
        names = ", ".join(options)
        raise WorkbenchError(f"A project keeps how it was read and fitted, so leave out: {names}.")


def open_project(
    source: str | Path,
    progress: Progress = silent,
    *,
    uploaded: bool = False,
    learnt: Project | None = None,
    **options: Any,
) -> Project:
    """A project that saves every change, for a table's file, a demo's name or a project file.

    Work on the same table resumes. If the table or `options` have changed, the work carries over
    to a new project file, and `project.notes` says what could not. Open each source only once in
    a process; `project.saver.close()` lets go of it. With `learnt`, nothing is fitted: the rows are
    scored with that project's model, to be reviewed.
    """
    if learnt is not None:
        return _open_for_review(learnt, Path(source), progress)
    if source not in DEMOS and not Path(source).expanduser().exists():
        read_table(source)  # for its message
    if is_project(source):
        _refuse_options(options)
        return _open_project_file(Path(source).expanduser(), uploaded, progress)
    origin = {
        "digest": _digest(source),
        "options": json.dumps(options, sort_keys=True, default=repr),
    }
    stem = _stem(source, uploaded, options.get("sheet"))
    earlier = _series(stem)
    origins = {path: _origin(path) for path in (earlier if uploaded else earlier[-1:])}
    for path, found in reversed(origins.items()):
        if found.get("digest") == origin["digest"] and (not options or found == origin):
            return _open_project_file(path, False, progress)
    with ExitStack() as held:
        if earlier and is_writable(earlier[-1]):  # so that no label is given there meanwhile
            held.enter_context(closing(Lock(earlier[-1])))
        project, parts = None, read_project(earlier[-1])[0] if earlier else {}
        if parts:
            project = _carried_over(source, options, parts, earlier[-1], progress)
        project = project or new_project(source, options, progress)
    project.origin = origin
    # A project that nobody worked on is replaced, or a file that changes daily would leave hundreds.
    idle = parts and not uploaded and not any(work_in(parts).values()) and is_writable(earlier[-1])
    return _kept(project, earlier[-1] if idle else _next_file(stem), progress)


def _open_for_review(project: Project, path: Path, progress: Progress = silent) -> Project:
    """New rows as a project of their own, scored with what `project` has learnt. It resumes too."""
    parent = str(project.saver.path or project.table.name).encode()
    origin = {"digest": _digest(path), "parent": hashlib.sha256(parent).hexdigest()}
    stem = _folder("reviews") / _short(path.name)
    for earlier in reversed(_series(stem)):
        if _origin(earlier) == origin:
            parts = read_project(earlier)[0]
            if len(parts["labels"]["records"]):
                return load_project(earlier, autosave=True)
    review = project.applied_to(path, progress)
    review.origin = origin
    review.notes.append(f"Scored with what was learnt on {project.table.name}.")
    return _kept(review, _next_file(stem), progress)


def _open_project_file(path: Path, uploaded: bool, progress: Progress) -> Project:
    """One that cannot be saved where it is goes on as a copy in the data folder."""
    progress(0.0, "Opening the project")
    if not uploaded and is_writable(path.resolve()):
        return load_project(path, autosave=True)
    with closing(ProjectFile(path)) as file, file.reading():
        tag = hashlib.sha256(file.revision.encode()).hexdigest()[:12]
    copy = _folder("copies") / f"{_short(path.stem)}-{tag}{SUFFIX}"
    if copy.exists():
        project = load_project(copy, autosave=True)
    else:
        project = _kept(load_project(path), copy, progress)
    project.notes.append(f"Work on {path.name} is saved to a copy, {copy}.")
    return project


def _kept(project: Project, path: Path, progress: Progress) -> Project:
    progress(1.0, "Saving the project")
    project.saver.save(path, automatic=True)
    return project


def _carried_over(
    source: str | Path, options: Plain, parts: dict[str, Plain], old: Path, progress: Progress
) -> Project | None:
    """The old project's work on the table as it is now; None if it is another table altogether."""
    before = Project.from_parts(parts)
    reading = {name: options[name] for name in options if name not in FIT_OPTIONS}
    progress(0.0, "Reading the table")
    notes = []
    try:
        table = read_table(source, **dict(before.table.options) | reading)
    except WorkbenchError as error:
        table = read_table(source, **reading)
        notes.append(f"The earlier choices of how to read it no longer apply: {error}")
    if not set(table.scored_columns) & set(before.table.scored_columns):
        return None
    if any(name in options for name in FIT_OPTIONS):
        project = new_project(table, {x: options[x] for x in FIT_OPTIONS if x in options}, progress)
    else:
        project = Project(before.ensemble.fit.with_table(table, progress))
    project.ensemble.restore(parts["ensemble"])
    project.take_work(parts)
    if any(work_in(parts).values()):
        notes.insert(0, _carry_note(project, len(before.labels.present), old))
    project.notes += notes
    return project


def _carry_note(project: Project, before: int, old: Path) -> str:
    carried = len(project.labels.present)
    note = f"{project.table.name}, or how it is read, has changed. {counted(carried, 'label')} carried over"
    if before > carried:
        note += f"; {before - carried:,} did not, since their rows have changed or gone"
    return f"{note}. The earlier work is untouched in {old.name}."


def _stem(source: str | Path, uploaded: bool, sheet: object) -> Path:
    """Where a table's projects are kept, without the number and suffix."""
    if source in DEMOS:
        return _folder("demos") / source
    path = Path(source).expanduser().absolute()
    name = _short(
        path.name if sheet is None else f"{path.name}.{re.sub(r'[^0-9A-Za-z]', '_', str(sheet))}"
    )
    if uploaded:
        return _folder("uploads") / name
    place = hashlib.sha256(os.fsencode(path.parent.resolve())).hexdigest()[:12]
    aside = data_folder() / "read-only" / place / name
    if os.access(path.parent, os.W_OK) and not _series(aside):
        return path.with_name(name)
    return _folder("read-only", place) / name


def _short(name: str) -> str:
    """Leaves room for suffixes within the longest name that a file may have."""
    raw = os.fsencode(name)
    return name if len(raw) <= 200 else name[:40] + hashlib.sha256(raw).hexdigest()[:12]


def _series(stem: Path) -> list[Path]:
    """A table's projects, oldest first: claims.csv.workbench, claims.csv.2.workbench and so on."""
    return [path for _, path in _numbered(stem)]


def _numbered(stem: Path) -> list[tuple[int, Path]]:
    pattern = re.compile(rf"{re.escape(stem.name)}(?:\.(\d+))?{re.escape(SUFFIX)}")
    matches = ((pattern.fullmatch(path.name), path) for path in stem.parent.glob(f"*{SUFFIX}"))
    return sorted((int(match[1] or 1), path) for match, path in matches if match)


def _next_file(stem: Path) -> Path:
    number = max((f".{n + 1}" for n, _ in _numbered(stem)[-1:]), default="")
    return stem.with_name(f"{stem.name}{number}{SUFFIX}")


def _origin(path: Path) -> Plain:
    with closing(ProjectFile(path)) as file, file.reading():
        return file.get("origin")


def _digest(source: str | Path) -> str:
    if source in DEMOS:
        return hashlib.sha256(read_table(source).keys).hexdigest()
    path = Path(source).expanduser()
    digest = hashlib.sha256()
    try:
        for each in sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]:
            with each.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    except OSError as error:
        raise WorkbenchError(f"Cannot read {source}: {error.strerror}.") from error
    return digest.hexdigest()


def data_folder() -> Path:
    """`WORKBENCH_HOME`, or where this system keeps a user's data."""
    chosen = os.environ.get("WORKBENCH_HOME")
    return Path(chosen).expanduser() if chosen else user_data_path("anomaly-workbench", False)


def _folder(*names: str) -> Path:
    """Private, since a project holds its table."""
    folder = data_folder().joinpath(*names)
    try:
        data_folder().mkdir(0o700, parents=True, exist_ok=True)
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise WorkbenchError(
            f"Cannot save work in {folder}: {error.strerror}. Set WORKBENCH_HOME to another folder."
        ) from error
    return folder
