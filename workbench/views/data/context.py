"""The time, the entities and the derived columns, and changes to them."""

from markupsafe import Markup

from workbench.context import FAMILIES
from workbench.context.formula import Formula
from workbench.errors import WorkbenchError
from workbench.tables.notes import quoted
from workbench.tables.options import AUTOMATIC
from workbench.views import theme
from workbench.views.data.rereading import Rereader
from workbench.views.describe.fields import WRAP, Picker
from workbench.views.formats import shorten
from workbench.views.link import Link
from workbench.views.markup import Html, asset, button, line, tag
from workbench.views.pane import Pane
from workbench.views.widgets import Heading, Select, TextInput, column, row


class ContextPane(Pane):
    """Each change refits at once."""

    stylesheet = asset(__file__, "data.css")

    def __init__(self, link: Link, reread: Rereader) -> None:
        super().__init__(link)
        self._reread, self._context = reread, self.bench.ensemble.fit.context
        self._name = TextInput(label="Name of the new column", placeholder="New column", width=150)
        self._formula = TextInput(
            label="Formula", placeholder="a formula, such as a / b", sizing_mode="stretch_width"
        )
        add = link.gesture(self._add)
        self._formula.param.watch(lambda _: add(), "enter_pressed")
        listed = self.markup("derived-columns", sizing_mode="stretch_both")
        rows = self._rows(listed)
        self.is_empty = not rows
        listed.show(tag("div", tag("table", tag("tbody", *rows)), class_="scroll"))
        about = "Columns derived from yours." if rows else "No column is derived."
        heading = Heading("Context", about)
        parts = [
            row(heading.text, self._time_menu(), *self._entity_fields(), styles=WRAP),
            *([listed] if rows else []),
            row(self._name, self._formula, self.button("Add column", self._add)),
        ]
        sizing = "stretch_both" if rows else "stretch_width"
        styles = {} if rows else {"flex": "none"}
        self.layout = theme.card(
            column(*parts, sizing_mode=sizing, styles=styles), sizing_mode=sizing
        )

    def _time_menu(self) -> Select:
        saved, roles = self.table.options.get("time", AUTOMATIC), self.table.reading.roles
        found = " and ".join(self._context.time) or "none"
        options = {
            f"automatic ({found})" if saved == AUTOMATIC else "automatic": AUTOMATIC,
            "no time": False,
            **{name: name for name in roles if roles[name] == "datetime" or name == saved},
        }
        menu = Select(label="Time", options=options, css_classes=["labelled"], width=220)
        self.link.on(lambda: menu.show(saved), self._reread.param.abandoned)
        return self.on_change(menu, lambda time: self._reread(time=time))

    def _entity_fields(self) -> list[object]:
        roles, named = self.table.reading.roles, self.markup("entities", sizing_mode=None)
        chips = (
            button(
                f"{shorten(name, 24)} ×",
                named.bind(self._set_role, name, "id"),
                title=f"Treat {name} as a plain id",
            )
            for name in roles
            if roles[name] == "entity"
        )
        named.show(line("Entities", *chips, class_="wrap"))
        add = self.link.gesture(lambda name: self._set_role(name, "entity"))
        menu = Picker("add…", add, label="Entity to add", width=70)
        menu.offer(x for x in roles if roles[x] in ("numeric", "categorical", "id", "text"))
        return [named, menu]

    def _rows(self, listed: Html) -> list[Markup]:
        def entry(name: str, family: str, meaning: str, action: str) -> Markup:
            switch = listed.bind(self._switch, name, action == "Switch on")
            return tag(
                "tr",
                tag("td", name, title=name, class_="scored" * (name in self.table.scored_columns)),
                tag("td", family),
                tag("td", meaning, title=meaning, class_="summary"),
                tag("td", button(action, switch, class_="small", title=f"{action}: {name}")),
            )

        context, chosen = self._context, self.table.choices.derived
        formulas = {name: text for name, text in chosen.items() if isinstance(text, str)}
        used = formulas.keys() & context.by_name
        return [
            *(
                entry(name, "Your formula", text if name in used else f"left out: {text}", "Remove")
                for name, text in formulas.items()
            ),
            *(entry(name, "", "switched off", "Switch on") for name in context.switched_off),
            *(
                entry(each.name, FAMILIES[each.family], each.meaning, "Switch off")
                for each in context.columns
                if each.name not in formulas
            ),
        ]

    def _set_role(self, name: str, role: str) -> None:
        self._reread(roles={name: role})

    def _switch(self, name: str, on: bool) -> None:
        self._reread(derived={name: on})

    def _add(self) -> None:
        name, text = self._name.value.strip(), self._formula.value.strip()
        if not name or not text:
            raise WorkbenchError("Give the new column a name and a formula.")
        if name in self.table.frame:
            raise WorkbenchError(f"There is already a column {quoted(name)}.")
        Formula.parse(name, text, self.table.reading.roles)  # a slip must not cancel other changes
        self._reread(derived={name: text})
