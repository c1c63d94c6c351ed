"""Signing in and out, under the workbench's own login and under Panel's, on a user's own layout."""

import json
import secrets
import stat
import time
from types import SimpleNamespace

import pytest
from bokeh.util.token import generate_jwt_token, generate_session_id, get_token_payload
from tornado.web import create_signed_value

from tests.server.client import ask, listen, page, pull, shown, sign_in
from tests.server.conftest import PASSWORDS
from workbench import WorkbenchError
from workbench.cli import main
from workbench.server.login import PasswordLogin
from workbench.views.login import lockout, sign_ins

DATA = "merchant"  # a column of the demo
COOKIE_SECRET = secrets.token_hex()
BROKEN_FILES = {
    "empty": (b"", "is not valid JSON"),
    "cut short": (b'{"ana": "first",\n"ben": ', "see line 2"),
    "not text": (b"\xff\xfe{", "is not UTF-8"),
    "one password": (b'"open sesame"', "one JSON object"),
    "null": (b"null", "one JSON object"),
    "nobody": (b"{}", "names no user"),
    "empty password": (b'{"ana": ""}', "gives 'ana' no password"),
    "blank password": (b'{"ana": " "}', "gives 'ana' no password"),
    "the manual's dots": (b'{"ana": "..."}', "gives 'ana' no password"),
    "number": (b'{"ana": 1234}', "gives 'ana' no password"),
    "empty name": (b'{"": "word"}', "cannot be a user's name"),
}


@pytest.fixture
def own(panel_serve, own_layout, users):
    """Starts a server with the workbench's own login, and gives its port."""
    return lambda path=users: panel_serve(script=own_layout, login=PasswordLogin(path, None)).port


@pytest.fixture
def panels(panel_serve, own_layout, users, monkeypatch):
    """Starts a server with Panel's login, after a first visit has loaded the layout."""
    monkeypatch.setenv("PANEL_COOKIE_SECRET", COOKIE_SECRET)

    def start(basic_auth=str(users), **options):
        port = panel_serve(script=own_layout, basic_auth=basic_auth, **options).port
        assert DATA not in shown(port, signed("nobody"))
        return port

    return start


@pytest.fixture(params=["own", "panels"])
def start(request):
    return request.getfixturevalue(request.param)


def signed(name, secret=COOKIE_SECRET):
    return {"Cookie": f'user="{create_signed_value(secret, "user", name).decode()}"'}


def enter(port, name="ana", headers=()):
    cookie = sign_in(port, name, PASSWORDS[name], headers)
    assert DATA in shown(port, cookie)
    return cookie


def is_shut_out(port, cookie):
    """Whether both the page and a websocket with a token of its own making give nothing."""
    token = generate_jwt_token(generate_session_id())
    return page(port, cookie)[1] is None and pull(port, token, cookie) == ""


def test_only_the_right_password_enters_even_from_this_machine(start):
    port = start()
    assert page(port, {}) == (302, None)
    wrong = [("ana", PASSWORDS["ben"]), ("ana", ""), ("", ""), ("eve", "null"), ("eve", "None")]
    assert [sign_in(port, *each) for each in wrong] == [{}] * len(wrong)
    assert DATA in shown(port, enter(port, "ben") | {"X-Forwarded-For": "192.0.2.7"})


def test_signing_out_cuts_the_socket_at_once_and_voids_the_cookie_for_good(start, monkeypatch):
    monkeypatch.setattr(lockout, "CHECK_SECONDS", 3600)
    port = start()
    ana, ben = enter(port), enter(port, "ben")
    _, token = page(port, ana)
    assert DATA not in listen(port, token, ana, lambda: ask(port, "/logout", ana))
    assert pull(port, token, ana) == ""
    assert is_shut_out(port, ana)
    assert DATA in shown(port, ben)

    restarted = start()
    assert is_shut_out(restarted, ana)
    assert DATA in shown(restarted, ben)
    assert DATA in shown(restarted, sign_in(restarted, "ana", PASSWORDS["ana"]))


def test_signing_in_over_someone_ends_their_sign_in(start):
    port = start()
    ana = enter(port)
    listen(port, page(port, ana)[1], ana, lambda: enter(port, "ben", ana))
    assert is_shut_out(port, ana)


@pytest.mark.parametrize("ana_now", [{}, {"ana": "another"}], ids=["removed", "new password"])
def test_an_edit_of_the_file_stops_that_user_alone(start, users, ana_now):
    port = start()
    ana, ben = enter(port), enter(port, "ben")
    edited = json.dumps({"ben": PASSWORDS["ben"], **ana_now})
    (draft := users.with_name("draft")).write_text(edited)
    listen(port, page(port, ana)[1], ana, lambda: draft.replace(users))
    assert DATA in shown(port, ben)
    users.write_text(json.dumps(PASSWORDS))
    assert is_shut_out(port, ana)


def test_a_sign_in_expires_in_an_open_tab_and_its_record_is_cleared_away(start, monkeypatch):
    port = start()
    ana = enter(port)
    tomorrow = SimpleNamespace(time=lambda: time.time() + 86_401)
    listen(port, page(port, ana)[1], ana, lambda: monkeypatch.setattr(sign_ins, "time", tomorrow))
    assert is_shut_out(port, ana)
    enter(port, "ben")
    assert len(list(sign_ins.private_folder().iterdir())) == 1


def test_nobody_gets_data_while_the_file_is_gone_or_broken(start, users, caplog):
    port = start()
    ana = enter(port)
    listen(port, page(port, ana)[1], ana, users.unlink)
    intruder = sign_in(port, "ben", str(users))
    assert is_shut_out(port, intruder)
    for content, cause in BROKEN_FILES.values():
        users.write_bytes(content)
        assert page(port, ana)[1] is None
        assert cause in caplog.text
    users.write_text(json.dumps(PASSWORDS))
    assert DATA in shown(port, ana)
    assert is_shut_out(port, intruder)


@pytest.mark.parametrize("given", ["one password for all", "/", {"ana": ""}])
def test_panel_needs_a_password_for_each_user(panels, given):
    port = panels(given)
    cookie = sign_in(port, "ana", given if isinstance(given, str) else "")
    assert cookie
    assert is_shut_out(port, cookie)


def test_panel_may_be_given_the_passwords_themselves(panels):
    port = panels(PASSWORDS)
    enter(port)
    assert is_shut_out(port, signed("ben", secrets.token_hex()))


@pytest.mark.parametrize("secret", ["my_super_safe_cookie_secret", "ab" * 32])
def test_panel_needs_a_cookie_secret_that_cannot_be_guessed(panels, secret, monkeypatch, caplog):
    monkeypatch.setenv("PANEL_COOKIE_SECRET", secret)
    port = panels()
    assert "closed until its login is set up" in shown(port, sign_in(port, "ana", PASSWORDS["ana"]))
    assert "cookie secret" in caplog.text


def test_panels_guest_is_refused_even_at_this_machine(panels, monkeypatch):
    monkeypatch.setenv("PANEL_OAUTH_OPTIONAL", "True")
    assert page(panels(), {}) == (403, None)


@pytest.mark.parametrize(
    ("provider", "chooses", "admitted"),
    [("github", False, False), ("github", True, True), ("generic", False, True)],
)
def test_panels_oauth_must_not_be_open_to_the_public(
    provider, chooses, admitted, panel_serve, own_layout, monkeypatch
):
    monkeypatch.setenv("PANEL_COOKIE_SECRET", COOKIE_SECRET)
    monkeypatch.setenv("PANEL_OAUTH_PROVIDER", provider)
    if chooses:
        choice = "import panel\npanel.config.authorize_callback = lambda user: True\n"
        own_layout.write_text(choice + own_layout.read_text())
    # Only the cookie that the provider would lead to is sent, so no provider is asked.
    told = shown(panel_serve(script=own_layout).port, signed("ana"))
    assert (DATA in told, "anyone can get an account" in told) == (admitted, not admitted)


def test_a_sign_out_leaves_the_same_persons_other_browser_alone(own):
    port = own()
    laptop, desktop = enter(port), enter(port)
    ask(port, "/logout", laptop)
    assert DATA in shown(port, desktop)


def test_a_sign_in_to_one_teams_server_is_none_to_anothers(own, users):
    (theirs := users.with_name("theirs.json")).write_text(users.read_text())
    value = enter(own())["Cookie"].partition("=")[2]
    name = PasswordLogin(theirs, None).cookie_name
    assert is_shut_out(own(theirs), {"Cookie": f"{name}={value}"})


def test_neither_the_page_nor_the_record_holds_the_cookie(own):
    port = own()
    ana = enter(port)
    folder = sign_ins.private_folder()
    (record,) = folder.iterdir()
    kept = str([get_token_payload(page(port, ana)[1]), record.name, record.read_text()])
    assert ana["Cookie"].partition("=")[2] not in kept
    assert PASSWORDS["ana"] not in kept
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700


def test_a_page_on_another_port_cannot_use_the_sign_in(own):
    port = own()
    ana = enter(port)
    assert pull(port, page(port, ana)[1], ana | {"Origin": "http://127.0.0.1:1"}) == ""


def test_a_login_needs_somewhere_to_keep_its_record(users, monkeypatch):
    monkeypatch.setenv("WORKBENCH_HOME", str(users / "home"))
    with pytest.raises(WorkbenchError, match="Set WORKBENCH_HOME"):
        PasswordLogin(users, None)


def test_guessing_is_stopped_for_that_name_until_a_minute_has_passed(own, monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr("workbench.server.login.time", clock)
    port = own()
    tries = [*map(str, range(10)), PASSWORDS["ana"]]
    answers = [ask(port, "/login", form={"username": "ana", "password": x}).status for x in tries]
    assert answers == [403] * 10 + [429]
    enter(port, "ben")
    clock.monotonic = lambda: 61
    enter(port)


def test_the_form_keeps_text_as_text_and_leads_only_to_the_app(own):
    port = own()
    right = {"username": "ana", "password": PASSWORDS["ana"]}
    assert "<b>" not in ask(port, "/login", form={"username": '"><b>'}).text
    assert ask(port, "/login", {"Origin": "http://other.example"}, right).cookies == {}
    for asked, led_to in {"%2F%3Ftab%3Dx": "/?tab=x", "///other.example": "/"}.items():
        assert ask(port, f"/login?next={asked}", form=right).headers["Location"] == led_to


@pytest.mark.parametrize(("content", "cause"), BROKEN_FILES.values(), ids=BROKEN_FILES)
def test_serve_does_not_start_on_a_broken_file(content, cause, users, capsys):
    users.write_bytes(content)
    assert main(["serve", "--no-browser", "--port", "0", "--users", str(users)]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--users", "user.json"], "user.json: No such file"),
        (["--users", ""], "Is a directory"),
        (["--oauth", "users.json"], "has no use for 'ana'"),
        (["--users", "users.json", "--oauth", "users.json"], "not allowed with"),
        (["--public-url", "https://team.example"], "needs a login"),
        (["--users", "users.json", "--public-url", "http://team.example"], "takes https://"),
        (["--users", "users.json", "--public-url", "https://team.example/a"], "takes https://"),
    ],
)
def test_serve_does_not_start_on_wrong_options(options, cause, users, capsys, monkeypatch):
    monkeypatch.chdir(users.parent)
    assert main(["serve", "--no-browser", "--port", "0", *options]) != 0
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


def test_a_tab_that_missed_being_emptied_empties_itself(own, browser, monkeypatch):
    async def miss(_document):
        pass

    monkeypatch.setattr(lockout, "_empty", miss)
    screen = browser.open(f"http://127.0.0.1:{own()}/")
    screen.page.get_by_label("Name").fill("ana")
    screen.page.get_by_label("Password").fill(PASSWORDS["ana"])
    screen.click("Sign in")
    (column := screen.page.get_by_text(DATA).first).wait_for()
    screen.page.evaluate("fetch('/logout')")
    screen.page.get_by_text("You are signed out.").wait_for()
    column.wait_for(state="detached")
