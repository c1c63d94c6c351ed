"""Requests to our own server on loopback, dressed as those it must refuse."""

import asyncio
import json
import re
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from types import SimpleNamespace

import panel as pn
import pytest
from bokeh.util.token import generate_jwt_token, generate_session_id
from tornado.httpclient import HTTPClientError, HTTPRequest
from tornado.httputil import HTTPHeaders
from tornado.web import create_signed_value
from tornado.websocket import WebSocketClosedError, websocket_connect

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


def page(port, headers):
    """The status, and the session's token if the page has one."""
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    connection.request("GET", "/", headers=headers)
    response = connection.getresponse()
    found = re.search(r'"token":\s*"([^"]+)"', response.read().decode())
    connection.close()
    return response.status, found and found[1]


def pull(port, token, headers, patience=30):
    """All that the websocket gives of the document."""

    async def talk():
        request = HTTPRequest(f"ws://127.0.0.1:{port}/ws", headers=dict(headers))
        socket = await websocket_connect(request, subprotocols=["bokeh", token])
        try:
            heard = [await asyncio.wait_for(socket.read_message(), patience) for _ in range(3)]
            for part in ({"msgid": "1", "msgtype": "PULL-DOC-REQ"}, {}, {}):
                await socket.write_message(json.dumps(part))
            return str(heard + [await socket.read_message() for _ in range(3)])
        finally:
            socket.close()

    async def attempt():
        try:
            return await talk()
        except (TimeoutError, HTTPClientError, WebSocketClosedError):
            return ""

    with ThreadPoolExecutor(1) as pool:  # Playwright may have a loop running on this thread
        return pool.submit(asyncio.run, attempt()).result()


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
