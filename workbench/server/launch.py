"""`workbench serve`: a server that only this machine can reach."""

import asyncio
import errno
import sys
import threading
import time
import webbrowser
from collections.abc import Callable
from pathlib import Path
from typing import Any

from panel.io.application import build_applications
from panel.io.server import Server, get_server

from workbench.errors import WorkbenchError
from workbench.server.tabs import TITLE, app
from workbench.state import open_projects
from workbench.state.jobs import Job
from workbench.views.access import Gate

ADDRESS = "127.0.0.1"
USUAL_PORT = 5006


def serve(
    source: str | Path = "transactions",
    port: int | None = None,
    open_browser: bool = True,
    *,
    page: str = "Explore",
    **options: Any,
) -> None:
    """Serve a table, a project or a demo until interrupted. `options` are those of Workbench.

    Without a `port` it takes 5006, or any free port if that is busy.
    """
    job = open_projects.opening((source, options), pinned=True)
    # A file that cannot be read is told in the terminal, before any browser opens.
    while not job.done and job.share == 0:
        time.sleep(0.02)
    if job.error is None:
        asyncio.set_event_loop(loop := asyncio.new_event_loop())
        server = _listen(lambda: app(source, page=page, **options), port)
        server.start()
        _announce(f"http://{ADDRESS}:{server.port}/", open_browser)
        Job("Telling", lambda _: _tell_outcome(job, loop), after=job).start()
        loop.run_forever()  # Panel stops it on Ctrl+C
        server.unlisten()
        open_projects.close_all_but([], pinned_too=True).wait()
    if job.error is not None:
        raise job.error


def _listen(factory: Callable[[], Any], port: int | None) -> Server:
    if port is not None and not 0 <= port < 2**16:
        raise WorkbenchError(f"A port is a number from 0 to 65535, not {port}.")
    application = build_applications(factory, title=TITLE)["/"]
    Gate.install(application)
    try:
        return get_server({"/": application}, USUAL_PORT if port is None else port, ADDRESS)
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return _listen(factory, 0)
        raise WorkbenchError(
            f"Cannot serve on port {port}: {error.strerror}. Choose another with --port."
        ) from None


def _announce(url: str, open_browser: bool) -> None:
    print(f"The workbench is at {url}  (Ctrl+C stops it)", flush=True)
    if open_browser:  # some browsers do not return until they are closed
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()


def _tell_outcome(opening: Job, loop: asyncio.AbstractEventLoop) -> None:
    if opening.error is not None:
        loop.call_soon_threadsafe(loop.stop)
    else:
        project = opening.result
        print(*project.notes, f"Work is saved to {project.saver.path}", sep="\n", file=sys.stderr)
