"""Drives a real JupyterLab on loopback, which asks nothing of any other host."""

import os
import secrets
import socket
import subprocess
import sys
from contextlib import contextmanager

import nbformat

from tests.browser import until


def one_cell(folder, code):
    """The path of a new notebook."""
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)], metadata=kernel)
    nbformat.write(notebook, path := folder / "one-cell.ipynb")
    return path


@contextmanager
def serving(notebook, log=None):
    """The address of a notebook, in a JupyterLab that runs in the notebook's folder."""
    token, runtime = secrets.token_hex(), notebook.parent / "jupyter"
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    options = {
        "ip": "127.0.0.1",
        "port": port,
        "IdentityProvider.token": token,
        "ServerApp.allow_root": True,
        "ServerApp.open_browser": False,
        "LabApp.expose_app_in_browser": True,
        # These three would ask other hosts.
        "LabApp.news_url": None,
        "LabApp.check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
        "LabApp.extension_manager": "readonly",
    }
    folders = {f"JUPYTER_{name}_DIR": str(runtime) for name in ("CONFIG", "DATA", "RUNTIME")}
    server = subprocess.Popen(
        [sys.executable, "-m", "jupyterlab", *(f"--{key}={to}" for key, to in options.items())],
        cwd=notebook.parent,
        env=os.environ | folders | {"IPYTHONDIR": str(runtime)},
        stderr=log,
    )
    try:
        until(lambda: any(runtime.glob("jpserver-*-open.html")))
        yield f"http://127.0.0.1:{port}/lab/tree/{notebook.name}?token={token}"
    finally:
        server.terminate()
        server.wait()


def open_notebook(browser, url):
    screen = browser.open(url, size=(1900, 1300))
    screen.page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus === 'idle'"
    )
    return screen


def run(screen, beginning):
    """Run the cell that begins so, and return its output's text."""
    return screen.page.evaluate(
        """async beginning => {
            const panel = jupyterapp.shell.currentWidget, cells = panel.content.widgets;
            const at = cells.findIndex(cell => cell.model.type === 'code'
                && cell.model.sharedModel.source.startsWith(beginning));
            panel.content.activeCellIndex = at;
            await jupyterapp.commands.execute('notebook:run-cell');
            const outputs = cells[at].model.outputs.toJSON();
            const error = outputs.find(each => each.output_type === 'error'
                || each.name === 'stderr' && /Error|WARNING/.test(each.text));
            if (error) throw Error(JSON.stringify(error));
            return outputs.map(each => each.text ?? each.data['text/plain'] ?? '').join('');
        }""",
        beginning,
    )
