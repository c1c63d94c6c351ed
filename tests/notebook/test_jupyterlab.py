"""The tour in real JupyterLab, with every other host refused."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.browser import until

TOUR = Path(__file__).parents[2] / "apps" / "tour.ipynb"
CODE = [
    "".join(cell["source"])
    for cell in json.loads(TOUR.read_text(encoding="utf-8"))["cells"]
    if cell["cell_type"] == "code"
]


@pytest.fixture
def lab(tmp_path):
    shutil.copy(TOUR, tmp_path)
    token, runtime = secrets.token_hex(), tmp_path / "jupyter"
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
        cwd=tmp_path,
        env=os.environ | folders | {"IPYTHONDIR": str(runtime)},
    )
    try:
        until(lambda: any(runtime.glob("jpserver-*-open.html")))
        yield f"http://127.0.0.1:{port}/lab/tree/tour.ipynb?token={token}"
    finally:
        server.terminate()
        server.wait()


def run(screen, beginning):
    """Run the cell that begins so, and return its output's text."""
    (code,) = [each for each in CODE if each.startswith(beginning)]
    return screen.page.evaluate(
        """async code => {
            const panel = jupyterapp.shell.currentWidget, cells = panel.content.widgets;
            const at = cells.findIndex(cell => cell.model.sharedModel.source === code);
            panel.content.activeCellIndex = at;
            await jupyterapp.commands.execute('notebook:run-cell');
            const outputs = cells[at].model.outputs.toJSON();
            const error = outputs.find(each => each.output_type === 'error'
                || each.name === 'stderr' && /Error|WARNING/.test(each.text));
            if (error) throw Error(JSON.stringify(error));
            return outputs.map(each => each.text ?? each.data['text/plain'] ?? '').join('');
        }""",
        code,
    )


def evaluate(screen, expression):
    return screen.page.evaluate(
        """async value => {
            const { kernel } = jupyterapp.shell.currentWidget.sessionContext.session;
            const reply = await kernel.requestExecute({code: '', user_expressions: {value}}).done;
            return Number(reply.content.user_expressions.value.data['text/plain']);
        }""",
        expression,
    )


def brush(screen, share):
    """Over the middle of the newest map."""
    screen.wait_for("scatter")
    screen.page.evaluate_handle("viewOf('scatter').el").as_element().hover()  # once it is still
    corners = screen.source("scatter-corners")
    screen.drag("scatter", *(share * np.array([corners["x"], corners["y"]]).T))


def test_the_tour_is_stored_without_outputs():
    cells = json.loads(TOUR.read_text(encoding="utf-8"))["cells"]
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)


def test_the_tour_runs_and_brushing_goes_both_ways(lab, browser):
    screen = browser.open(lab, size=(1900, 1300))
    page = screen.page
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus === 'idle'"
    )
    run(screen, "import workbench")
    screen.wait_for("scatter")

    def selection():
        return page.locator(".selection").inner_text()

    brush(screen, 0.4)
    screen.until(lambda: " of 5,000 rows" in selection())
    assert "T000" in run(screen, "bench.table")

    run(screen, "bench.selection.select")
    screen.until(lambda: selection() == "50 of 5,000 rows")
    screen.until(lambda: screen.source("scatter-brush")["x"] == [])

    assert "share" in run(screen, "bench.selection.clear")
    run(screen, "answers")
    screen.until(lambda: len(screen.source("scatter-labels")["x"]) == 40)
    assert "amount" in run(screen, "bench.rules")

    # A page built after the first display, and a key that JupyterLab must not take as its own.
    screen.click("Describe")
    screen.wait_for("describe-scatter")
    cells = page.evaluate("jupyterapp.shell.currentWidget.content.widgets.length")
    page.keyboard.press("a")
    assert page.evaluate("jupyterapp.shell.currentWidget.content.widgets.length") == cells

    run(screen, "import panel")
    page.wait_for_function("modelOf('scatter')?.document === Bokeh.documents.at(-1)")
    brush(screen, 0.2)
    page.locator(".row-table").last.get_by_text("selected rows").wait_for()

    followers = "len(bench.selection.param.watchers['version']['value'])"
    before = evaluate(screen, followers)
    run(screen, "import panel")  # the panes that this replaces must stop repainting
    assert evaluate(screen, followers) == before
