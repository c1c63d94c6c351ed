"""What the review panes have in common."""

from collections.abc import Callable, Mapping
from pathlib import Path

from workbench.views.html import Action, Html
from workbench.views.link import Link

_STYLE = Path(__file__).with_name("review.css").read_text(encoding="utf-8")


def review_html(link: Link, name: str, actions: Mapping[str, Callable[[Action], None]]) -> Html:
    return Html(
        {action: link.gesture(callback) for action, callback in actions.items()},
        sizing_mode="stretch_both",
        css_classes=[name],
        stylesheets=[_STYLE],
    )


def bar(share: float) -> str:
    """The style that fills this share of an element of the class `bar`."""
    return f"--share:{100 * share:.1f}%"
