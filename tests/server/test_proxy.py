"""`workbench serve` behind a real nginx with TLS, set up by the block in the manual."""

import re
import subprocess
from contextlib import ExitStack

import pytest

import workbench as wb
from tests.browser import HELPERS, Screen
from tests.server.client import page
from tests.server.conftest import APP, PASSWORDS, free_port, program, running

MANUAL = APP.parents[1] / "docs" / "server.md"
LONG_NAME = "anastasia.konstantinopoulou@claims.example.org"
FRAME = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {}
http {
    access_log off;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
    uwsgi_temp_path temp; scgi_temp_path temp;
    include site.conf;
}
"""


@pytest.fixture
def nginx(tmp_path):
    """Starts nginx on the port `outer`, in front of the port `inner`."""
    server, openssl = program("nginx"), program("openssl")
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -days 1"
    files = "-keyout workbench.key -out workbench.crt"
    subprocess.run(
        [openssl, *request.split(), *files.split()], cwd=tmp_path, check=True, capture_output=True
    )
    with ExitStack() as stack:

        def start(outer, inner):
            (block,) = re.findall(r"```nginx\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)
            for documented, here in {
                "listen 443": f"listen 127.0.0.1:{outer}",
                "workbench.example.org": "localhost",
                "/etc/ssl": str(tmp_path),
                ":5006;": f":{inner};",
            }.items():
                assert documented in block
                block = block.replace(documented, here)
            (tmp_path / "site.conf").write_text(block)
            (tmp_path / "nginx.conf").write_text(FRAME)
            command = [server, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]
            stack.enter_context(running(command, outer))

        yield start


@pytest.fixture
def profile(chromium):
    """Makes browser profiles, whose tabs share cookies. They may ask nothing of another host."""
    made, faults = [], []

    def make():
        size = {"width": 1366, "height": 768}
        made.append(context := chromium.new_context(ignore_https_errors=True, viewport=size))
        context.set_default_timeout(60_000)
        context.add_init_script(HELPERS)
        context.on("weberror", lambda error: faults.append(error.error))
        context.route(
            re.compile(r"^https?://(?!localhost:)"),
            lambda route: (faults.append(route.request.url), route.abort()),
        )
        return context

    yield make
    for context in made:
        context.close()
    assert faults == []


def visit(context, url):
    (screen := Screen(context.new_page())).page.goto(url)
    return screen


def fill_in(screen, name, password):
    screen.page.get_by_label("Name").fill(name)
    screen.page.get_by_label("Password").fill(password)
    screen.click("Sign in")


@pytest.mark.filterwarnings("ignore:The last change had only just been saved")
def test_a_team_signs_in_works_and_signs_out(nginx, workbench_serve, profile, users, table):
    users.write_text(users.read_text().replace('"ana"', f'"{LONG_NAME}"'))
    url = f"https://localhost:{(outer := free_port())}"
    nginx(outer, inner := workbench_serve("--users", users, "--public-url", url))
    hers = profile()
    ana, ben = visit(hers, url), visit(profile(), f"{url}/?name=someone")
    fill_in(ana, LONG_NAME, PASSWORDS["ben"])
    assert ana.text("[role=alert]") == "The name or the password is wrong."
    fill_in(ana, LONG_NAME, PASSWORDS["ana"])
    fill_in(ben, "ben", PASSWORDS["ben"])
    ana.wait_for("glyph-matrix")
    (cookie,) = hers.cookies()
    assert (cookie["secure"], cookie["httpOnly"], cookie["sameSite"]) == (True, True, "Lax")

    other_tab = visit(hers, url)
    other_tab.wait_for("glyph-matrix")
    other_tab.tap("glyph-matrix", 0, 0)
    other_tab.click("All anomalies")
    ben.until(lambda: ben.text(".label-counts") == "20 anomalies, 0 normal")
    assert [each.text(".account b") for each in (other_tab, ben)] == [LONG_NAME, "ben"]
    way_out = other_tab.page.get_by_role("link", name="Sign out").bounding_box()
    assert way_out["x"] + way_out["width"] <= 1366
    for part in (".selection", ".label-counts", ".account a"):
        whole = "part => part.scrollWidth <= part.clientWidth"
        assert other_tab.page.locator(f".header {part}").evaluate(whole), part

    ana.page.get_by_role("link", name="Sign out").click()
    for screen in (ana, other_tab):
        screen.page.get_by_text("You are signed out.").wait_for()
        assert screen.page.locator(".header, canvas").count() == 0
    assert page(inner, {"Cookie": f"{cookie['name']}={cookie['value']}"}) == (302, None)
    ben.wait_for("glyph-matrix")
    ben.tap("glyph-matrix", 6, -6)
    ben.click("All normal")
    ben.until(lambda: ben.text(".label-counts").endswith(" 20 normal"))
    assert set(wb.load(f"{table}.workbench").labels.frame["author"]) == {LONG_NAME, "ben"}

    other_tab.page.get_by_role("link", name="Sign in again").click()
    fill_in(other_tab, LONG_NAME, PASSWORDS["ana"])
    assert other_tab.text(".label-counts").endswith(" 20 normal")


def test_a_server_without_a_login_is_closed_through_the_proxy(nginx, workbench_serve, profile):
    nginx(outer := free_port(), workbench_serve())
    response = profile().new_page().goto(f"https://localhost:{outer}")
    assert response.status == 403
    assert "Without a login" in response.text()
