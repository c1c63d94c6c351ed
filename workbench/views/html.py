"""Markup with buttons and fields in it, as one light model.

A pane of Panel widgets costs a Bokeh model for each, and every change of text lays the whole page
out again. This costs one, and lays nothing out. Content must be Markup, so a user's text can only
get in escaped.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import param
from markupsafe import Markup, escape
from panel.custom import JSComponent


def asset(module: str, name: str) -> str:
    """The text of a script or stylesheet that lies beside a module's `__file__`."""
    return Path(module).with_name(name).read_text(encoding="utf-8")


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
    _stylesheets: ClassVar = [asset(__file__, "html.css")]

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


def join(parts: Iterable[Any]) -> Markup:
    return Markup("").join(parts)


def tag(name: str, /, *children: object, **attributes: object) -> Markup:
    """An element. Children and attributes are escaped, unless they are Markup.

    `class_` and `data_value` become `class` and `data-value`; False and None leave one out.
    """
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{"" if value is True else escape(value)}"'
        for key, value in attributes.items()
        if value is not None and value is not False
    )
    end = "" if name == "input" else f"{join(children)}</{name}>"
    return Markup(f"<{name}{written}>{end}")


def line(*children: object, class_: str = "") -> Markup:
    return tag("div", *children, class_=f"line {class_}")


def hint(text: str) -> Markup:
    """Small print that takes the spare room of its line, and shows whole on hover if clipped."""
    return tag("span", text, class_="hint clip grow", title=text)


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
