"""One browser tab, or one notebook output: its message, its page, and its turn to repaint."""

import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import panel as pn
import param
from bokeh.document import Document
from panel.io.state import set_curdoc

from workbench.views.access import signed_in
from workbench.views.jupyter import notebook_shell
from workbench.views.markup import Html
from workbench.views.private_hooks import drain_to_the_end

_SENDING_SECONDS = 0.002


def _schedule(document: Document, callback: Callable[[], None]) -> None:
    """Run `callback` under the document's lock, unless its tab has been closed."""
    if (context := document.session_context) is None:
        return
    if context.session is None:  # the page is still being made
        document.add_next_tick_callback(callback)
    else:
        # A next-tick callback is itself an event on the document. From another thread it can be
        # lost among the events that a repaint is holding, and the page would then stand still.
        loop = context.server_context.application_context.io_loop
        loop.add_callback(context.session.with_document_locked, callback)


class Tab(param.Parameterized):
    """What the pages of one browser tab, or one notebook output, have in common."""

    message = param.String(doc="The outcome of the last gesture, where there is one to tell.")
    failed = param.Boolean(doc="Whether the message is an error.")
    page = param.String(doc="The page on show. Set it to go to another.")
    signed_in = param.Parameter(doc="Who is signed in here, on a server with a login.")
    source = param.Parameter(
        doc="Set it to (a demo's name or a Path, read_table keywords) to open another table."
    )

    def __init__(self, **params: Any) -> None:
        super().__init__(**params)
        self.output: pn.viewable.Viewable | None = None  # what a notebook is sent after a repaint
        self.opened: dict[Path, str] = {}  # each project file seen here, and its table's name
        self._document: Document | None = None
        self._loop: asyncio.AbstractEventLoop | None = None
        self._held: list[Callable[[], None]] | None = None
        self.attach(pn.state.curdoc)

    @property
    def served(self) -> bool:
        return self._document is not None

    @property
    def live(self) -> bool:
        """Whether there is an event loop, so that slow work can be shown when it ends."""
        return self.served or self._loop is not None

    def attach(self, document: Document | None) -> None:
        """Take turns with the document's session if it has one, or with a notebook's cells."""
        if document is not None and document.session_context is not None:
            drain_to_the_end()
            self._document, self.signed_in = document, signed_in(document)
        elif (shell := notebook_shell()) is not None:
            self._loop = shell.kernel.io_loop.asyncio_loop

    def wait_until_drawn(self, part: Html) -> None:
        """Hold repaints until a notebook has drawn the output, as it drops what comes before."""
        self._held = self._held or []
        part.when_drawn(self._release)

    def say(self, message: str, *, failed: bool = False) -> None:
        self.param.update(message=message, failed=failed)

    def soon(self, callback: Callable[[], None]) -> None:
        """Run `callback` where this tab's figures may be changed. Any thread may call this."""
        if self._document is not None:
            _schedule(self._document, partial(self._on_document, callback))
        elif self._loop is not None:
            self._loop.call_soon_threadsafe(self._in_notebook, callback)
        else:
            callback()

    def after_sending(self, callback: Callable[[], None]) -> None:
        """Run `callback` once the server has had a moment to send what this turn has changed."""
        if (context := self._document and self._document.session_context) is None:
            self.soon(callback)
        else:
            loop = context.server_context.application_context.io_loop
            loop.add_callback(loop.call_later, _SENDING_SECONDS, callback)

    def _on_document(self, callback: Callable[[], None]) -> None:
        assert self._document is not None
        with set_curdoc(self._document):
            if pn.state.loaded:
                # Not frozen: thawing walks every model of the page, which costs more than a brush.
                with pn.io.hold(self._document):
                    callback()
            elif self._document.session_context.session.connection_count == 0:
                callback()
            else:  # Panel drops what changes between a page's fetch and its first drawing
                pn.state.onload(partial(self.soon, callback))

    def _in_notebook(self, callback: Callable[[], None]) -> None:
        if self._held is not None:
            self._held.append(callback)
            return
        callback()
        if self.output is not None:
            pn.io.push_notebook(self.output)

    def _release(self, _event: object) -> None:
        held, self._held = self._held, None
        for callback in held or ():
            self.soon(callback)
