"""The kinds of anomaly: how many there are, and what they are called."""

import numpy as np
from markupsafe import Markup

from workbench.tables.notes import counted
from workbench.views import theme
from workbench.views.formats import shorten
from workbench.views.html import Action, asset, button, line, menu, tag
from workbench.views.link import Link
from workbench.views.pane import Pane

MOST_OFFERED = 8
FIRST_STEPS = (
    "Look for rows that lie apart on the map, or high in the isolation plot.",
    "Point at one to see its values. Click it if it is an anomaly.",
    "Alike anomalies are grouped into kinds here, for you to name.",
    "Generate rules, check the rows that they find, and generate again.",
)


class KindsPane(Pane):
    stylesheet = asset(__file__, "describe.css")

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        actions = {"count": self._count, "rename": self._rename, "select": self._select}
        self.html = self.form("kinds", actions, sizing_mode="stretch_both")
        self.layout = theme.card(self.html)
        link.on(self._paint, "labels", "rules", "ensemble")

    def _count(self, action: Action) -> None:
        rules, count = self.bench.rules, int(action.input) or None
        rules.set_kind_count(count)
        if count and (found := len(rules.grouping().names)) != count:
            why = "the kinds that you named stay" if found > count else "label more anomalies"
            self.link.tab.say(f"Your labels give {counted(found, 'kind')}, not {count}: {why}.")

    def _rename(self, action: Action) -> None:
        self.bench.rules.rename_kind(action.value, action.input, self.bench.labels)

    def _select(self, action: Action) -> None:
        kinds = self.bench.rules.grouping()
        chosen = np.equal(np.array(kinds.names, object), action.value)[kinds.members]
        self.bench.selection.pick(kinds.positions[chosen])

    def _paint(self) -> None:
        rules, labels = self.bench.rules, self.bench.labels.judgements
        kinds, colours = rules.grouping(), rules.colours
        if not kinds.names:
            steps = tag("ol", *(tag("li", step) for step in FIRST_STEPS))
            heading = theme.heading("Kinds", "No anomaly is labelled yet.")
            self.html.show(heading, tag("div", steps, class_="scroll"))
            return
        asked = rules.kind_count or 0
        counts = {count: str(count) for count in range(1, max(MOST_OFFERED, asked) + 1)}
        options = {0: "suggested" + f" ({len(kinds.names)})" * (not asked), **counts}
        named = np.isin(kinds.positions, labels.positions[labels.kinds != ""])
        entries = (
            self._entry(name, colours[name], named[kinds.members == at], kinds.names)
            for at, name in enumerate(kinds.names)
        )
        self.html.show(
            theme.heading("Kinds", "Groups of alike anomalies."),
            line("How many", menu(options, asked, "count", aria_label="Number of kinds")),
            tag("div", *entries, class_="scroll"),
        )

    def _entry(self, name: str, colour: str, named: np.ndarray, names: tuple[str, ...]) -> Markup:
        field = {"data_value": name, "class_": "grow"}
        title = tag(
            "input",
            type="text",
            value=name,
            data_action="rename",
            aria_label=f"Name of {name}",
            **field,
        )
        others = {other: shorten(other, 24) for other in names if other != name}
        merge = menu(
            {name: "merge into…", **others}, name, "rename", aria_label=f"Merge {name}", **field
        )
        yours, grouped = int(named.sum()), int((~named).sum())
        origin = [f"{yours:,} put here by you"] * (yours > 0)
        origin += [f"{grouped:,} grouped automatically"] * (grouped > 0)
        rows = button(counted(len(named), "row"), "select", name, title="Select its labelled rows")
        return tag(
            "div",
            line(title),
            line(rows, merge if others else ""),
            tag("p", ", ".join(origin), class_="hint"),
            class_="entry",
            style=f"border-color:{colour}",
        )
