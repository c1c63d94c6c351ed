"""Markup that also answers hovers and drags, in the browser."""

from collections.abc import Iterable
from typing import Any, ClassVar

import param

from workbench.views.link import Link
from workbench.views.markup import Html, asset


class Interactive(Html):
    """Markup of the CSS class `name`. `interactive.js` lists the attributes that it acts on."""

    marks = param.Dict({}, doc="data-link to data-mark. Changing it costs no redraw.")

    _esm = Html._esm + asset(__file__, "interactive.js")
    _stylesheets: ClassVar = [*Html._stylesheets, asset(__file__, "compare.css")]

    def __init__(self, link: Link, name: str, **params: Any) -> None:
        params.setdefault("sizing_mode", "stretch_both")
        super().__init__(link.gesture, css_classes=[name], **params)


def points(places: Iterable[complex]) -> str:
    """Return the `points` of an SVG polygon or polyline."""
    return " ".join(f"{place.real:.1f},{place.imag:.1f}" for place in places)


def at(place: complex, x: str = "x", y: str = "y") -> dict[str, str]:
    """Return a point as two SVG attributes."""
    return {x: f"{place.real:.1f}", y: f"{place.imag:.1f}"}
