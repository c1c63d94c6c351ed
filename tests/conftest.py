import os
import shutil
from pathlib import Path

import pytest

from tests.browser import FLAGS, Browser

SHARED = Path(__file__).parents[2] / "shared"


def pytest_collection_modifyitems(items):
    for item in items:
        if "chromium" in item.fixturenames:
            item.add_marker("browser")


@pytest.fixture(scope="session", autouse=True)
def data_home(tmp_path_factory):
    """Keep what tests save out of the user's own data folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WORKBENCH_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of public tables that are not part of the project."""
    if not SHARED.is_dir():
        pytest.skip("the public tables are not beside the checkout, in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def demo_fit():
    from workbench.ensembles import fit_ensemble
    from workbench.tables import read_table

    return fit_ensemble(read_table("transactions"))


@pytest.fixture
def bench(demo_fit):
    """A fresh, unlabelled workbench on the default demo, without the cost of a fit."""
    from workbench.state.project import Project
    from workbench.state.workbench import Workbench

    return Workbench(Project(demo_fit), author="tester")


@pytest.fixture(scope="session")
def chromium():
    path = (
        os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    )
    if path is None:
        reason = "browser tests need Chromium on PATH, or named in CHROMIUM"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=path, args=FLAGS)
        yield launched
        launched.close()


@pytest.fixture
def browser(chromium):
    """Opens apps in Chromium. The test fails if a page throws or asks anything of another host."""
    with Browser(chromium) as opened:
        yield opened
