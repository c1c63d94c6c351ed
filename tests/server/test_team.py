"""`panel serve` with a login, and `workbench serve`, each in its own process."""

import re
import secrets
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

import workbench as wb
from tests.browser import until
from tests.server.client import ask, page, shown, sign_in
from tests.server.conftest import APP, PASSWORDS, free_port, running
from workbench.server import serve

LOGIN_FORMS_LOGO_AND_FONT = re.compile(r"/images/logo|family=Roboto")
COOKIE_SECRET = secrets.token_hex()


@contextmanager
def panel_command(table, folder, **options):
    """The documented command, started in `folder`. Gives its port."""
    port = free_port()
    command = [sys.executable, "-m", "panel", "serve", APP, "--address", "127.0.0.1"]
    login = ["--basic-auth", "users.json", "--cookie-secret", COOKIE_SECRET]
    with running([*command, "--port", port, *login, "--args", table], port, cwd=folder, **options):
        yield port


@pytest.fixture
def team(table, users):
    with panel_command(table, users.parent) as port:
        yield port, PASSWORDS


def test_the_name_of_a_missing_users_file_is_no_password_then_or_later(table, users, tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    log = tmp_path / "log"
    with log.open("w") as errors, panel_command(table, elsewhere, stderr=errors) as port:
        cookie = sign_in(port, "ana", "users.json")
        assert cookie, "Panel no longer takes the name for a password"
        assert "closed until its login is set up" in shown(port, cookie, "/explore")
        assert page(port, cookie, "/explore") == (403, None)
    assert "--basic-auth names no file" in log.read_text()

    with panel_command(table, users.parent) as port:
        assert "You are not signed in" in shown(port, cookie, "/explore")
        assert page(port, sign_in(port, "ana", PASSWORDS["ana"]), "/explore")[0] == 200


@pytest.mark.filterwarnings("ignore:The last change had only just been saved")
def test_two_people_sign_in_share_labels_and_keep_their_own_selections(team, table, browser):
    port, passwords = team
    assert ask(port, "/explore").status == 302

    def enter(name, password):
        screen = browser.open("about:blank")
        screen.page.route(LOGIN_FORMS_LOGO_AND_FONT, lambda route: route.abort())
        # As through a proxy, which is refused without a login.
        screen.page.set_extra_http_headers({"X-Forwarded-For": "192.0.2.7"})
        screen.page.goto(f"http://127.0.0.1:{port}/explore")
        screen.page.fill("[name=username]", name)
        screen.page.fill("[name=password]", password)
        screen.page.keyboard.press("Enter")
        return screen

    enter("ana", passwords["ben"]).page.get_by_text("Invalid username or password").wait_for()
    ana, ben = (enter(*each) for each in passwords.items())
    for screen in (ana, ben):
        screen.wait_for("glyph-matrix")

    ana.tap("glyph-matrix", 0, 0)
    ana.until(lambda: ana.text(".selection") == "20 of 214 rows")
    ana.click("All anomalies")
    ben.until(lambda: ben.text(".label-counts") == "20 anomalies, 0 normal")
    assert ben.text(".selection") == "214 rows"
    ben.page.locator(".row-table tr:has(td.anomaly) td", has_text="ana").first.wait_for()
    assert ben.page.locator(".header button", has_text="Undo").is_disabled()
    ben.tap("glyph-matrix", 6, -6)
    ben.click("All normal")
    ana.until(lambda: ana.text(".label-counts").endswith(" 20 normal"))

    labels = wb.load(f"{table}.workbench").labels.frame
    assert set(zip(labels["author"], labels["label"], strict=True)) == {
        ("ana", "anomaly"),
        ("ben", "normal"),
    }

    assert ben.text(".account b") == "ben"
    (cookie,) = (each for each in ben.page.context.cookies() if each["name"] == "user")
    ben.page.evaluate("fetch('/logout')")  # as from another of his tabs
    ben.page.get_by_text("You are signed out.").wait_for()
    assert page(port, {"Cookie": f"user={cookie['value']}"}, "/explore") == (403, None)
    ana.click("Undo")
    ana.until(lambda: ana.text(".label-counts").startswith("0 anomalies"))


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
            screen.page.locator(".rankings .row").first.wait_for()
            assert any("Work is saved to" in line for line in run.stderr)
        finally:
            run.send_signal(signal.SIGINT)
        assert run.wait(60) == 0
    assert "cannot be reached" in screen.text("[role=alert]")


def test_workbench_serve_stays_up_to_ask_how_a_table_is_read(workbench_serve, table):
    table.write_text("day,n\n" + "01/02/2024,1\n01/03/2024,5\n" * 9)
    port = workbench_serve()
    assert until(lambda: "Month first: 2 January 2024" in shown(port, {}))


def test_serve_refuses_a_busy_port_or_an_unreadable_file_in_one_line(table, tmp_path, capsys):
    # On a thread, where it leaves this one's event loop and signals alone.
    with socket.create_server(("127.0.0.1", 0)) as busy, ThreadPoolExecutor(1) as thread:
        port = busy.getsockname()[1]
        with pytest.raises(wb.WorkbenchError, match=f"Cannot serve on port {port}"):
            thread.submit(serve, table, port, False).result()
        with pytest.raises(wb.WorkbenchError, match=r"missing\.csv"):
            thread.submit(serve, tmp_path / "missing.csv", 0, False).result()
    assert capsys.readouterr().out == ""
