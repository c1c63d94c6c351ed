"""The controls over the map: what a click labels a row as, and labelling the selection."""

import numpy as np

from workbench.rules import NORMAL
from workbench.views.formats import shorten
from workbench.views.html import Action, button, line, menu, tag
from workbench.views.link import Link
from workbench.views.pane import Pane

AS_KIND = "kind:"


class LabelControls(Pane):
    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self._label_as = "anomaly"
        actions = {
            "choose": self._choose,
            "label-selected": lambda _: self.label_selection(*self.chosen()),
        }
        self.layout = self.form("label-controls", actions)
        link.on(self._paint, self.bench.rules, self.bench.selection)

    def chosen(self) -> tuple[str, str | None]:
        """Return the label and the kind that the menu shows."""
        if self._label_as not in self._options():  # its kind has been renamed or has gone
            self._label_as = "anomaly"
        if self._label_as.startswith(AS_KIND):
            return "anomaly", self._label_as.removeprefix(AS_KIND)
        return self._label_as, None

    def _options(self) -> dict[str, str]:
        kinds = {AS_KIND + name: shorten(name, 24) for name in self.bench.rules.colours}
        return {"anomaly": "anomaly (any kind)", **kinds, NORMAL: NORMAL}

    def _choose(self, action: Action) -> None:
        self._label_as = action.input
        self._paint()

    def _paint(self) -> None:
        mask = self.bench.selection.mask()
        count = 0 if mask is None else int(np.count_nonzero(mask))
        choice = menu(self._options(), self._label_as, "choose", aria_label="Label as")
        every = button(f"Label the {count:,} selected", "label-selected") if count else ""
        self.layout.show(line(tag("span", "A click labels as"), choice, every))
