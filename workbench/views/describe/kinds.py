"""The kinds of anomaly: how many there are, and what they are called."""

import numpy as np
from markupsafe import Markup

from workbench.errors import WorkbenchError
from workbench.tables.notes import counted
from workbench.views import theme, widgets
from workbench.views.describe.fields import WRAP, KindField, form
from workbench.views.link import Link
from workbench.views.markup import asset, button, line, tag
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
        self._renamed = ""
        self._heading = widgets.Heading("Kinds")
        self._count = widgets.Select(label="How many", css_classes=["labelled"])
        self.on_change(self._count, self._set_count)
        self._name = KindField(link, "New name", "or merge into…", sizing_mode="stretch_width")
        self._name.text.param.watch(link.gesture(lambda _: self._rename()), "enter_pressed")
        self._question = self.markup(styles={"flex": "none"})
        self._form = form(
            self._question,
            widgets.row(self._name.text),
            widgets.row(self._name.menu),
            widgets.row(
                self.button("Cancel", lambda: self._open("")),
                self.button("Save kind", self._rename, css_classes=["primary"]),
                styles=WRAP,
            ),
        )
        self._list = self.markup("kinds", sizing_mode="stretch_both")
        parts = self._heading, widgets.row(self._count), self._form, self._list
        self.layout = theme.card(widgets.column(*parts))
        link.on(self._paint, self.bench.rules, self.bench.ensemble)

    def _set_count(self, count: int) -> None:
        rules = self.bench.rules
        rules.set_kind_count(count or None)
        if count and (found := len(rules.grouping().names)) != count:
            why = "the kinds that you named stay" if found > count else "label more anomalies"
            self.link.tab.say(f"Your labels give {counted(found, 'kind')}, not {count}: {why}.")

    def _open(self, name: str) -> None:
        """Show the form for this kind, or with "" close it."""
        self._renamed, self._form.visible = name, bool(name)
        self._question.show(tag("p", "Rename ", tag("b", name), " to", class_="clip"))
        self._name.show(name, (other for other in self.bench.rules.colours if other != name))

    def _rename(self) -> None:
        if not (old := self._renamed):
            return  # an earlier click has saved it
        if old not in self.bench.rules.colours:
            self._open("")
            raise WorkbenchError(f"The kind “{old}” has been renamed or removed since you began.")
        self.bench.rules.rename_kind(old, self._name.entered())
        self._open("")

    def _select(self, name: str) -> None:
        kinds = self.bench.rules.grouping()
        chosen = np.equal(np.array(kinds.names, object), name)[kinds.members]
        self.bench.selection.pick(kinds.positions[chosen])

    def _paint(self) -> None:
        now = self.bench.project.now
        kinds, labels, asked = now.kinds, now.judgements, now.kind_memory.count or 0
        counts = {str(count): count for count in range(1, max(MOST_OFFERED, asked) + 1)}
        suggested = "suggested" + f" ({len(kinds.names)})" * (not asked)
        self._count.show(asked, options={suggested: 0, **counts}, visible=bool(kinds.names))
        self._heading.show(
            "Groups of alike anomalies." if kinds.names else "No anomaly is labelled yet."
        )
        named = np.isin(kinds.positions, labels.positions[labels.kinds != ""])
        entries = [
            self._entry(name, now.kinds_remembered.colours[name], named[kinds.members == at])
            for at, name in enumerate(kinds.names)
        ]
        steps = tag("ol", *(tag("li", step) for step in FIRST_STEPS))
        self._list.show(tag("div", *entries or [steps], class_="scroll"))

    def _entry(self, name: str, colour: str, named: np.ndarray) -> Markup:
        yours, grouped, bind = int(named.sum()), int((~named).sum()), self._list.bind
        origin = [f"{yours:,} put here by you"] * (yours > 0)
        origin += [f"{grouped:,} grouped automatically"] * (grouped > 0)
        rows = counted(len(named), "row")
        return tag(
            "div",
            tag("h3", name, class_="clip", title=name),
            line(
                button(rows, bind(self._select, name), title="Select its labelled rows"),
                button("Rename or merge", bind(self._open, name)),
                class_="wrap",
            ),
            tag("p", ", ".join(origin), class_="hint"),
            class_="entry small",
            style=f"border-color:{colour}",
        )
