"""The projects that this process has open: one for each file, whichever tab asks."""

import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from workbench.progress import Progress
from workbench.state.jobs import Job
from workbench.state.project import Project
from workbench.state.workbench import Workbench
from workbench.tables import DEMOS

_lock = threading.Lock()
_jobs: dict[str | Path, Job] = {}


def opening(source: str | Path, options: Mapping[str, Any]) -> Job:
    """The job whose result is the Project. It starts at the first call, or after a failure."""
    key = source if source in DEMOS else Path(source).expanduser().resolve()
    with _lock:
        if key not in _jobs or _jobs[key].error is not None:
            _jobs[key] = Job(
                "Opening", lambda progress: Workbench(source, progress=progress, **options).project
            ).start()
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
