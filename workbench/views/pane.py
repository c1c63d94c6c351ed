"""The base of every pane and page."""

from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

import panel as pn

from workbench.errors import WorkbenchError
from workbench.tables.notes import counted
from workbench.views.link import Link
from workbench.views.markup import Html
from workbench.views.widgets import Button, Field

AnyField = TypeVar("AnyField", bound=Field)


class Pane(pn.viewable.Viewer):
    """Reads state, calls its methods, and repaints through `link.on`. Subclasses set `layout`."""

    layout: pn.viewable.Viewable
    stylesheet: ClassVar[str] = ""

    def __init__(self, link: Link) -> None:
        super().__init__()
        self.link, self.bench, self.table = link, link.bench, link.table
        self._drawn_from: dict[str, tuple[object, ...]] = {}

    def markup(self, name: str = "", **params: Any) -> Html:
        """Return empty markup of the CSS class `name`, whose clicks are gestures."""
        styles = [self.stylesheet] if self.stylesheet else []
        return Html(self.link.gesture, css_classes=name.split(), stylesheets=styles, **params)

    def button(self, label: str, action: Callable[[], object], **params: Any) -> Button:
        """Return a button whose click is a gesture. One whose target can change is markup."""
        gesture = self.link.gesture(action)
        return Button(label=label, on_click=lambda _: gesture(), **params)

    def on_change(self, field: AnyField, action: Callable[[Any], object]) -> AnyField:
        """Return `field`, which now calls `action(value)` as a gesture when the user changes it."""
        field.on_change(self.link.gesture(action))
        return field

    def changed(self, part: str, *inputs: object) -> bool:
        """Return whether a part's inputs have changed since this was last asked of it."""
        before, self._drawn_from[part] = self._drawn_from.get(part), inputs
        return before != inputs

    def label_selection(self, label: str, kind: str | None, seen: int) -> None:
        """Label the selected rows, unless the selection has moved on from the version `seen`."""
        if seen != self.bench.selection.version:
            raise WorkbenchError("The selection changed as you clicked, so nothing was labelled.")
        positions = self.bench.selection.positions
        source = "single" if len(positions) == 1 else "brush"
        count = self.bench.labels.mark_at(positions, label, kind, source=source)
        kept = len(positions) - count
        spared = f" Left alone: {counted(kept, 'row')} labelled one by one." if kept else ""
        self.link.tab.say(f"Labelled {counted(count, 'row')}: {kind or label}.{spared}")

    def __panel__(self) -> pn.viewable.Viewable:
        return self.layout
