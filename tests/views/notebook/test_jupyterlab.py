"""The tour in real JupyterLab, with every other host refused."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.jupyterlab import one_cell, open_notebook, run, serving

TOUR = Path(__file__).parents[3] / "apps" / "tour.ipynb"


@pytest.fixture
def lab(tmp_path):
    with serving(Path(shutil.copy(TOUR, tmp_path))) as url:
        yield url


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
    screen.drag("scatter", *(share * np.array([corners["scatter x"], corners["scatter y"]]).T))


def test_the_tour_is_stored_without_outputs():
    cells = json.loads(TOUR.read_text(encoding="utf-8"))["cells"]
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)


def test_a_change_made_before_the_output_is_drawn_still_shows(browser, tmp_path):
    code = "import workbench as wb\ndisplay(b := wb.Workbench('glass'))\nb.selection.select([1, 2])"
    with serving(one_cell(tmp_path, code)) as url:
        screen = open_notebook(browser, url)
        run(screen, "import")
        screen.until(lambda: screen.text(".selection") == "2 of 214 rows")


def test_the_tour_runs_and_brushing_goes_both_ways(lab, browser):
    screen = open_notebook(browser, lab)
    page = screen.page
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

    # Keys that JupyterLab would take as its own commands.
    cells = page.evaluate("jupyterapp.shell.currentWidget.content.widgets.length")
    screen.enter("lof-1", 20)
    page.get_by_label("Unpin lof-1").wait_for()
    page.get_by_text("Is this an anomaly?").click()
    for count in (41, 42):
        page.locator(".answers [aria-disabled=false]").first.wait_for()
        page.keyboard.press("a")
        screen.until(lambda count=count: len(screen.source("scatter-labels")["x"]) == count)
    page.keyboard.type("kband")
    assert screen.field("Kind of this row").input_value() == "band"
    screen.click("Varied")  # a widget that is clicked leaves the keys with the app too
    page.keyboard.press("u")
    screen.until(lambda: len(screen.source("scatter-labels")["x"]) == 41)
    assert page.evaluate("jupyterapp.shell.currentWidget.content.widgets.length") == cells

    screen.click("Describe")  # a page built after the first display
    screen.wait_for("describe-scatter")

    run(screen, "import panel")
    page.wait_for_function("modelOf('scatter')?.document === Bokeh.documents.at(-1)")
    brush(screen, 0.2)
    page.locator(".row-table").last.get_by_text("selected rows").wait_for()

    followers = "len(bench.selection.param.watchers['version']['value'])"
    before = evaluate(screen, followers)
    run(screen, "import panel")  # the panes that this replaces must stop repainting
    assert evaluate(screen, followers) == before

    run(screen, "import holoviews")
    page.wait_for_function("modelOf('timeline')?.document === Bokeh.documents.at(-1)")


def test_plots_show_with_no_extension_and_link_both_ways(browser, tmp_path):
    code = """import holoviews as hv, workbench as wb
bench = wb.Workbench("glass", progress=False)
scatter = bench.plot("scatter")
display(scatter * hv.VLine(0) + bench.plot("parallel-coordinates").opts(width=600))
bench.selection.select([1, 2])"""
    with serving(one_cell(tmp_path, code)) as url:
        screen = open_notebook(browser, url)
        run(screen, "import")
        screen.wait_for("scatter")
        screen.until(lambda: sorted(screen.source("scatter-top")["row"]) == ["1", "2"])

        evaluate(screen, "bench.selection.clear()")
        screen.until(lambda: len(screen.source("scatter-top")["row"]) == 20)
        brush(screen, 0.4)
        screen.until(lambda: np.any(screen.source("parallel-coordinates-selected")["image"]))
        assert 2 < evaluate(screen, "len(bench.selection.rows)") < 214
