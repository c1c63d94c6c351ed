"""The projects that this process has open: one for each file, for as long as anyone holds it."""

import threading
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from workbench.errors import WorkbenchError
from workbench.progress import Progress
from workbench.serialised import Serialised
from workbench.state.jobs import Job
from workbench.state.opening import earlier_upload, open_project
from workbench.state.preview import preview_of
from workbench.state.project import Project
from workbench.tables import DEMOS, Table

OpenRequest: TypeAlias = tuple[str | Path, dict[str, Any]]
"""What `open_project` takes: a demo's name or a file, and keywords."""


@dataclass
class _Entry:
    job: Job
    holders: set[Hashable] = field(default_factory=set)

    @property
    def file(self) -> Path | None:
        return self.job.result and self.job.result.saver.path


_lock = threading.Lock()
_open: dict[Hashable, _Entry] = {}
_files: dict[Hashable, Path | None] = {}  # of closed projects, which may be reopened by that name
_closing: Job | None = None


def opening(source: OpenRequest, holder: Hashable) -> Job:
    """Return the job that opens a project. It starts at the first call, or after a failure."""

    def before_fit(table: Table, fitting: Serialised) -> None:
        job.preview = preview_of(table, fitting)

    def work(progress: Progress) -> Project:
        project = open_project(source[0], progress, before_fit, **source[1])
        _ = project.now.ranking  # computed here, where it keeps no tab waiting
        return project

    key, options = _key(source), dict(source[1])
    upload, resumed = options.pop("uploaded", False) and "learnt" not in options, None
    if upload:
        with suppress(WorkbenchError):  # the job will report it
            uploader = options.pop("uploader", None)
            earlier, is_same = earlier_upload(Path(source[0]), uploader, options)
            resumed = earlier if is_same else None
    with _lock:
        if upload and key in _open and _open[key].file is not None:
            opened = _open.pop(key)  # it may have been filtered since, so it must be found anew
            _open[opened.file] = opened
        file = resumed or (not upload and _files.get(key)) or key
        for name, entry in _open.items():
            if entry.file == file and not (resumed and entry.job.result.table.choices.where):
                key = name
        if key not in _open or _open[key].job.error is not None:
            job = Job("Opening", work, after=_closing)
            _open[key] = _Entry(job.start())
        _open[key].holders.add(holder)
        return _open[key].job


def wait_for(job: Job, progress: Progress) -> Project:
    """Return the project of an `opening`. Others may wait too, so cancelling only ends the wait."""
    changed = threading.Event()
    watcher = job.param.watch(lambda _: changed.set(), "version")
    try:
        while not job.done:
            progress(job.share, job.step)
            changed.wait()
            changed.clear()
    finally:
        job.param.unwatch(watcher)
    progress(1.0, "")
    project: Project = job.wait()
    return project


def release(holder: Hashable, *, keep: Project | None = None) -> None:
    """Let go of all projects but `keep`. One that nobody holds frees its memory and its file."""
    with _lock:
        for key, entry in list(_open.items()):
            if keep is None or entry.job.result is not keep:
                entry.holders.discard(holder)
            if not entry.holders:
                _close(key)


def close_all() -> None:
    """Store what has been learnt, and let other processes open the files."""
    with _lock:
        for key in list(_open):
            _close(key)
    if _closing is not None:
        _closing.wait()


def _close(key: Hashable) -> None:
    """Close in the background, as storing a big model is slow. The next opening waits for it."""
    global _closing
    entry = _open.pop(key)
    _files[key] = entry.file
    entry.job.cancel()

    def close(_progress: Progress) -> None:
        if entry.job.result is not None:
            entry.job.result.saver.close()

    ended = Job("Closing", close, after=entry.job).start()
    _closing = Job("Closing", lambda _: ended.wait(), after=_closing).start()


def _key(source: OpenRequest) -> Hashable:
    name, options = source
    if name in DEMOS:
        return name
    path = Path(name).expanduser().resolve()
    if (learnt := options.get("learnt")) is not None:
        options = options | {"learnt": learnt.saver.path or id(learnt)}
    return (path, repr(sorted(options.items()))) if options.get("uploaded") else path
