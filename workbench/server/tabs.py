"""The app for each browser tab, and how a reloaded tab gets its place back."""

import secrets
from collections import OrderedDict
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import panel as pn
from bokeh.document import Document

from workbench.progress import Progress
from workbench.server import projects
from workbench.state.workbench import Workbench
from workbench.views.access import guard, request_of, signed_in_name
from workbench.views.app import App, Source

TITLE = "Anomaly workbench"
REMEMBERED_TABS = 1_000


@dataclass
class Place:
    """Where a tab is. Once the tab has gone, only the table's name and the page are kept."""

    author: str | None
    source: Source
    page: str
    app: App | None = None
    document: Document | None = None

    def catch_up(self) -> None:
        if self.app is not None:
            self.source, self.page = self.app.source or self.source, self.app.tab.page


_places: OrderedDict[str, Place] = OrderedDict()


def app(
    source: str | Path = "transactions", *, page: str = "Explore", **options: Any
) -> pn.viewable.Viewable:
    """The app for the tab being served. `options` are those of Workbench."""
    document = pn.state.curdoc
    if (reason := guard(document)) is not None:
        return pn.pane.Str(f"{reason}.")
    projects.opening((source, options), pinned=True)
    request = request_of(document)
    author = None if request is None else signed_in_name(request) or _argument("name")
    shown = App(page=page, opener=partial(_open, author))
    place = Place(author, (source, options), page, shown, document)
    if (earlier := _places.get(_argument("tab") or "")) is None:
        _start(place)
    else:
        # Only once the new page has loaded is it plain whether the old one has gone.
        pn.state.onload(lambda: shown.tab.soon(partial(_resume, place, earlier)))
    if request is not None:
        document.title = TITLE
        _remember(place)
    return shown


def _argument(name: str) -> str | None:
    values = pn.state.session_args.get(name)
    return values[0].decode(errors="replace")[:100] if values else None


def _open(author: str | None, source: Source, progress: Progress) -> Workbench:
    return Workbench(projects.follow(projects.opening(source), progress), author=author)


def _start(place: Place, bench: Workbench | None = None) -> None:
    assert place.app is not None
    job = projects.opening(place.source)
    if bench is None and job.result is not None:
        bench = Workbench(job.result, author=place.author)
    if bench is None:
        place.app.open(place.source)
    else:
        place.app.bench, place.app.source = bench, place.source
        place.app.build()


def _resume(place: Place, earlier: Place) -> None:
    """A reload takes over the selection and undo stack; a copied address, only table and page."""
    assert place.app is not None
    earlier.catch_up()
    place.source, place.app.tab.page = earlier.source, earlier.page
    context = earlier.document and earlier.document.session_context
    bench = None
    left = context is not None and context.session.connection_count == 0
    if left and earlier.app is not None and earlier.author == place.author:
        bench = earlier.app.bench
        earlier.app.close()
        earlier.app = None
    _start(place, bench)


def _remember(place: Place) -> None:
    """Name the place in the tab's address, which a reload sends back."""
    name = secrets.token_urlsafe(9)
    _places[name] = place
    if len(_places) > REMEMBERED_TABS:
        del _places[next((key for key, old in _places.items() if old.app is None), name)]
    location = pn.state.location
    pn.state.onload(lambda: location.update_query(tab=name))
    pn.state.on_session_destroyed(lambda _: _leave(place))


def _leave(place: Place) -> None:
    place.catch_up()
    place.app = place.document = None
    shown = [other.app.bench for other in list(_places.values()) if other.app is not None]
    projects.close_all_but([bench.project for bench in shown if bench is not None])
