"""Markup with this page's styles."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from workbench.views.html import Action, Html
from workbench.views.link import Link

_STYLES = (Path(__file__).parent / "describe.css").read_text(encoding="utf-8")


def form(
    link: Link, name: str, actions: Mapping[str, Callable[[Action], None]], **params: Any
) -> Html:
    gestures = {key: link.gesture(action) for key, action in actions.items()}
    return Html(gestures, css_classes=[name], stylesheets=[_STYLES], **params)
