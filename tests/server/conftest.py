import asyncio
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest

from tests.browser import until

APP = Path(__file__).parents[2] / "apps" / "explore.py"
PASSWORDS = {"ana": secrets.token_hex(), "ben": f"Grüße {secrets.token_hex()}"}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return spare.getsockname()[1]


def program(name):
    """The path of a program that the test needs."""
    if (path := shutil.which(name) or shutil.which(name, path="/usr/sbin")) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"this test needs {name} on PATH")
    return path


@contextmanager
def running(command, port, **options):
    """A server in its own process, once it listens on `port`."""

    def listens():
        if process.poll() is not None:
            raise RuntimeError(f"{command} ended with {process.returncode}")
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
            return True
        return False

    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            until(listens, 120)
            yield process
        finally:
            process.terminate()


@pytest.fixture
def table(tmp_path):
    return Path(shutil.copy(APP.parents[1] / "data" / "glass.csv", tmp_path))


@pytest.fixture
def users(tmp_path):
    path = tmp_path / "users.json"
    path.write_text(json.dumps(PASSWORDS))
    path.chmod(0o600)
    return path


@pytest.fixture
def workbench_serve(table):
    """Runs `workbench serve` on a small table, with more options. Gives its port."""
    with ExitStack() as servers:

        def start(*options):
            port = free_port()
            command = [sys.executable, "-m", "workbench", "serve", table, "--no-browser"]
            servers.enter_context(running([*command, "--port", port, *options], port))
            return port

        yield start


@pytest.fixture
def own_layout(bench, tmp_path, monkeypatch):
    """A user's own script, with no word of the guard in it."""
    monkeypatch.setattr("workbench.shared", bench, raising=False)
    script = tmp_path / "own.py"
    script.write_text("from workbench import shared\nshared.pane('table').servable()")
    return script


@pytest.fixture
def panel_serve(tmp_path, monkeypatch):
    """Serves a script on loopback as `panel serve` does, but in this process. Gives its port."""
    from panel.io.application import build_single_handler_application
    from panel.io.server import get_server
    from tornado.ioloop import IOLoop

    from workbench.state import open_projects
    from workbench.views.access import Gate

    monkeypatch.setenv("WORKBENCH_HOME", str(tmp_path / "home"))
    servers = []

    def start(*arguments, script=APP, login=None, **options):
        """`login` is one of the workbench's own, as `workbench serve` sets it up."""
        ready = threading.Event()
        application = build_single_handler_application(script, list(map(str, arguments)))
        if login is not None:
            application.add(Gate(login, "/logout"))
            options |= login.server_options()

        def run():
            asyncio.set_event_loop(asyncio.new_event_loop())
            server = get_server(
                {"/": application}, address="127.0.0.1", loop=IOLoop.current(), **options
            )
            servers.append(server)
            server.start()
            ready.set()
            server.io_loop.start()

        threading.Thread(target=run, daemon=True).start()
        assert ready.wait(60), "the server did not start"
        return servers[-1]

    yield start
    for server in servers:
        server.io_loop.add_callback(lambda server=server: (server.stop(), server.io_loop.stop()))
    open_projects.close_all()
