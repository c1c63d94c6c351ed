"""Panel's widgets in our compact look, and the lines that hold them.

Labels, options and placeholders are shown as text. A `description` would be read as Markdown, and
a named `icon` fetched from outside, so neither is used.
"""

from collections.abc import Callable
from typing import Any
from urllib.parse import quote

import panel as pn
import param

from workbench.views.markup import Html, asset, hint, line, tag
from workbench.views.private_hooks import EnterOnceInput

_STYLE = asset(__file__, "controls.css")


class Compact(pn.widgets.Widget):
    """Gives a widget our look, and the guard of gestures.js against a double click.

    `css_classes` may hold "small", "primary", "anomaly", "normal", "labelled" (to show a field's
    label) and "repeats" (to let every click count). A `tip` shows on hover.
    """

    def __init__(self, *, tip: str = "", **params: Any) -> None:
        stretches = "stretch" in (params.get("sizing_mode") or "")
        styles = {"flex": "1 1 0" if stretches else "none", **params.pop("styles", {})}
        sheets = [_STYLE, *params.pop("stylesheets", ())]
        if tip:
            sheets.append(f':host {{ --tip: "{quote(tip)}"; }}')
        defaults = {"margin": 0, "width": None, "align": ("start", "center")}
        super().__init__(**{**defaults, **params}, styles=styles, stylesheets=sheets)


class Field(Compact):
    """A widget with a value, which tells what the user entered from what it was told to show."""

    _showing = False

    def show(self, value: object, **params: Any) -> None:
        """Set the value, and any other parameters, without calling the `on_change` action."""
        self._showing = True
        try:
            self.param.update(**params, value=value)
        finally:
            self._showing = False

    def on_change(self, accept: Callable[[Any], bool]) -> None:
        """Call `accept` with each value that the user enters, and undo one that it refuses."""

        def changed(event: Any) -> None:
            if not self._showing and not accept(event.new):
                self.show(event.old)

        self.param.watch(changed, "value")


class Button(Compact, pn.widgets.Button):
    """A button that always does the same thing."""


class Menu(Compact, pn.widgets.MenuButton):
    """A button that drops down a list of commands. Unlike a `Select`, it takes no keys."""


class Toggle(Field, pn.widgets.Toggle):
    """A button that stays pressed."""


class Tabs(Field, pn.widgets.RadioButtonGroup):
    """A row of buttons, one of which is pressed."""


class Select(Field, pn.widgets.Select):
    """A drop-down of values."""


class TextInput(Field, EnterOnceInput):
    """A line of text, which is entered by Enter or by leaving it."""


class NumberInput(Field, pn.widgets.IntInput):
    """A number, or None while it is empty. Bounds would change a value silently, so give none."""

    # FloatInput would show None as "NaN".
    value = param.Number(None)
    value_throttled = param.Number(None, constant=True)
    mode = param.String("float", constant=True)


def row(*parts: Any, **params: Any) -> pn.Row:
    """Return widgets and markup on one line. Those that stretch share the spare room."""
    for part in parts:
        if isinstance(part, Html):
            flex = "1 1 0" if part.sizing_mode else "0 1 auto"
            part.param.update(align=("start", "center"), styles={"flex": flex, **part.styles})
    styles = {"gap": "6px", "flex": "none", "min-width": "0", **params.pop("styles", {})}
    return pn.Row(*parts, **{"margin": 0, "sizing_mode": "stretch_width", **params}, styles=styles)


def column(*parts: Any, **params: Any) -> pn.Column:
    """Return lines and markup one over another, filling a card."""
    styles = {"gap": "4px", "flex": "1 1 0", "min-height": "0", **params.pop("styles", {})}
    layout = {"margin": 0, "sizing_mode": "stretch_both", **params}
    return pn.Column(*parts, **layout, styles=styles)


class Heading(pn.viewable.Viewer):
    """A pane's first line: its title, how to read it, and its controls."""

    def __init__(self, title: str, how_to_read: str = "", *controls: Any) -> None:
        super().__init__()
        self._title, self.text = title, Html()
        self.layout = row(self.text, *controls)
        self.show(how_to_read)

    def show(self, how_to_read: str, title: str | None = None) -> None:
        self.text.show(line(tag("h2", title or self._title), hint(how_to_read), class_="heading"))

    def __panel__(self) -> pn.Row:
        return self.layout
