"""Requests to our own server on loopback, dressed as those it must refuse."""

from types import SimpleNamespace

import panel as pn
import pytest
from bokeh.util.token import generate_jwt_token, generate_session_id
from tornado.httputil import HTTPHeaders
from tornado.web import create_signed_value

from tests.server.client import page, pull
from workbench.views.access import refusal

SECRET = "merchant"  # a column of the demo
FOREIGN = {
    "host": {"Host": "other.example"},
    "host that begins like ours": {"Host": "localhost.other.example"},
    "origin": {"Origin": "http://other.example"},
    "origin on another port": {"Origin": "http://127.0.0.1:1"},
    "origin of a file": {"Origin": "null"},
    "rebound name": {"Host": "other.example", "Origin": "http://other.example"},
    "proxy": {"X-Forwarded-For": "192.0.2.7"},
    "standard proxy": {"Forwarded": "for=192.0.2.7"},
    "script on another site": {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"},
}


@pytest.fixture
def port(panel_serve, bench, tmp_path, monkeypatch):
    """A user's own script, with no word of the guard in it."""
    monkeypatch.setattr("workbench.shared", bench, raising=False)
    script = tmp_path / "own.py"
    script.write_text("from workbench import shared\nshared.pane('table').servable()")
    return panel_serve(script=script).port


def test_someone_at_this_machine_gets_the_data(port):
    status, token = page(port, {})
    assert status == 200
    assert SECRET in pull(port, token, {"Origin": f"http://127.0.0.1:{port}"})


def test_a_foreign_first_visitor_is_told_why_and_later_ones_get_403(port):
    _, token = page(port, FOREIGN["host"])
    told = pull(port, token, {})
    assert "closed to requests for any host but localhost" in told
    assert SECRET not in told
    assert {name: page(port, sent) for name, sent in FOREIGN.items()} == dict.fromkeys(
        FOREIGN, (403, None)
    )


def test_a_first_visitor_who_skips_the_page_gets_nothing(port):
    token = generate_jwt_token(generate_session_id(), extra_payload={"headers": {}})
    told = pull(port, token, FOREIGN["proxy"])
    assert "closed to visitors" in told
    assert SECRET not in told


def test_a_good_token_is_no_use_to_a_foreign_websocket(port):
    _, token = page(port, {})
    assert pull(port, token, FOREIGN["rebound name"], patience=1) == ""
    assert SECRET in pull(port, token, {})


@pytest.mark.parametrize(
    ("address", "host", "admitted"),
    [
        ("127.0.0.1", "localhost:5006", True),
        ("::1", "[::1]:5006", True),
        ("::ffff:127.0.0.1", "127.0.0.1:8000", True),
        ("192.0.2.7", "localhost:5006", False),
        ("0.0.0.0", "localhost", False),  # what Tornado reports for a Unix socket
        (None, "localhost", False),
    ],
)
def test_the_visitors_address_counts(address, host, admitted):
    request = SimpleNamespace(
        remote_ip=address, host=host, protocol="http", headers=HTTPHeaders(), cookies={}
    )
    assert (refusal(request) is None) == admitted


def test_only_a_cookie_signed_by_this_server_is_a_login(monkeypatch):
    monkeypatch.setattr(pn.config, "cookie_secret", "ours")

    def visit(secret):
        cookie = SimpleNamespace(value=create_signed_value(secret, "user", "ana").decode())
        sent = {"remote_ip": "192.0.2.7", "host": "team.example", "headers": HTTPHeaders()}
        return refusal(SimpleNamespace(**sent, cookies={"user": cookie}))

    assert visit("ours") is None
    assert "not on its machine" in visit("theirs")
