"""The controls over the map: what a click labels a row as, and labelling the selection."""

from workbench.state.label_records import ANOMALY, NORMAL
from workbench.views import widgets
from workbench.views.link import Link
from workbench.views.markup import button, line
from workbench.views.pane import Pane


class LabelControls(Pane):
    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self._menu = widgets.Select(label="A click labels as", css_classes=["labelled"], width=270)
        self._every = self.markup("label-controls")
        self.layout = widgets.row(self._menu, self._every)
        link.on(self._paint_menu, self.bench.rules)
        link.on(self._paint_button, self.bench.selection)

    def chosen(self) -> tuple[str, str | None]:
        """Return the label and the kind that the menu shows."""
        label, kind = self._menu.value
        return label, kind if kind in self.bench.rules.colours else None  # else just renamed

    def _label(self, seen: int) -> None:
        self.label_selection(*self.chosen(), seen)

    def _paint_menu(self) -> None:
        kinds = {name: (ANOMALY, name) for name in self.bench.rules.colours}
        options = {"anomaly (any kind)": (ANOMALY, None), **kinds, NORMAL: (NORMAL, None)}
        lasts = self._menu.value in options.values()  # else its kind was renamed, or has gone
        self._menu.show(self._menu.value if lasts else (ANOMALY, None), options=options)

    def _paint_button(self) -> None:
        selection = self.bench.selection
        count, click = len(selection.positions), self._every.bind(self._label, selection.version)
        self._every.show(line(button(f"Label the {count:,} selected", click)) if count else "")
