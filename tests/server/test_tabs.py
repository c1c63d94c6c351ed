"""Reloading, copying and closing tabs."""

import gc
import weakref

import pytest

from tests.browser import until
from workbench.server import tabs
from workbench.state import open_projects
from workbench.views.app import App


def apps():
    return [place.app for place in tabs._places.values() if place.app is not None]


@pytest.fixture(autouse=True)
def no_tabs(monkeypatch):
    monkeypatch.setattr(tabs, "_places", {})


def test_a_reload_loses_nothing_a_copy_shares_no_selection_and_closing_frees_all(
    panel_serve, browser, tmp_path
):
    server = panel_serve(
        "breast-cancer",
        check_unused_sessions_milliseconds=200,
        unused_session_lifetime_milliseconds=3_600_000,
    )
    screen = browser.open(f"http://127.0.0.1:{server.port}/?name=Ana", "scatter")
    (app,) = apps()
    app.tab.soon(lambda: app.tab.param.update(source=("glass", {})))
    screen.until(lambda: "214 rows" in screen.text(".selection"))
    bench = app.bench
    bench.selection.select([3, 4, 5])
    bench.labels.mark([3], "anomaly")
    assert bench.labels.frame["author"].tolist() == ["Ana"]
    screen.click("Describe")
    screen.until(lambda: app.tab.page == "Describe" and "tab=" in screen.page.url)

    screen.page.reload()
    screen.until(lambda: screen.text(".selection") == "3 of 214 rows")
    assert screen.text(".header [aria-pressed=true]") == "Describe"
    assert apps()[0].bench is bench

    screen.until(lambda: screen.page.url.endswith(next(reversed(tabs._places))))
    screen.click("Explore")
    screen.until(lambda: apps()[0].tab.page == "Explore")
    copy = browser.open(screen.page.url)
    copy.until(lambda: copy.text(".selection") == "214 rows")
    assert apps()[1].bench.project is bench.project
    screen.click("Undo")
    copy.until(lambda: copy.text(".label-counts").startswith("0 anomalies"))

    held = [weakref.ref(each) for each in (app, bench, bench.project, *apps())]
    app = bench = None
    screen.page.close()
    copy.page.close()
    for session in server.get_sessions():
        session.request_expiration()
    del session

    def freed():
        gc.collect()
        return [each() for each in held if each() is not None] == []

    until(freed, 20)
    assert list(open_projects._jobs) == ["breast-cancer"]


def test_text_from_a_browser_never_names_a_file(bench, tmp_path):
    path = tmp_path / "private.csv"
    path.write_text("a,b\n1,2\n")
    app = App(bench)
    app.tab.source = (str(path), {})
    app._splash._handle_msg({"action": "demo", "value": str(path), "fields": {}})
    assert "no demo called" in app.tab.message
    assert app.bench is bench
    assert path not in open_projects._jobs
