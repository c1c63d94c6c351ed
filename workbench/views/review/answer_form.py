"""The review card's two fields and four buttons.

They are not Panel widgets, because only the browser knows which row was on screen when a key was
pressed, and whether a field has been typed in since.
"""

from collections.abc import Callable
from typing import Any, ClassVar

import param

from workbench.state.label_records import ANOMALY, NORMAL
from workbench.views.markup import Html, asset, line, tag

SKIP, UNDO = "skip", "undo"
_TOO_SOON = "Too soon for this row: look, then press again."


class AnswerForm(Html):
    """Calls `answer(turn, choice, position, kind, note)`. It then waits for `card["heard"]`."""

    card = param.Dict(doc="The row's key, position and texts, and the last turn that was heard.")

    _esm = Html._esm + asset(__file__, "answer_form.js")
    _stylesheets: ClassVar = [*Html._stylesheets, asset(__file__, "review.css")]

    def __init__(self, answer: Callable[..., None], **params: Any) -> None:
        super().__init__(**params)
        field = {"type": "text", "autocomplete": "off"}
        kind = {"placeholder": "kind (optional; K)", "list": "kinds", "data_key": "k"}
        buttons = (
            tag(
                "button",
                f"{choice.title()} ",
                tag("kbd", choice[0].upper()),
                value=choice,
                class_=choice,
                data_key=choice[0],
                aria_label=choice.title(),
            )
            for choice in (ANOMALY, NORMAL, SKIP, UNDO)
        )
        self.show(
            line(
                tag("input", name="kind", aria_label="Kind of this row", **kind, **field),
                tag(
                    "input", name="note", aria_label="Note", placeholder="note (optional)", **field
                ),
                tag("datalist", id="kinds"),
                class_="fields",
            ),
            tag("div", *buttons, class_="line answers", data_send=self.bind(answer)),
            tag("p", _TOO_SOON, class_="too-soon", role="alert", hidden=True),
        )
