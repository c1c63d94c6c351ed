"""The app for one browser tab."""

from pathlib import Path
from typing import Any

import panel as pn

from workbench.progress import Progress
from workbench.server import projects
from workbench.server.access import Gate, refusal, signed_in_name
from workbench.state.workbench import Workbench
from workbench.views.app import App


def app(
    source: str | Path = "transactions", *, page: str = "Explore", **options: Any
) -> pn.viewable.Viewable:
    """The app for the tab being served. `options` are those of Workbench."""
    author = None
    context = pn.state.curdoc and pn.state.curdoc.session_context
    if context and context.request is not None:
        Gate.install(context.server_context.application_context.application)
        request = context.request._request
        if (reason := refusal(request)) is not None:
            return pn.pane.Str(reason)
        author = signed_in_name(request)

    def opener(source: Any, options: dict[str, Any], progress: Progress) -> Workbench:
        return Workbench(
            projects.follow(projects.opening(source, options), progress), author=author
        )

    shown = App(page=page, opener=opener)
    shown.open(source, **options)
    return shown.layout
