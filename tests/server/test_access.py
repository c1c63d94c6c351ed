"""Requests to our own server on loopback, dressed as those it must refuse."""

import os
import runpy
import secrets
import subprocess
import sys
from functools import cache, partial
from types import SimpleNamespace

import pytest
from bokeh.util.token import generate_jwt_token, generate_session_id
from panel.io.server import RequestProxy
from tornado.httputil import HTTPHeaders
from tornado.web import create_signed_value

from tests.server.client import page, pull, shown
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
def port(panel_serve, own_layout):
    return panel_serve(script=own_layout).port


def test_someone_at_this_machine_gets_the_data(port):
    status, token = page(port, {})
    assert status == 200
    assert SECRET in pull(port, token, {"Origin": f"http://127.0.0.1:{port}"})


def test_a_foreign_first_visitor_is_told_why_and_later_ones_get_403(port):
    told = shown(port, FOREIGN["host"])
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
    assert pull(port, token, FOREIGN["rebound name"]) == ""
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


def test_a_signed_cookie_is_no_login_where_there_is_none(port, monkeypatch):
    monkeypatch.setenv("PANEL_COOKIE_SECRET", secret := secrets.token_hex())
    cookie = {"Cookie": f'user="{create_signed_value(secret, "user", "ana").decode()}"'}
    assert SECRET in shown(port, cookie)
    assert page(port, cookie | FOREIGN["proxy"]) == (403, None)


@pytest.mark.parametrize("own", [True, False], ids=["own layout", "the app"])
def test_nobody_gets_data_if_bokeh_moves_the_request(own, panel_serve, own_layout, monkeypatch):
    make = RequestProxy.__init__

    def make_with_another_name(proxy, *arguments, **options):
        make(proxy, *arguments, **options)
        proxy._renamed = vars(proxy).pop("_request")

    def look_up(proxy, name):
        return getattr(vars(proxy).get("_renamed") or vars(proxy)["_request"], name)

    monkeypatch.setattr(RequestProxy, "__init__", make_with_another_name)
    monkeypatch.setattr(RequestProxy, "__getattr__", look_up)
    port = (panel_serve(script=own_layout) if own else panel_serve()).port
    for sent in (FOREIGN["proxy"], {}):
        told = shown(port, sent)
        assert "cannot tell who visits" in told
        assert SECRET not in told


@pytest.mark.filterwarnings("ignore:.*found in sys.modules")
def test_no_view_loads_if_panel_renames_the_method_that_holds_the_guard(monkeypatch):
    monkeypatch.setattr("panel.Column", type("Column", (), {}))
    with pytest.raises(ImportError, match="cannot guard its views"):
        runpy.run_module("workbench.views.private_hooks")


def test_another_account_on_this_machine_is_refused(port):
    if sys.platform != "linux" or os.geteuid():
        pytest.skip("only root can visit as another account, and only Linux tells")

    def status(user):
        ask = f'exec 3<>/dev/tcp/127.0.0.1/{port}; printf "GET / HTTP/1.0\\r\\n\\r\\n" >&3; cat <&3'
        return subprocess.run(["bash", "-c", ask], user=user, capture_output=True).stdout.split()[1]

    assert (status(0), status(65534)) == (b"200", b"403")


@pytest.mark.parametrize("made", ["for each visitor", "once for all"])
def test_a_served_plot_is_as_closed_as_the_app(panel_serve, bench, tmp_path, monkeypatch, made):
    make = partial(bench.plot, "parallel-coordinates")
    if made == "once for all":
        make = cache(make)
        make()[()]
    monkeypatch.setattr("workbench.shared", make, raising=False)
    script = tmp_path / "plot.py"
    script.write_text(
        "import holoviews as hv, panel as pn\nfrom workbench import shared\n"
        "pn.Row(shared() * hv.HLine(0.5)).servable()"
    )
    token = generate_jwt_token(generate_session_id(), extra_payload={"headers": {}})
    assert SECRET not in pull(panel_serve(script=script).port, token, FOREIGN["proxy"])

    port = panel_serve(script=script).port
    told = shown(port, FOREIGN["host"])
    assert "closed to requests for any host but localhost" in told
    assert SECRET not in told
    assert page(port, FOREIGN["proxy"]) == (403, None)
    assert SECRET in shown(port, {})
