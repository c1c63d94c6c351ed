"""Every use of a private part of Panel or Bokeh, each where they offer no public way.

`pyproject.toml` allows only the releases that these were tried on. Before raising those bounds, run
`tests/views/test_private_hooks.py`, which has a test for each.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from typing import Any

import panel as pn
from bokeh.application import Application
from bokeh.document import Document
from bokeh.model import Model
from panel.auth import BasicLoginHandler, LogoutHandler, OAuthLoginHandler
from panel.config import _cleanup_panel
from panel.custom import JSComponent
from panel.io import document as write_queue
from tornado.httputil import HTTPServerRequest
from tornado.web import RequestHandler

# Who may see a view is checked in an override of this method, which Panel must therefore have.
if not hasattr(pn.Column, "_get_model"):
    raise ImportError(f"The workbench cannot guard its views under Panel {pn.__version__}.")


class WatchedColumn(pn.Column):
    """A Column that is asked before it is drawn, and told when its last drawing has gone."""

    def before_drawing(self, document: Document, in_notebook: bool) -> str | None:
        """Return a text to draw in its place, or None to be drawn."""
        return None

    def drawn_in_notebook(self, output: str) -> None:
        """Called with the id of each new output that it is part of."""

    def no_longer_drawn(self) -> None:
        """Called when the last tab that shows it closes, or the last output goes."""

    def _get_model(
        self, doc: Document, root: Model | None = None, parent: Any = None, comm: Any = None
    ) -> Model:
        if (text := self.before_drawing(doc, comm is not None)) is not None:
            return pn.pane.Str(text)._get_model(doc, root, parent, comm)
        model = super()._get_model(doc, root, parent, comm)
        if comm is not None and (output := (root or model).ref["id"]) not in pn.state._views:
            self.drawn_in_notebook(output)
        return model

    def _cleanup(self, root: Model | None = None) -> None:
        was_drawn = bool(self._models)
        super()._cleanup(root)
        if was_drawn and not self._models:
            self.no_longer_drawn()


@contextmanager
def never_frozen(document: Document | None) -> Iterator[None]:
    """Keep HoloViews from freezing a document for each layer that it updates.

    Each thaw walks every model of the page, which costs more than a brush. A document that is not
    frozen does that only when a model is added or removed.
    """
    if document is None:
        yield
        return
    document.models.freeze = nullcontext
    try:
        yield
    finally:
        vars(document.models).pop("freeze", None)


class LightComponent(JSComponent):
    """A browser component that is cheap to have many of. Its parameters go one way only."""

    def _get_properties(self, doc: Any) -> dict[str, Any]:
        properties = super()._get_properties(doc)
        properties["data"].syncable = False  # a notebook would send each drawing back
        # A bundle runs as it is. Else the browser transpiles the script for each instance.
        return properties | {"bundle": str(hash(self._esm))}


class EnterOnceInput(pn.widgets.TextInput):
    """A TextInput whose Enter does not set again a value that was just refused or cleared."""

    def _process_event(self, event: Any) -> None:
        self.enter_pressed = True


def clean_up_output(output: str) -> None:
    """Release all that a notebook's output shows, as its front end would ask Panel to."""
    _cleanup_panel(output)


def panel_is_loaded() -> bool:
    """Return whether `pn.extension()` has run in this notebook."""
    return pn.extension._loaded


def request_of(document: Document) -> HTTPServerRequest | None:
    """Return what a document's visitor sent, or None if Bokeh no longer keeps it where it did."""
    # The public request takes its headers from a token, which a client can write itself.
    request = getattr(document.session_context.request, "_request", None)
    return request if isinstance(request, HTTPServerRequest) else None


def serve_settings(application: Application) -> dict[str, Any]:
    """Return the login settings that `pn.serve` was given for an application."""
    for server, settings in list(pn.state._server_config.items()):
        if application in (context.application for context in server.applications.values()):
            return settings
    return {}


@cache
def after_login_cookie(tell: Callable[[RequestHandler, str, Any], None]) -> None:
    """Call `tell(handler, name, value)` as Panel's login sets or clears a cookie."""

    def set_cookie(handler: Any, name: str, value: Any, *more: Any, **rest: Any) -> None:
        RequestHandler.set_cookie(handler, name, value, *more, **rest)
        tell(handler, name, value)

    for handler in (BasicLoginHandler, OAuthLoginHandler, LogoutHandler):
        handler.set_cookie = set_cookie


@cache
def drain_to_the_end() -> None:
    """Have Panel's writer look at its queue again before it stops.

    In Panel 1.9, the last for Python 3.11, a patch that is queued while earlier ones are written
    stays queued until the next comes. After a refit, the page would show "Refitting" for good.
    """
    queue = write_queue
    if not all(hasattr(queue, name) for name in ("_WRITE_MSGS", "_WRITE_BLOCK", "_dispatch_msgs")):
        return
    write_queued = queue._dispatch_msgs

    async def write_all(document: Document) -> None:
        await write_queued(document)
        while queue._WRITE_MSGS.get(document) and document not in queue._WRITE_BLOCK:
            queue._WRITE_BLOCK[document] = True
            await write_queued(document)

    queue._dispatch_msgs = write_all
