"""The projects that this process has open: one for each file, whichever tab asks."""

import threading
from collections.abc import Collection
from functools import partial
from pathlib import Path

from workbench.progress import Progress
from workbench.state.jobs import Job
from workbench.state.project import Project
from workbench.state.workbench import Workbench
from workbench.tables import DEMOS
from workbench.views.app import Source

_lock = threading.Lock()
_jobs: dict[str | Path, Job] = {}
_pinned: set[str | Path] = set()


def opening(source: Source, *, pinned: bool = False) -> Job:
    """The job whose result is the Project. It starts at the first call, or after a failure.

    A pinned project stays open when no tab shows it.
    """
    key = source[0] if source[0] in DEMOS else Path(source[0]).expanduser().resolve()
    with _lock:
        if pinned:
            _pinned.add(key)
        if key not in _jobs or _jobs[key].error is not None:
            _jobs[key] = Job("Opening", partial(_open, source)).start()
        return _jobs[key]


def follow(job: Job, progress: Progress) -> Project:
    """Wait for a job that others may be waiting for too: cancelling only ends the wait."""
    changed = threading.Event()
    watcher = job.param.watch(lambda _: changed.set(), "version")
    try:
        while not job.done:
            progress(job.share, job.step)
            changed.wait()
            changed.clear()
    finally:
        job.param.unwatch(watcher)
    return job.wait()


def close_all_but(shown: Collection[Project]) -> None:
    """Free the uploads and demos that no tab shows, unless that would lose work."""
    with _lock:
        for key, job in list(_jobs.items()):
            project = job.result
            if project and key not in _pinned and project not in shown and project.writer.saved:
                del _jobs[key]


def _open(source: Source, progress: Progress) -> Project:
    project = Workbench(source[0], progress=progress, **source[1]).project
    project.ranker.current()  # here, where it keeps no tab waiting
    return project
