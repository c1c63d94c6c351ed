"""The app for each browser tab, and how a reloaded tab gets its place back."""

import secrets
import threading
import warnings
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import panel as pn
from bokeh.document import Document
from bokeh.models import CustomJS
from panel.io.resources import BASE_TEMPLATE, LOCAL_DIST

from workbench.api import export_app
from workbench.state import open_projects
from workbench.state.jobs import Job
from workbench.state.open_projects import OpenRequest
from workbench.views import raster
from workbench.views.access import guard, is_served, signed_in
from workbench.views.app import App
from workbench.views.markup import asset

TITLE = "Anomaly workbench"
REMEMBERED_TABS = 1_000
_HEAD_START_SECONDS = 2.5
_OFFLINE = asset(__file__, "offline.js")
_PAGE = BASE_TEMPLATE.environment.from_string(asset(__file__, "page.html"))


@dataclass
class Place:
    """Where a tab is. Once the tab has gone, only the project's file and the page are kept."""

    source: OpenRequest
    page: str
    app: App | None
    document: Document | None

    def catch_up(self) -> None:
        if self.app is not None and self.app.bench is not None:
            self.page = self.app.tab.page
            if (path := self.app.bench.project.saver.path) is not None:
                self.source = (path, {})

    @property
    def connected(self) -> bool:
        context = self.document and self.document.session_context
        return context is not None and context.session.connection_count > 0


_places: dict[str, Place] = {}
_warming = threading.Event()


def app(
    source: str | Path = "transactions", *, page: str = "Explore", **options: Any
) -> pn.viewable.Viewable:
    """Return the app for the tab being served. `options` are those of Workbench."""
    document = pn.state.curdoc
    if (reason := guard(document)) is not None:
        return pn.pane.Str(f"{reason}.")
    prepare((source, options))
    person = signed_in(document)
    author = _argument("name") if person is None else person.name
    shown = App(export=export_app, page=page, author=author)
    if (earlier := _places.get(_argument("tab") or "")) is None:
        shown.open((source, options))
    else:
        # Only once the new page has loaded is it plain whether the old one has gone.
        pn.state.onload(partial(shown.tab.soon, partial(_resume, shown, earlier)))
    if is_served(document):
        document.title, document.template = TITLE, _PAGE
        # A session that a late websocket starts would take Panel's styles from another host.
        document.template_variables.setdefault("dist_url", LOCAL_DIST)
        for event in ("connection_lost", "client_reconnected"):
            document.js_on_event(event, CustomJS(code=_OFFLINE))
        _remember(Place((source, options), page, shown, document))
    return shown


def prepare(source: OpenRequest) -> Job:
    """Open the server's own project, then get ready to draw while the browser loads its scripts."""
    opening = open_projects.opening(source, "the server")
    if not _warming.is_set():
        _warming.set()
        # Bokeh's browser side sends back, once and to no effect, a model that came in a patch.
        warnings.filterwarnings("ignore", "reference already known")
        Job("Warming up", lambda _: _warm_up(opening)).start()
    return opening


def _warm_up(opening: Job) -> None:
    """Compile the drawing code, after a small table has opened: the two would share the GIL."""
    opening.ends_within(_HEAD_START_SECONDS)
    raster.warm_up()


def _argument(name: str) -> str | None:
    values = pn.state.session_args.get(name)
    return values[0].decode(errors="replace")[:100] if values else None


def _resume(shown: App, earlier: Place) -> None:
    """Give a reload its selection and undo history, and a copied address only table and page."""
    earlier.catch_up()
    shown.tab.page, before = earlier.page, earlier.app
    if before is not None and not earlier.connected and before.author == shown.author:
        shown.bench, shown.tab.opened, earlier.app = before.bench, before.tab.opened, None
        before.close()
    shown.open(earlier.source)


def _remember(place: Place) -> None:
    """Name the place in the tab's address, which a reload sends back."""
    name = secrets.token_urlsafe(9)
    _places[name] = place
    for gone in [key for key, old in list(_places.items()) if not old.document][:-REMEMBERED_TABS]:
        _places.pop(gone, None)
    pn.state.onload(partial(pn.state.location.update_query, tab=name))
    pn.state.on_session_destroyed(lambda _: _leave(place))


def _leave(place: Place) -> None:
    place.catch_up()
    if place.document is not None:
        # Panel can keep a closed tab's document, which must not keep the page and its table.
        place.document.models.flush_synced()
    place.app = place.document = None
