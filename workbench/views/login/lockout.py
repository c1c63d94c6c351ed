"""Stops the open tabs of a sign-in that has ended: empties their pages and cuts their sockets."""

import asyncio
from pathlib import Path
from weakref import WeakSet

from bokeh.document import Document
from bokeh.models import CustomJS
from tornado.httputil import HTTPServerRequest
from tornado.ioloop import IOLoop
from tornado.iostream import IOStream

from workbench.views.login.base import Login

CHECK_SECONDS = 1.0
_SIGNED_OUT = Path(__file__).with_name("signed_out.js").read_text(encoding="utf-8")


class _OpenTabs:
    """The pages and websockets of one sign-in on one server."""

    def __init__(self, login: Login, cookie: str, loop: IOLoop) -> None:
        self.documents: WeakSet[Document] = WeakSet()
        self.sockets: WeakSet[IOStream] = WeakSet()
        self.login, self.cookie, self.loop = login, cookie, loop
        loop.add_callback(loop.call_later, CHECK_SECONDS, self._keep_checking)

    async def check(self) -> None:
        signed_in = False
        try:
            signed_in = self.login.name_of(self.cookie) is not None
        finally:  # a check that fails must stop the tabs too
            if not signed_in:
                await self._stop()

    async def _keep_checking(self) -> None:
        if self._pages() or any(not socket.closed() for socket in self.sockets):
            self.loop.call_later(CHECK_SECONDS, self._keep_checking)
            await self.check()
        else:
            del _open[self.login, self.cookie]

    def _pages(self) -> list[Document]:
        return [page for page in self.documents if page.session_context is not None]

    async def _stop(self) -> None:
        pages, sockets = self._pages(), list(self.sockets)
        self.documents.clear()
        self.sockets.clear()
        try:
            if pages:  # a browser that has stopped reading must not keep its socket by that
                await asyncio.wait([asyncio.create_task(_empty(x)) for x in pages], timeout=1)
        finally:
            for socket in sockets:
                socket.close()


_open: dict[tuple[Login, str], _OpenTabs] = {}


def watch(login: Login, request: HTTPServerRequest, document: Document | None = None) -> None:
    """Stop this request's websocket, and `document`, once its sign-in has ended."""
    key = login, login.cookie_in(request)
    if key not in _open:
        context = document and document.session_context.server_context.application_context
        _open[key] = _OpenTabs(*key, context.io_loop if context else IOLoop.current())
    tabs = _open[key]
    if (socket := websocket_of(request)) is not None:
        tabs.sockets.add(socket)
    if document is not None and document not in tabs.documents:
        tabs.documents.add(document)
        document.js_on_event("connection_lost", CustomJS(code=_SIGNED_OUT))


def websocket_of(request: HTTPServerRequest) -> IOStream | None:
    """Return the connection that this request has turned into a websocket, if it has."""
    if request.headers.get("Upgrade", "").lower() != "websocket":
        return None
    return request.server_connection.stream  # type: ignore[attr-defined]


def check_now(cookie: str) -> None:
    """Stop the tabs of a cookie that was just signed out, without waiting for the next check."""
    for tabs in list(_open.values()):
        if tabs.cookie == cookie:
            tabs.loop.add_callback(tabs.check)


async def _empty(document: Document) -> None:
    async def clear(document: Document) -> None:
        document.clear()

    await document.session_context.with_locked_document(clear)
