"""The documented team set-up: `panel serve` in its own process, with a login."""

import json
import re
import secrets
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPConnection

import pytest

import workbench as wb
from tests.browser import until
from tests.server.conftest import APP
from workbench.server import serve

LOGIN_FORMS_LOGO_AND_FONT = re.compile(r"/images/logo|family=Roboto")


def answer(port, headers=()):
    with suppress(ConnectionError):
        connection = HTTPConnection("127.0.0.1", port, timeout=120)
        connection.request("GET", "/explore", headers=dict(headers))
        return connection.getresponse().status
    return False


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "glass.csv"
    path.write_bytes((APP.parents[1] / "data" / "glass.csv").read_bytes())
    return path


@pytest.fixture
def team(table, tmp_path):
    passwords = {name: secrets.token_hex() for name in ("ana", "ben")}
    (tmp_path / "users.json").write_text(json.dumps(passwords))
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    command = [sys.executable, "-m", "panel", "serve", APP, "--address", "127.0.0.1"]
    login = ["--basic-auth", tmp_path / "users.json", "--cookie-secret", secrets.token_hex()]
    server = subprocess.Popen([*command, "--port", str(port), *login, "--args", table])
    try:
        until(lambda: answer(port))
        yield port, passwords
    finally:
        server.terminate()
        server.wait()


@pytest.mark.filterwarnings("ignore:The last change had only just been saved")
def test_two_people_sign_in_share_labels_and_keep_their_own_selections(team, table, browser):
    port, passwords = team
    assert answer(port) == 302

    def sign_in(name, password):
        screen = browser.open("about:blank")
        screen.page.route(LOGIN_FORMS_LOGO_AND_FONT, lambda route: route.abort())
        # As through a proxy, which is refused without a login.
        screen.page.set_extra_http_headers({"X-Forwarded-For": "192.0.2.7"})
        screen.page.goto(f"http://127.0.0.1:{port}/explore")
        screen.page.fill("[name=username]", name)
        screen.page.fill("[name=password]", password)
        screen.page.keyboard.press("Enter")
        return screen

    sign_in("ana", passwords["ben"]).page.get_by_text("Invalid username or password").wait_for()
    ana, ben = (sign_in(*each) for each in passwords.items())
    for screen in (ana, ben):
        screen.wait_for("glyph-matrix")

    ana.tap("glyph-matrix", 0, 0)
    ana.until(lambda: ana.text(".selection") == "20 of 214 rows")
    ana.click("All anomalies")
    ben.until(lambda: ben.text(".label-counts") == "20 anomalies, 0 normal")
    assert ben.text(".selection") == "214 rows"
    ben.page.locator(".row-table td.anomaly", has_text="ana").first.wait_for()
    assert ben.page.locator(".header [data-action=undo]").is_disabled()
    ben.tap("glyph-matrix", 6, -6)
    ben.click("All normal")
    ana.until(lambda: ana.text(".label-counts").endswith(" 20 normal"))

    labels = wb.load(f"{table}.workbench").labels.frame
    assert set(zip(labels["author"], labels["label"], strict=True)) == {
        ("ana", "anomaly"),
        ("ben", "normal"),
    }


def test_workbench_serve_prints_its_address_and_its_tabs_notice_when_it_stops(table, browser):
    command = [sys.executable, "-m", "workbench", "serve", table, "--no-browser", "--port", "0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as run:
        try:
            address = next(word for word in run.stdout.readline().split() if "://" in word)
            assert address.startswith("http://127.0.0.1:")
            screen = browser.open(address, "scatter")
            assert screen.page.title() == "Anomaly workbench"
            screen.click("Compare")  # in a fresh process, whose later pages are not yet imported
            screen.page.locator(".trials").wait_for()
            assert any("Work is saved to" in line for line in run.stderr)
        finally:
            run.send_signal(signal.SIGINT)
        assert run.wait(60) == 0
    assert "cannot be reached" in screen.text("[role=alert]")


def test_serve_refuses_a_busy_port_or_an_unreadable_file_in_one_line(table, tmp_path, capsys):
    # On a thread, where it leaves this one's event loop and signals alone.
    with socket.create_server(("127.0.0.1", 0)) as busy, ThreadPoolExecutor(1) as thread:
        port = busy.getsockname()[1]
        with pytest.raises(wb.WorkbenchError, match=f"Cannot serve on port {port}"):
            thread.submit(serve, table, port, False).result()
        with pytest.raises(wb.WorkbenchError, match=r"missing\.csv"):
            thread.submit(serve, tmp_path / "missing.csv", 0, False).result()
    assert capsys.readouterr().out == ""
