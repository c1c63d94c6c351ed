import asyncio
import threading
from pathlib import Path

import pytest

APP = Path(__file__).parents[2] / "apps" / "explore.py"


@pytest.fixture
def panel_serve(tmp_path, monkeypatch):
    """Serves a script on loopback as `panel serve` does, but in this process. Gives its port."""
    from panel.io.application import build_single_handler_application
    from panel.io.server import get_server
    from tornado.ioloop import IOLoop

    from workbench.state import open_projects

    monkeypatch.setenv("WORKBENCH_HOME", str(tmp_path / "home"))
    servers = []

    def start(*arguments, script=APP, **options):
        ready = threading.Event()
        application = build_single_handler_application(script, list(map(str, arguments)))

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
