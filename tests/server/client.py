"""Visits a server on loopback as a browser does, without the cost of one."""

import asyncio
import json
import re
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from http.cookies import SimpleCookie
from urllib.parse import urlencode

from tornado.httpclient import HTTPClientError, HTTPRequest
from tornado.websocket import WebSocketClosedError, websocket_connect

TOKEN = re.compile(r'"token":\s*"([^"]+)"')


def ask(port, path, headers=(), form=None):
    """The response, with its `text`, and the `cookies` that it sets as a request's headers."""
    connection = HTTPConnection("127.0.0.1", port, timeout=120)
    if form is None:
        connection.request("GET", path, headers=dict(headers))
    else:
        kind = {"Content-Type": "application/x-www-form-urlencoded"}
        connection.request("POST", path, urlencode(form), dict(headers) | kind)
    response = connection.getresponse()
    response.text = response.read().decode()
    connection.close()
    jar = SimpleCookie()
    for line in response.headers.get_all("Set-Cookie", []):
        jar.load(line)
    pairs = [f"{name}={each.coded_value}" for name, each in jar.items() if each.value]
    response.cookies = {"Cookie": "; ".join(pairs)} if pairs else {}
    return response


def sign_in(port, name, password, headers=()):
    """The headers that a browser sends afterwards; empty if the password was refused."""
    return ask(port, "/login", headers, {"username": name, "password": password}).cookies


def page(port, headers, path=""):
    """The status, and the session's token if the page has one."""
    response = ask(port, path or "/", headers)
    found = TOKEN.search(response.text)
    return response.status, found and found[1]


def shown(port, headers, path=""):
    """All that a visitor gets of the document, through the page and then its websocket."""
    text = ask(port, path or "/", headers).text
    found = TOKEN.search(text)
    return text + (pull(port, found[1], headers, path=path) if found else "")


def listen(port, token, headers, meanwhile):
    """Connect, call `meanwhile`, and return what is heard until the server closes the socket."""

    async def talk():
        request = HTTPRequest(f"ws://127.0.0.1:{port}/ws", headers=dict(headers))
        socket = await websocket_connect(request, subprotocols=["bokeh", token])
        heard = [await socket.read_message()]
        assert "ACK" in heard[0]
        await asyncio.to_thread(meanwhile)
        while heard[-1] is not None:
            heard.append(await asyncio.wait_for(socket.read_message(), 60))
        return str(heard)

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, talk()).result()


def pull(port, token, headers, patience=30, path=""):
    """All that the websocket gives of the document."""

    async def talk():
        request = HTTPRequest(f"ws://127.0.0.1:{port}{path}/ws", headers=dict(headers))
        socket = await websocket_connect(request, subprotocols=["bokeh", token])
        try:
            heard = []
            for _ in range(3):
                heard.append(await asyncio.wait_for(socket.read_message(), patience))
                if heard[-1] is None:  # closed
                    return ""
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
