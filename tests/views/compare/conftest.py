import pytest

from tests.browser import Browser
from workbench.api import Workbench
from workbench.ensembles import fit_ensemble
from workbench.state.project import Project
from workbench.state.snapshot import Snapshot
from workbench.tables import read_table


@pytest.fixture(scope="session")
def compared_fit():
    return fit_ensemble(read_table("breast-cancer"), preset="paper")


@pytest.fixture(scope="module")
def opened(chromium, compared_fit):
    """One Compare page for a whole module, since opening it costs more than most tests."""
    bench = Workbench(Project(Snapshot(compared_fit)), author="tester")
    with Browser(chromium) as browser:
        screen = browser.show(bench, "Compare", wait_for="inspection")
        screen.page.locator(".rankings .row").first.wait_for()
        yield bench, screen


@pytest.fixture
def lens(opened):
    """The shared page's workbench, with nothing selected or labelled."""
    bench, screen = opened
    bench.selection.clear()
    bench.labels.remove(bench.labels.frame.index)
    screen.until(lambda: not screen.source("inspection-chosen")["x"])
    return bench


@pytest.fixture
def screen(opened, lens):
    return opened[1]
