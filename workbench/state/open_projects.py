"""The projects that this process has open: one for each file, whichever tab asks."""

import hashlib
import threading
from collections.abc import Collection, Hashable
from pathlib import Path
from typing import Any, TypeAlias

from workbench.progress import Progress
from workbench.state.jobs import Job
from workbench.state.opening import open_project
from workbench.state.project import Project
from workbench.tables import DEMOS

Source: TypeAlias = tuple[str | Path, dict[str, Any]]
"""What `open_project` takes: a demo's name or a file, and keywords."""

_lock = threading.Lock()
_jobs: dict[Hashable, Job] = {}
_pinned: set[Hashable] = set()
_closing: Job | None = None


def opening(source: Source, *, pinned: bool = False) -> Job:
    """The job whose result is the Project. It starts at the first call, or after a failure.

    A pinned project stays open when no tab shows it.
    """

    def work(progress: Progress) -> Project:
        project = open_project(source[0], progress, **source[1])
        project.ranker.current()  # here, where it keeps no tab waiting
        return project

    key = _key(source)
    with _lock:
        by_file = (
            name for name, job in _jobs.items() if job.result and job.result.saver.path == key
        )
        key = next(by_file, key)
        if pinned:
            _pinned.add(key)
        if key not in _jobs or _jobs[key].error is not None:
            _jobs[key] = Job("Opening", work, after=_closing).start()
        return _jobs[key]


def opened(source: Source, progress: Progress) -> Project:
    """Wait for the project. Others may be waiting too, so cancelling only ends the wait."""
    job, changed = opening(source), threading.Event()
    watcher = job.param.watch(lambda _: changed.set(), "version")
    try:
        while not job.done:
            progress(job.share, job.step)
            changed.wait()
            changed.clear()
    finally:
        job.param.unwatch(watcher)
    return job.wait()


def close_all_but(shown: Collection[Project], *, pinned_too: bool = False) -> Job:
    """Free the memory and the files of the other projects. Their work is saved already."""
    global _closing
    with _lock:
        unused = [
            _jobs.pop(key).result
            for key, job in list(_jobs.items())
            if job.result and job.result not in shown and (pinned_too or key not in _pinned)
        ]

        def close(_progress: Progress) -> None:
            for project in unused:
                project.saver.close()

        _closing = Job("Closing", close, after=_closing).start()
        return _closing


def _key(source: Source) -> Hashable:
    name, options = source
    if name in DEMOS:
        return name
    path = Path(name).expanduser().resolve()
    if not options.get("uploaded"):
        return path
    with path.open("rb") as file:  # each upload has a path of its own, but a repeat is the same
        digest = hashlib.file_digest(file, "sha256").digest()
    learnt = options.get("learnt")
    return path.name, digest, options.get("sheet"), learnt and (learnt.saver.path or id(learnt))
