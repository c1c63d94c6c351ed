"""The base of every pane and page."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import panel as pn

from workbench.tables.notes import counted
from workbench.views.html import Action, Html
from workbench.views.link import Link


class Pane(pn.viewable.Viewer):
    """Reads state, calls its methods, and repaints through `link.on`. Subclasses set `layout`."""

    layout: pn.viewable.Viewable
    stylesheet: ClassVar[str] = ""

    def __init__(self, link: Link) -> None:
        super().__init__()
        self.link, self.bench, self.table = link, link.bench, link.table
        self._drawn_from: dict[str, tuple[object, ...]] = {}

    def form(
        self, name: str, actions: Mapping[str, Callable[[Action], Any]], **params: Any
    ) -> Html:
        """Markup of the CSS class `name`, in this pane's style, whose actions are gestures."""
        gestures = {key: self.link.gesture(action) for key, action in actions.items()}
        styles = [self.stylesheet] if self.stylesheet else []
        return Html(gestures, css_classes=[name], stylesheets=styles, **params)

    def changed(self, part: str, *inputs: object) -> bool:
        """Whether a part must be drawn again. Sending one that has not changed costs a repaint."""
        before, self._drawn_from[part] = self._drawn_from.get(part), inputs
        return before != inputs

    def label_selection(self, label: str, kind: str | None) -> None:
        positions = self.bench.selection.positions
        source = "single" if len(positions) == 1 else "brush"
        count = self.bench.labels.mark_at(positions, label, kind, source=source)
        kept = len(positions) - count
        spared = f" Left alone: {counted(kept, 'row')} labelled one by one." if kept else ""
        self.link.tab.say(f"Labelled {counted(count, 'row')}: {kind or label}.{spared}")

    def __panel__(self) -> pn.viewable.Viewable:
        return self.layout
