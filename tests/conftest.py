import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from tests.browser import FLAGS, Browser
from workbench.ensembles import fit_ensemble
from workbench.state.project import Project
from workbench.state.snapshot import Snapshot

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
    return fit_ensemble(wb.read_table("transactions"))


@pytest.fixture
def bench(demo_fit):
    """A fresh, unlabelled workbench on the default demo, without the cost of a fit."""
    return wb.Workbench(Project(Snapshot(demo_fit)), author="tester")


@pytest.fixture(scope="session")
def clumps_fit():
    """A blob, 40 harmless rows far out to the right, and 40 frauds nearer in on the left."""
    values = np.random.default_rng(0).normal(size=(1200, 4))
    values[:40] = values[:40] * 0.7 + [9, 9, 0, 0]
    values[40:80] = values[40:80] * 0.4 + [-3.5, 0, 3, 0]
    frame = pd.DataFrame(values, columns=list("abcd"))
    frame["fraud"] = (frame.index >= 40) & (frame.index < 80)
    return wb.Workbench(frame, truth="fraud", progress=False).ensemble.fit


@pytest.fixture
def clumps(clumps_fit):
    return wb.Workbench(Project(Snapshot(clumps_fit)))


@pytest.fixture
def answer():
    def answer(bench, rows, truth=None, **options):
        rows = np.asarray(rows)
        hits = (bench.table.truth if truth is None else truth)[rows]
        bench.labels.mark(rows[hits], "anomaly", **options)
        bench.labels.mark(rows[~hits], "normal", **options)

    return answer


@pytest.fixture(scope="session")
def planted_fit():
    """Rows 0-19 are hot, 20-39 use a rare valve with a high flow, 40-59 have no pressure."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "heat": random.normal(60, 5, 1500),
            "flow": random.normal(0.2, 0.02, 1500),
            "pressure": random.normal(1000, 50, 1500),
            "noise": random.normal(size=1500),
            "valve": random.choice(["a", "b", "c"], 1500),
        }
    )
    frame.loc[0:19, "heat"] += 90
    frame.loc[20:39, ["valve", "flow"]] = "bypass", 0.5
    frame.loc[40:59, "pressure"] = np.nan
    return wb.Workbench(frame, components=["knn", "iforest"], progress=False).ensemble.fit


@pytest.fixture
def planted(planted_fit):
    return wb.Workbench(Project(Snapshot(planted_fit)))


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
