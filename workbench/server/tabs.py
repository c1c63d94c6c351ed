"""The app for each browser tab, and how a reloaded tab gets its place back."""

import secrets
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import panel as pn
from bokeh.document import Document

from workbench.state import open_projects
from workbench.state.open_projects import Source
from workbench.views.access import guard, request_of, signed_in_name
from workbench.views.app import App

TITLE = "Anomaly workbench"
REMEMBERED_TABS = 1_000


@dataclass
class Place:
    """Where a tab is. Once the tab has gone, only the project's file and the page are kept."""

    source: Source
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


def app(
    source: str | Path = "transactions", *, page: str = "Explore", **options: Any
) -> pn.viewable.Viewable:
    """The app for the tab being served. `options` are those of Workbench."""
    document = pn.state.curdoc
    if (reason := guard(document)) is not None:
        return pn.pane.Str(f"{reason}.")
    open_projects.opening((source, options), pinned=True)
    request = request_of(document)
    author = None if request is None else signed_in_name(request) or _argument("name")
    shown = App(page=page, author=author)
    if (earlier := _places.get(_argument("tab") or "")) is None:
        shown.open((source, options))
    else:
        # Only once the new page has loaded is it plain whether the old one has gone.
        pn.state.onload(partial(shown.tab.soon, partial(_resume, shown, earlier)))
    if request is not None:
        document.title = TITLE
        _remember(Place((source, options), page, shown, document))
    return shown


def _argument(name: str) -> str | None:
    values = pn.state.session_args.get(name)
    return values[0].decode(errors="replace")[:100] if values else None


def _resume(shown: App, earlier: Place) -> None:
    """A reload takes over the selection and undo stack; a copied address, only table and page."""
    earlier.catch_up()
    shown.tab.page, before = earlier.page, earlier.app
    if before is None or before.bench is None or earlier.connected or before.author != shown.author:
        shown.open(earlier.source)
        return
    shown.bench, earlier.app = before.bench, None
    before.close()
    shown.build()


def _remember(place: Place) -> None:
    """Name the place in the tab's address, which a reload sends back."""
    name = secrets.token_urlsafe(9)
    _places[name] = place
    for gone in [key for key, old in list(_places.items()) if not old.document][:-REMEMBERED_TABS]:
        del _places[gone]
    pn.state.onload(partial(pn.state.location.update_query, tab=name))
    pn.state.on_session_destroyed(lambda _: _leave(place))


def _leave(place: Place) -> None:
    place.catch_up()
    place.app = place.document = None
    apps = [other.app for other in list(_places.values()) if other.app is not None]
    if not any(each.busy for each in apps):  # it may be about to show any of them
        open_projects.close_all_but([each.bench.project for each in apps if each.bench])
