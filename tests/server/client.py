"""Visits a server on loopback as a browser does, without the cost of one."""

import asyncio
import json
import re
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

from tornado.httpclient import HTTPClientError, HTTPRequest
from tornado.websocket import WebSocketClosedError, websocket_connect


def page(port, headers, path=""):
    """The status, and the session's token if the page has one."""
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    connection.request("GET", path or "/", headers=headers)
    response = connection.getresponse()
    found = re.search(r'"token":\s*"([^"]+)"', response.read().decode())
    connection.close()
    return response.status, found and found[1]


def pull(port, token, headers, patience=30, path=""):
    """All that the websocket gives of the document."""

    async def talk():
        request = HTTPRequest(f"ws://127.0.0.1:{port}{path}/ws", headers=dict(headers))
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
