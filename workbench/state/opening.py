"""Opening a project: a new one, one in a file, or where the work on a table left off."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from workbench.ensembles import fit_ensemble
from workbench.errors import WorkbenchError
from workbench.model import Version
from workbench.progress import Progress, silent
from workbench.serialised import Serialised
from workbench.state.label_records import Records
from workbench.state.project import Project
from workbench.state.snapshot import Snapshot
from workbench.state.snapshot_parts import from_parts
from workbench.storage import (
    CURRENT,
    LABELS,
    Lock,
    ProjectInUseError,
    damage_reported,
    is_project,
    read_part,
    read_project,
    work_in,
)
from workbench.storage.places import Series, data_folder, latest_project, short_hash
from workbench.storage.project_file import SUFFIX
from workbench.tables import (
    DASK_SAMPLE_ROWS,
    Table,
    is_dask,
    is_demo,
    read_again,
    read_cells,
    read_sample,
    read_table,
)
from workbench.tables.keys import row_keys
from workbench.tables.notes import counted, quoted
from workbench.tables.options import FileOptions
from workbench.writing import check_writable, is_writable

FIT_OPTIONS = ("components", "bagging", "preset", "normaliser", "seed")

BeforeFit: TypeAlias = Callable[[Table, Serialised], None]
"""Is given the table as it was read, and the keywords with which it is about to be fitted."""


def new_project(
    source: Any,
    options: Mapping[str, Any],
    progress: Progress = silent,
    before_fit: BeforeFit = lambda *_: None,
) -> Project:
    """Read and fit. `options` are `sample` and the keywords of `read_table` and `fit_ensemble`."""
    reading, fitting = _split(options)
    progress(0.0, "Reading the table")
    if rows := reading.pop("sample", DASK_SAMPLE_ROWS if is_dask(source) else None):
        table = read_sample(source, rows, fitting.get("seed", 0), progress, **reading)
    else:
        table = read_table(source, **reading)
    before_fit(table, fitting)
    return Project(Snapshot(fit_ensemble(table, **fitting, progress=progress)))


def load_project(path: str | Path, *, autosave: bool = False) -> Project:
    path = Path(path).expanduser()
    with ExitStack() as held:
        if autosave and path.is_file():
            held.enter_context(closing(Lock(check_writable(path))))
        parts, revision = read_project(path)
        with damage_reported(path):
            project = _resumed(parts)
        project.saver.opened(path.resolve(), revision, held if autosave else None)
    if autosave and CURRENT not in parts:
        project.saver.settle_soon()
    return project


def _resumed(parts: Mapping[str, Serialised]) -> Project:
    project = Project(now := from_parts(parts))
    if CURRENT in parts:
        now.resume(stored := Version.deserialise(parts[CURRENT]))
        project.notes += stored.compare(now.ranking.scores[stored.probe.index])
    else:
        project.notes.append(
            "The last change had only just been saved, so the scores have been learnt again."
        )
    return project


def open_unsaved(source: str, options: Mapping[str, Any], progress: Progress) -> Project:
    """Return the project in a file, or a new one on a table. Nothing is written."""
    if _names_a_project(source, options):
        return load_project(source)
    return new_project(source, options, progress)


def open_as_worked_on(source: str, options: Mapping[str, Any], progress: Progress) -> Project:
    """Do as `open_unsaved`, but give a table the work and the choices of its latest project."""
    if is_demo(source) or _names_a_project(source, options):
        return open_unsaved(source, options, progress)
    path = Path(source).expanduser().absolute()
    of_the_sheet = _series_name(path, options) if options.get("sheet") else None
    if (earlier := latest_project(path, of_the_sheet)) is None:
        return new_project(source, options, progress)
    if _is_same_work(read_part(earlier, "origin"), _origin(source, options)):
        project = load_project(earlier)
    else:
        project = _carry_over(earlier, source, dict(options), progress, lambda *_: None)[0]
    project.notes.append(f"The choices and the work in {earlier.name} were used.")
    return project


def open_project(
    source: str | Path,
    progress: Progress = silent,
    before_fit: BeforeFit = lambda *_: None,
    *,
    uploaded: bool = False,
    uploader: str | None = None,
    learnt: Project | None = None,
    version: str | None = None,
    **options: Any,
) -> Project:
    """Open a table's file, a demo or a project file as a project that saves every change.

    Work on the same table resumes. If the table or `options` have changed, the work carries over
    to a new project file, and `project.notes` says what could not. The file stays locked until
    `project.saver.close()`.

    An upload always opens with all of its rows, in a project of its `uploader`. With `learnt`,
    nothing is fitted: the rows are scored by that project's model, or by its frozen `version`.
    """
    path = Path(source).expanduser().absolute()
    if learnt is not None:
        return _open_for_review(learnt, version, path, progress, options)
    if _names_a_project(source, options):
        return _open_project_file(path, progress, copy=uploaded)
    if uploaded:
        return _open_upload(path, uploader, options, progress, before_fit)
    origin, name, demo = _origin(source, options), _series_name(path, options), is_demo(source)
    series = Series(data_folder("demos"), name) if demo else Series.beside(path, name)
    last = next(reversed(series.paths()), None)
    if last is None:
        project, idle = new_project(source, options, progress, before_fit), False
    elif _is_same_work(read_part(last, "origin"), origin):
        try:
            return _with_its_file(_open_project_file(last, progress), source)
        except ProjectInUseError:
            if not demo:
                raise
        # Two apps may well be tried on one demo, so the second goes on in a file of its own.
        return _autosaved(load_project(last), series.next_path(), progress)
    else:
        if not demo and is_writable(last):
            Lock(last).close()  # refuses while labels are still being given there
        project, idle = _carry_over(last, source, options, progress, before_fit)
    project.store.commit(lambda now: now.evolve(origin=origin))
    # One that nobody worked on is replaced, or a file that changes daily would leave hundreds.
    target = last if last and idle and not demo else series.next_path()
    return _autosaved(project, target, progress)


def earlier_uploads(uploader: str | None = None) -> list[Path]:
    """Return the project files of one person's uploads, or of all, the last changed first."""
    with suppress(WorkbenchError):  # the data folder may be read-only
        origins = _with_origins(data_folder("uploads").glob(f"*{SUFFIX}"))
        return [x.resolve() for x in origins if uploader in (None, origins[x].get("uploader"))]
    return []


def earlier_upload(
    path: Path, uploader: str | None, options: Mapping[str, Any]
) -> tuple[Path | None, bool]:
    """Return the project that an upload goes on from, and whether it is this very upload's.

    Among those of its name, the uploader's own come first, then those of the same content.
    """
    origins = _with_origins(_uploads_like(path, options).paths())
    if not origins:
        return None, False
    origin = _origin(path, options)

    def likeness(each: Path) -> tuple[bool, bool]:
        return origins[each].get("uploader") == uploader, _is_same_work(origins[each], origin)

    best = max(origins, key=likeness)
    return best.resolve(), all(likeness(best))


def _with_origins(projects: Iterable[Path]) -> dict[Path, Serialised]:
    """Return the origin of each project that can be read, the last changed first."""
    found = {}
    for path in sorted(projects, key=lambda path: path.stat().st_mtime_ns)[::-1]:
        with suppress(WorkbenchError):
            found[path] = read_part(path, "origin")
    return found


def _uploads_like(path: Path, options: Mapping[str, Any]) -> Series:
    return Series(data_folder("uploads"), _series_name(path, options))


def _open_upload(
    path: Path, uploader: str | None, options: Serialised, progress: Progress, before_fit: BeforeFit
) -> Project:
    earlier, is_same = earlier_upload(path, uploader, options)
    if earlier is None:
        project = new_project(path, options, progress, before_fit)
    else:
        # People who give no name cannot be told apart, so not even one's own filter is taken.
        where = "" if "where" in options else read_part(earlier, "table")["options"]["where"]
        if is_same and not where:
            return _with_its_file(_open_project_file(earlier, progress), path)
        foreign = read_part(earlier, "origin").get("uploader") not in (uploader, None)
        unfiltered, why = {"where": ""} | options, f"{path.name} has been uploaded before."
        project, _ = _carry_over(
            earlier, path, unfiltered, progress, before_fit, foreign=foreign, why=why
        )
        if where and not foreign:
            project.notes.append(f"All rows are kept, without the earlier filter {quoted(where)}.")
    origin = _origin(path, options) | {"uploader": uploader}
    project.store.commit(lambda now: now.evolve(origin=origin))
    return _autosaved(project, _uploads_like(path, options).next_path(), progress)


def _origin(source: str | Path, options: Mapping[str, Any]) -> Serialised:
    return {"digest": _digest(source), "options": json.dumps(options, sort_keys=True, default=repr)}


def _is_same_work(stored: Serialised, origin: Serialised) -> bool:
    """Whether the file is unchanged, and every option that is given now was given then."""
    if stored.get("digest") != origin["digest"]:
        return False
    return json.loads(origin["options"]).items() <= json.loads(stored["options"]).items()


def _series_name(path: Path, options: Mapping[str, Any]) -> str:
    return ".".join([path.name, *re.findall(r"\w+", str(options.get("sheet") or ""))])


def _open_project_file(path: Path, progress: Progress, *, copy: bool = False) -> Project:
    """Open a project file, or a copy in the data folder if it cannot be saved where it is."""
    progress(0.0, "Opening the project")
    if not copy and is_writable(path.resolve()):
        return load_project(path, autosave=True)
    original = load_project(path)
    series = Series(data_folder("copies"), f"{path.stem}.{short_hash(original.saver.revision)}")
    if copies := series.paths():
        project = load_project(copies[-1], autosave=True)
    else:
        project = _autosaved(original, series.next_path(), progress)
    project.notes.append(f"Work on {path.name} is saved to a copy, {project.saver.path}.")
    return project


def _with_its_file(project: Project, source: str | Path) -> Project:
    """Let the table be read another way, unless it is a sample, which would become all of it."""
    if json.loads(project.now.origin["options"]).get("sample") is None:
        project.table.attach(source)
    return project


def _open_for_review(
    learnt: Project, version: str | None, path: Path, progress: Progress, options: Serialised
) -> Project:
    """Open new rows for review, with the labels of any earlier review of the same file."""
    parent = str(learnt.saver.path or learnt.table.name)
    series = Series(data_folder("reviews"), f"{path.name}.{short_hash(parent + _digest(path))}")
    revision, earlier = learnt.saver.revision if learnt.saver.saved else None, series.paths()
    stored = read_part(earlier[-1], "origin") if earlier and revision else {}
    origin = {"revision": revision, "reading": options, "version": version}
    if stored and origin.items() <= ({"reading": {}, "version": None} | stored).items():
        review = load_project(earlier[-1], autosave=True)
    else:
        start = learnt.applied_to(path, progress, version=version, **options)
        start = start.evolve(origin=start.origin | origin)
        if earlier:
            records = read_part(earlier[-1], LABELS)["records"]
            start = start.evolve(labels=Records.from_frame(records, start.table))
        review = _autosaved(Project(start), series.next_path(), progress)
    if learnt.saver.automatic and learnt.saver.path is not None:
        review.parent = learnt.table.name, learnt.saver.path
    model = "what was learnt on" if version is None else f"version {version!r} of"
    review.notes.append(f"These rows are scored with {model} {learnt.table.name}.")
    return review


def _autosaved(project: Project, path: Path, progress: Progress) -> Project:
    progress(1.0, "Saving the project")
    project.saver.save(path, automatic=True)
    return project


def _carry_over(
    old: Path,
    source: str | Path,
    options: Serialised,
    progress: Progress,
    before_fit: BeforeFit,
    *,
    foreign: bool = False,
    why: str = "",
) -> tuple[Project, bool]:
    """Return the old work on the table as it is now, and whether its file can be replaced.

    If the work is `foreign`, which is someone else's, it carries over only to the same rows.
    """
    parts = read_project(old)[0]
    with damage_reported(old):
        before, worked = from_parts(parts), any(work_in(parts).values())
    reading, fitting = _split(options)
    progress(0.0, "Reading the table")
    table, notes = read_again(source, before.table, **reading)
    if foreign and not np.isin(table.keys_of(before.table, before.table.keys), table.keys).any():
        kept = {x: y for x, y in table.options.items() if x in vars(FileOptions())}
        private = [x for x, role in table.options.get("roles", {}).items() if role == "ignored"]
        return new_project(
            source, kept | {"ignore": private} | options, progress, before_fit
        ), False
    before_fit(table, fitting)
    if not set(table.roles) & set(before.table.scored_columns):  # another table altogether
        project = new_project(table, fitting, progress)
        project.notes += notes
        return project, False
    if fitting:
        fit = fit_ensemble(table, **fitting, progress=progress)
    else:
        fit = before.fit.with_table(table, progress)
    project = Project(before.refitted(fit))
    if worked:
        carried, had = len(project.now.present), len(before.present)
        lost = f"; {had - carried:,} did not, as their rows have changed or gone" * (had > carried)
        why = why or f"{table.name} or its options have changed."
        project.notes.append(
            f"{why} {counted(carried, 'label')} carried over"
            f"{lost}. The earlier work is untouched in {old.name}."
        )
    project.notes += notes
    return project, not worked and is_writable(old)


def _split(options: Mapping[str, Any]) -> tuple[Serialised, Serialised]:
    """Return the options that were given for reading, and those for fitting."""
    given = {name: value for name, value in options.items() if value is not None}
    fitting = {name: given.pop(name) for name in FIT_OPTIONS if name in given}
    return given, fitting


def _names_a_project(source: str | Path, options: Mapping[str, Any]) -> bool:
    if (found := is_project(source)) and options:
        names = ", ".join(options)
        raise WorkbenchError(f"A project keeps how it was read and fitted, so leave out: {names}.")
    return found


def _digest(source: str | Path) -> str:
    if is_demo(source):
        return hashlib.sha256(row_keys(read_cells(source)).tobytes()).hexdigest()
    path, digest = Path(source).expanduser(), hashlib.sha256()
    if path.is_fifo():
        raise WorkbenchError(f"{source} is a pipe, so work on it could not resume: save it first.")
    try:
        for each in sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]:
            with each.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    except OSError as error:
        raise WorkbenchError(f"Cannot read {source}: {error.strerror}.") from error
    return digest.hexdigest()
