"""Reloading, copying and closing tabs, and the projects behind them."""

import gc
import logging
import shutil
import threading
import weakref
from pathlib import Path

import pandas as pd
import pytest

from tests.browser import until
from workbench.ensembles import fit_ensemble
from workbench.server import tabs
from workbench.state import open_projects

GLASS = Path(__file__).parents[2] / "data" / "glass.csv"


def apps():
    return [place.app for place in tabs._places.values() if place.app is not None]


@pytest.fixture(autouse=True)
def no_tabs(monkeypatch):
    monkeypatch.setattr(tabs, "_places", {})
    logging.disable(logging.DEBUG)  # pytest keeps log records, and Panel's hold on to the page
    yield
    logging.disable(logging.NOTSET)
    open_projects.close_all()


def test_a_reload_loses_nothing_a_copy_has_its_own_selection_and_closing_frees_all(
    panel_serve, browser
):
    server = panel_serve(
        "breast-cancer",
        check_unused_sessions_milliseconds=200,
        unused_session_lifetime_milliseconds=3_600_000,
    )
    screen = browser.open(f"http://127.0.0.1:{server.port}/?name=Ana", "scatter")
    screen.click("Data")
    screen.page.get_by_label("Drop a table here").set_input_files(GLASS)
    screen.until(lambda: screen.text(".selection") == "214 rows")
    (app,) = apps()
    bench = app.bench
    bench.selection.select([3, 4, 5])
    bench.labels.mark([3], "anomaly")
    assert bench.labels.frame["author"].tolist() == ["Ana"]

    screen.page.reload()
    screen.until(lambda: screen.text(".selection") == "3 of 214 rows")
    assert screen.text(".header .bk-active") == "Data"
    assert apps()[0].bench is bench

    screen.until(lambda: screen.page.url.endswith(next(reversed(tabs._places))))
    copy = browser.open(screen.page.url)
    copy.until(lambda: copy.text(".selection") == "214 rows")
    assert apps()[1].bench.project is bench.project
    screen.click("Undo")
    copy.until(lambda: copy.text(".label-counts").startswith("0 anomalies"))

    held = [weakref.ref(each) for each in (app, bench, bench.project, *apps())]
    app = bench = None
    screen.page.close()
    copy.page.close()
    [session.request_expiration() for session in server.get_sessions()]

    def all_freed():
        gc.collect()
        assert [each() for each in held if each() is not None] == []

    until(lambda: all_freed() is None, 30)
    assert list(open_projects._open) == ["breast-cancer"]


def test_a_long_fit_is_shared_and_keeps_no_other_tab_waiting(bench, browser, monkeypatch):
    may_end, fits = threading.Event(), []

    def slow_fit(source, progress, _before_fit):
        fits.append(source)
        progress(0.5, "Fitting slowly")
        may_end.wait()
        return bench.project

    monkeypatch.setattr(open_projects, "open_project", slow_fit)
    url = browser.serve(lambda: tabs.app("glass", page="Data"))
    screens = [browser.open(url) for _ in range(2)]
    for screen in screens:
        screen.page.get_by_text("Fitting slowly").wait_for()
    may_end.set()
    for screen in screens:
        assert screen.text(".selection") == "5,000 rows"
    assert fits == ["glass"]


def test_a_large_table_is_previewed_until_it_is_fitted(browser, monkeypatch, tmp_path):
    may_end = threading.Event()

    def slow_fit(table, progress, **options):
        progress(0.5, "Fitting slowly")
        may_end.wait()
        return fit_ensemble(table, **options)

    monkeypatch.setattr("workbench.state.opening.fit_ensemble", slow_fit)
    monkeypatch.setattr("workbench.state.preview.LARGE_ROWS", 100)
    monkeypatch.setattr("workbench.state.preview.PREVIEW_ROWS", 60)
    path = shutil.copy(GLASS, tmp_path)
    screen = browser.open(browser.serve(lambda: tabs.app(path, where="Mg > 0")), "scatter")
    screen.page.get_by_text("Fitting slowly").wait_for()
    assert "60 rows" in screen.text(".row-table .hint")
    screen.drag("parallel-coordinates", (1, 0.05), (1, 0.6))
    screen.until(lambda: "selected rows" in screen.text(".row-table .hint"))
    screen.click("Anomaly")
    screen.page.get_by_text("This is a preview").wait_for()
    may_end.set()
    assert screen.text(".selection") == f"{(pd.read_csv(GLASS)['Mg'] > 0).sum()} rows"
    assert screen.text(".label-counts") == "0 anomalies, 0 normal"


def test_a_tab_can_go_back_to_a_table_with_its_labels(browser):
    screen = browser.open(browser.serve(lambda: tabs.app("glass")))
    screen.click("Anomaly")
    screen.until(lambda: screen.text(".label-counts").startswith("1 anomaly"))
    screen.click("Data")
    screen.click("breast-cancer")
    screen.page.locator(".earlier").get_by_text("glass").click()
    screen.until(lambda: screen.text(".earlier button") == "breast-cancer")
    assert screen.text(".label-counts").startswith("1 anomaly")


def upload(path, **options):
    source = (path, {"uploaded": True, **options})
    return open_projects.wait_for(open_projects.opening(source, "a tab"), lambda *_: None)


def test_dropping_a_file_again_while_it_is_open_takes_new_options_and_new_rows(tmp_path):
    first, grown = tmp_path / "1" / "again.csv", tmp_path / "2" / "again.csv"
    for path, rows in ((first, 60), (grown, 80)):
        path.parent.mkdir()
        path.write_text("\n".join(GLASS.read_text().splitlines()[: 1 + rows]))
    project = upload(first)
    assert upload(first) is project
    assert upload(first, ignore=["Mg"]).table.roles["Mg"] == "ignored"
    assert len(upload(grown).table.frame) == 80


def test_text_from_a_browser_never_names_a_file(bench):
    app = bench.view()
    app.tab.source = (str(GLASS), {})
    app._splash._handle_msg({"action": "demo", "value": str(GLASS), "fields": {}})
    assert "no demo called" in app.tab.message
    assert app.bench is bench
    assert not open_projects._open
