"""Markup that is shown and clicked, as one light model. Fields and menus are in `widgets`.

Content must be Markup, so a user's text can only get in escaped.
"""

import re
from collections import deque
from collections.abc import Callable, Hashable, Iterable
from itertools import count
from pathlib import Path
from typing import Any, ClassVar, NewType

import param
from markupsafe import Markup, escape

from workbench.views.private_hooks import LightComponent

Click = NewType("Click", str)
"""Stands for a Python call in an element's `data-click`."""

REMEMBERED_DRAWINGS = 20  # how far the browser may lag behind, and its click still count


def asset(module: str, name: str) -> str:
    """Return the text of a script or stylesheet that lies beside a module's `__file__`."""
    return Path(module).with_name(name).read_text(encoding="utf-8")


class Html(LightComponent):
    """Shows markup, and makes the call that was bound to an element when it is clicked.

    `data-key="a"` gives a clickable element a key. Its second click in a row is dropped, unless it
    has the class `repeats`. A `.scroll` keeps its place for as long as its `data-subject` stays.
    """

    content = param.String()
    heard = param.Integer(doc="Counts clicks, to tell one made before the last was answered.")
    awaited = param.Boolean(doc="Whether the browser is to say when it has drawn this.")

    _esm = asset(__file__, "gestures.js") + asset(__file__, "markup.js")
    _stylesheets: ClassVar = [asset(__file__, "controls.css"), asset(__file__, "markup.css")]

    def __init__(self, gesture: Callable[..., Any] = lambda call: call, **params: Any) -> None:
        """`gesture` wraps every bound call, as `Link.gesture` does."""
        super().__init__(**{"margin": 0, "sizing_mode": "stretch_width", **params})
        self._gesture = gesture
        self._clicks: dict[tuple[Any, ...], Click] = {}
        self._numbers = count()
        self._drawings: deque[set[str]] = deque(maxlen=REMEMBERED_DRAWINGS)
        self._last_click: object = None
        self._on_drawn: Callable[[object], object] = lambda _: None

    def bind(self, action: Callable[..., object], *arguments: Hashable) -> Click:
        """Return the `data-click` that calls `action(*arguments)`, for use in the next `show`.

        A late click gets the arguments of the drawing that it was made on.
        """
        return self._clicks.setdefault((action, *arguments), Click(str(next(self._numbers))))

    def show(self, *parts: object) -> "Html":
        """Replace the content. Parts that are not Markup are escaped."""
        if (content := str(join(parts))) != self.content:
            self._drawings.append(set(re.findall(r'data-(?:click|send)="(\d+)"', content)))
            self.content = content
        shown = set().union(*self._drawings)
        self._clicks = {call: click for call, click in self._clicks.items() if click in shown}
        return self

    def when_drawn(self, callback: Callable[[object], object]) -> None:
        self._on_drawn, self.awaited = callback, True

    def download(self, filename: str, content: bytes) -> None:
        """Have the browser save a file."""
        self._send_msg({"filename": filename, "content": content})

    def _handle_msg(self, data: Any) -> None:
        if data.get("drawn"):
            self._on_drawn(self)
        elif data != self._last_click:
            self._last_click = data
            self.heard += 1
            for (action, *arguments), click in list(self._clicks.items()):
                if click == data["click"]:
                    self._gesture(action)(*arguments, *data.get("values", ()))


def join(parts: Iterable[Any]) -> Markup:
    return Markup("").join(parts)


def tag(name: str, /, *children: object, **attributes: object) -> Markup:
    """Return an element. Children and attributes are escaped, unless they are Markup.

    `class_` and `data_click` become `class` and `data-click`; False and None leave one out.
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
    """Return small print that takes the spare room of its line, and shows whole on hover."""
    return tag("span", text, class_="hint clip grow", title=text)


def button(text: object, click: Click, **attributes: object) -> Markup:
    return tag("button", text, data_click=click, **attributes)
