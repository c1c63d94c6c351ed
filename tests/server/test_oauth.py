"""Signing in through an OAuth provider on loopback, in a real browser."""

import json
import secrets
import sys
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.server.client import ask, page
from tests.server.conftest import APP, free_port, running
from tests.server.provider import CLIENT, Provider
from workbench import WorkbenchError
from workbench.server.oauth import OAuthLogin


@pytest.fixture
def provider():
    with Provider() as server:
        yield server
        server.shutdown()


@pytest.fixture
def settings(provider, tmp_path):
    """Writes the file for `--oauth`, with changes, and gives its path."""

    def write(**changes):
        usual = CLIENT | provider.urls | {"users": ["ana@example.org", "ben@example.org"]}
        (draft := tmp_path / "draft").write_text(json.dumps(usual | changes))
        draft.chmod(0o600)
        return draft.replace(tmp_path / "oauth.json")

    return write


def follow(screen, link):
    screen.page.get_by_role("link", name=link, exact=True).click()


def test_only_listed_people_enter_until_they_sign_out_or_are_removed(
    provider, settings, workbench_serve, browser
):
    port = workbench_serve("--oauth", settings())
    screen = browser.open(url := f"http://127.0.0.1:{port}/")
    for account, told in {
        "A stranger": "<i>stranger</i>@example.org is not among the users",
        "Not really Ana": "has not verified the address",
        "Cancel": "did not sign you in",
    }.items():
        follow(screen, account)
        assert told in screen.text("[role=alert]")
        follow(screen, "Sign in again")
    assert provider.redirects == {f"{url}login"}

    # Someone else's answer from the provider must not sign this browser in.
    ben = browser.open(url)
    ben.page.goto(screen.page.get_by_role("link", name="Ana", exact=True).get_attribute("href"))
    assert "did not sign you in" in ben.text("[role=alert]")
    follow(ben, "Sign in again")

    follow(screen, "Ana")
    follow(ben, "Ben")
    assert [x.text(".account b") for x in (screen, ben)] == ["ana@example.org", "ben@example.org"]
    (cookie,) = screen.page.context.cookies()  # and so none of the provider's tokens
    follow(screen, "Sign out")
    screen.page.get_by_text("You are signed out.").wait_for()
    assert page(port, {"Cookie": f"{cookie['name']}={cookie['value']}"}) == (302, None)

    ben.click("Anomaly")
    ben.until(lambda: ben.text(".label-counts").startswith("1 anomaly"))
    settings(users=["ana@example.org"])
    ben.page.get_by_text("You are signed out.").wait_for()


def test_the_provider_sends_people_back_to_the_public_address(settings, workbench_serve):
    path = settings(scope="read:user")
    port = workbench_serve("--oauth", path, "--public-url", "https://Team.example:443/")
    asked = dict(parse_qsl(urlsplit(ask(port, "/login").headers["Location"]).query))
    assert asked.pop("state")
    assert asked == {
        "response_type": "code",
        "client_id": "workbench",
        "redirect_uri": "https://team.example/login",
        "scope": "read:user",
    }


def test_panels_own_oauth_signs_in_and_out(provider, table, browser):
    url = f"http://127.0.0.1:{(port := free_port())}/explore"
    command = [
        *(sys.executable, "-m", "panel", "serve", APP, "--address", "127.0.0.1", "--port", port),
        *("--oauth-provider", "generic", "--cookie-secret", secrets.token_hex()),
        *("--oauth-key", CLIENT["client_id"], "--oauth-secret", CLIENT["client_secret"]),
        *("--oauth-extra-params", {name.upper(): url for name, url in provider.urls.items()}),
        *("--args", table),
    ]
    with running(command, port):
        follow(screen := browser.open(url), "Ana")
        assert screen.text(".account b") == "ana@example.org"
        screen.page.evaluate("fetch('/logout')")  # as from another of her tabs
        screen.page.get_by_text("You are signed out.").wait_for()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"users": []}, "names no user"),
        ({"users": "ana@example.org"}, "needs 'users'"),
        ({"users": [None]}, "cannot be a user's name"),
        ({"client_secret": "..."}, "needs 'client_secret'"),
        ({"token_url": "http://id.example/token"}, "https:// address for 'token_url'"),
        ({"user_url": "https://["}, "https:// address for 'user_url'"),
        ({"scopes": "email"}, "no use for 'scopes'"),
    ],
)
def test_wrong_settings_are_named(settings, changes, cause):
    with pytest.raises(WorkbenchError, match=cause):
        OAuthLogin(settings(**changes), None)
