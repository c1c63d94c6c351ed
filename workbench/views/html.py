"""Markup with buttons and fields in it, as one light model.

A pane of Panel widgets costs a Bokeh model for each, and every change of text lays the whole page
out again. This costs one, and lays nothing out. Content must be Markup, so a user's text can only
get in escaped.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import param
from markupsafe import Markup
from panel.custom import JSComponent

from workbench.views.markup import asset, hint, join, line, tag

__all__ = ["Action", "Html", "asset", "button", "hint", "join", "line", "menu", "tag"]

_STYLE = """
select, input[type=search], input[type=number] {
  font: inherit; color: inherit; background: #fff; border: 1px solid #c3c9d4; border-radius: 4px;
  padding: 2px 8px; min-width: 0; white-space: nowrap;
}
[data-action]:not(input, select, button) { cursor: pointer; }
tr[data-action]:hover { background: #fff4d6; }
:host { --clicks: many; }
"""


@dataclass(frozen=True)
class Action:
    """What the user did to an element that has a `data-action`."""

    value: str  # its data-value
    input: Any  # what it now holds, if it is a field
    fields: Mapping[str, Any]  # every field that has a `name`


class Html(JSComponent):
    """Calls `actions[name]` for a click on, or a change of, an element with that `data-action`.

    `data-key="a"` gives a button a key. An element lasts over a redraw, with its focus and scroll,
    while its `name`, `data-action`, `data-value` and `data-form` stay the same. A field with a
    `data-form` also keeps what was typed in it. One whose action returns False gets its value back.
    """

    content = param.String()
    awaited = param.Boolean(doc="Whether the browser is to say when it has drawn this.")

    _esm = "".join(asset(__file__, name) for name in ("morph.js", "keys.js", "html.js"))
    _stylesheets: ClassVar = [*(asset(__file__, x) for x in ("controls.css", "markup.css")), _STYLE]

    def __init__(
        self, actions: Mapping[str, Callable[[Action], object]] | None = None, **params: Any
    ) -> None:
        super().__init__(**{"margin": 0, "sizing_mode": "stretch_width", **params})
        self._actions = actions or {}

    def show(self, *parts: str) -> "Html":
        self.content = str(join(parts))
        return self

    def when_drawn(self, callback: Callable[[Action], object]) -> None:
        self._actions, self.awaited = {**self._actions, "drawn": callback}, True

    def download(self, filename: str, content: bytes) -> None:
        """Have the browser save a file."""
        self._send_msg({"filename": filename, "content": content})

    def _get_properties(self, doc: Any) -> dict[str, Any]:
        properties = super()._get_properties(doc)
        properties["data"].syncable = False  # a notebook would send each drawing back
        # A bundle runs as it is. Else the browser transpiles the script for each instance.
        return properties | {"bundle": str(hash(self._esm))}

    def _handle_msg(self, data: Any) -> None:
        action = self._actions.get(data["action"], lambda _: None)
        if action(Action(data["value"], data.get("input"), data["fields"])) is False:
            self._send_msg({"refused": {"action": data["action"], "value": data["value"]}})


def button(text: object, action: str, value: object = None, **attributes: object) -> Markup:
    return tag("button", text, data_action=action, data_value=value, **attributes)


def menu(
    options: Mapping[Any, str], chosen: object, action: str | None, **attributes: object
) -> Markup:
    """A drop-down of value -> text."""
    items = (
        tag("option", text, value=str(key), selected=key == chosen) for key, text in options.items()
    )
    return tag("select", *items, data_action=action, **attributes)
