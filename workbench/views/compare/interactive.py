"""Markup that also answers hovers and drags, in the browser."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar

import param

from workbench.views.html import Action, Html, asset
from workbench.views.link import Link


class Interactive(Html):
    """`interactive.js` lists the attributes that it acts on. Every action is a gesture."""

    marks = param.Dict({}, doc="data-link to data-mark. Changing it costs no redraw.")

    _esm = Html._esm + asset(__file__, "interactive.js")
    _stylesheets: ClassVar = [
        *Html._stylesheets,
        asset(__file__, "compare.css"),
    ]

    def __init__(
        self, link: Link, name: str, actions: Mapping[str, Callable[[Action], Any]], **params: Any
    ) -> None:
        gestures = {key: link.gesture(action) for key, action in actions.items()}
        super().__init__(gestures, **{"sizing_mode": "stretch_both", **params}, css_classes=[name])


def points(places: Iterable[complex]) -> str:
    """The `points` of an SVG polygon or polyline."""
    return " ".join(f"{place.real:.1f},{place.imag:.1f}" for place in places)


def at(place: complex, x: str = "x", y: str = "y") -> dict[str, str]:
    """A point as two SVG attributes."""
    return {x: f"{place.real:.1f}", y: f"{place.imag:.1f}"}
