"""`workbench serve`: a server for this machine, or for a team behind a proxy."""

import asyncio
import errno
import gc
import sys
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bokeh.settings import settings
from panel.io.application import build_applications
from panel.io.server import Server, get_server

from workbench.errors import AmbiguityError, WorkbenchError
from workbench.server.login import SIGN_OUT_PATH, FileLogin, PasswordLogin
from workbench.server.oauth import OAuthLogin
from workbench.server.tabs import TITLE, app, prepare
from workbench.state import open_projects
from workbench.state.jobs import Job
from workbench.views.access import Gate

ADDRESS = "127.0.0.1"
USUAL_PORT = 5006
_POLL_SECONDS = 0.02
_QUICKLY_READ_BYTES = 20e6


def serve(
    source: str | Path = "transactions",
    port: int | None = None,
    open_browser: bool = True,
    *,
    page: str = "Explore",
    users: str | Path | None = None,
    oauth: str | Path | None = None,
    public_url: str | None = None,
    **options: Any,
) -> None:
    """Serve a table, a project or a demo until interrupted. `options` are those of Workbench.

    Without a `port` it takes 5006, or any free port if that is busy. The file `users` or `oauth`
    sets up a login, and `public_url` is the address of a proxy in front of it.
    """
    login = _login(users, oauth, public_url)
    if port is None and (public_url is not None or oauth is not None):
        port = USUAL_PORT  # a proxy or a provider would go on sending people to this one
    settings.perform_document_validation = False  # a developer's check, and slow for every tab
    asyncio.set_event_loop(loop := asyncio.new_event_loop())
    server = _listen(lambda: app(source, page=page, **options), port, login)
    gc.freeze()  # Panel collects garbage after each closed tab: spare it the imported modules
    opening = prepare((source, options))
    server.start()
    url = f"http://{ADDRESS}:{server.port}/"
    if login is not None and login.public_url is not None:
        url = f"{login.public_url}/"
    telling = loop.create_task(_tell(opening, url, open_browser, at_once=_is_large(source)))
    loop.run_forever()  # Panel stops it on Ctrl+C
    telling.cancel()
    server.unlisten()
    open_projects.close_all()
    if _has_failed(opening):
        opening.wait()  # raises its error


def _login(
    users: str | Path | None, oauth: str | Path | None, public_url: str | None
) -> FileLogin | None:
    if users is not None and oauth is not None:
        raise WorkbenchError("Choose one login: --users or --oauth.")
    if users is not None:
        return PasswordLogin(users, public_url)
    if oauth is not None:
        return OAuthLogin(oauth, public_url)
    if public_url is not None:
        raise WorkbenchError("--public-url needs a login: add --users FILE or --oauth FILE.")
    return None


def _listen(factory: Callable[[], Any], port: int | None, login: FileLogin | None) -> Server:
    if port is not None and not 0 <= port < 2**16:
        raise WorkbenchError(f"A port is a number from 0 to 65535, not {port}.")
    application = build_applications(factory, title=TITLE)["/"]
    application.add(Gate(login, SIGN_OUT_PATH))
    options = {} if login is None else login.server_options()
    try:
        return get_server(
            {"/": application}, USUAL_PORT if port is None else port, ADDRESS, **options
        )
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return _listen(factory, 0, login)
        raise WorkbenchError(
            f"Cannot serve on port {port}: {error.strerror}. Choose another with --port."
        ) from None


def _is_large(source: str | Path) -> bool:
    path = Path(source).expanduser()
    return path.is_file() and path.stat().st_size > _QUICKLY_READ_BYTES


def _has_failed(opening: Job) -> bool:
    """Return whether opening failed. A question on how to read the table is left to the app."""
    return opening.error is not None and not isinstance(opening.error, AmbiguityError)


async def _tell(opening: Job, url: str, open_browser: bool, *, at_once: bool) -> None:
    """The address waits until a small table is read, so that no browser opens for a bad file."""
    while not (at_once or opening.done or opening.share > 0):
        await asyncio.sleep(_POLL_SECONDS)
    if not _has_failed(opening):
        print(f"The workbench is at {url}  (Ctrl+C stops it)", flush=True)
        if open_browser:  # some browsers do not return until they are closed
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
    while not opening.done:
        await asyncio.sleep(_POLL_SECONDS)
    if isinstance(opening.error, AmbiguityError):
        print(f"{opening.error.question} Answer that in the app.", file=sys.stderr)
    elif (project := opening.result) is None:
        asyncio.get_running_loop().stop()
    else:
        print(*project.notes, f"Work is saved to {project.saver.path}", sep="\n", file=sys.stderr)
