"""Each column's role, distribution and gaps. Roles and missing codes are edited here."""

from functools import cache, partial

import param
from markupsafe import Markup

from workbench.context import own_columns
from workbench.tables import ROLES
from workbench.tables.notes import counted
from workbench.views import theme
from workbench.views.data.fields import join_codes, split_codes
from workbench.views.data.profile import profile, share_text
from workbench.views.data.rereading import Rereader
from workbench.views.link import Link
from workbench.views.markup import asset, button, line, tag
from workbench.views.pane import Pane
from workbench.views.widgets import Heading, Select, TextInput, column, row

PAGE = 50
_TITLES = ("Column", "Role", "Distribution", "Values", "Gaps", "Missing codes")


class ColumnsPane(Pane):
    """Lists the columns in markup, which draws thrice as fast as widgets, and edits the chosen one.

    Edits wait for "Refit", so that several cost one fit.
    """

    chosen = param.String(doc="The column whose role and codes are in the fields.")
    search = param.String()
    first = param.Integer(doc="The place of the first column on show, among those found.")
    roles = param.Dict({}, doc="By column, the roles that wait for a refit.")
    codes = param.Dict({}, doc="By column, the missing codes that wait for a refit.")

    stylesheet = asset(__file__, "data.css")

    def __init__(self, link: Link, reread: Rereader) -> None:
        super().__init__(link)
        self.table = table = own_columns(self.table)
        self._reread = reread
        missing, found = table.options.get("missing", {}), table.found_codes
        self._saved_codes = {x: [*missing.get(x, ()), *found.get(x, ())] for x in table.roles}
        self._profile = cache(lambda name: profile(table.frame[name], table.roles[name]))
        self.chosen = next(iter(table.roles))
        find = TextInput(label="Find a column", placeholder="Find a column", width=150)
        find.param.watch(lambda typed: self.param.update(search=typed.new, first=0), "value_input")
        self._refit_button = self.button("Refit", self._refit)
        self._editor = row()
        self._list = self.markup("columns", sizing_mode="stretch_both")
        heading = Heading("Columns", self._summary(), find)
        self.layout = theme.card(column(heading, row(self._editor, self._refit_button), self._list))
        self._editor.styles |= {"flex": "1 1 0"}
        link.on(self._show_editor, self.param.chosen)
        link.on(self._paint, self)

    def _summary(self) -> str:
        table = self.table
        rows = counted(table.unfiltered_rows, "row")
        return (
            f"{f'{len(table):,} of ' * ('where' in table.options)}{rows},"
            f" {counted(len(table.roles), 'column')}. The {len(table.scored_columns):,} in"
            " bold are scored. Click one to change its role or missing codes, then refit."
        )

    def _role_of(self, name: str) -> str:
        return str(self.roles.get(name, self.table.roles[name]))

    def _codes_of(self, name: str) -> str:
        return join_codes(self.codes.get(name, self._saved_codes[name]))

    def _show_editor(self) -> None:
        """Give each column fields of its own, so that a late entry cannot reach another."""
        name = self.chosen
        role = Select(label="Role", options=list(ROLES), value=self._role_of(name))
        codes = TextInput(label="Missing codes", value=self._codes_of(name), width=280)
        role.css_classes = codes.css_classes = ["labelled"]
        codes.placeholder = "such as -999; unknown"
        title = self.markup("chosen-column", sizing_mode=None).show(tag("b", name, class_="clip"))
        self.on_change(role, partial(self._set_role, name))
        self.on_change(codes, partial(self._set_codes, name))
        self._editor.objects = row(title, role, codes).objects

    def _set_role(self, name: str, role: str) -> None:
        roles = self.roles | {name: role}
        self.roles = {x: role for x, role in roles.items() if role != self.table.roles[x]}

    def _set_codes(self, name: str, text: str) -> None:
        edits = (self.codes | {name: split_codes(text)}).items()
        self.codes = {x: y for x, y in edits if join_codes(y) != join_codes(self._saved_codes[x])}

    def _set(self, parameter: str, value: object) -> None:
        self.param.update({parameter: value})

    def _refit(self) -> None:
        # A number that is taken off the list must not be recognised as a code again.
        numbers = self.table.options.get("not_missing", {})
        for name, kept in self.codes.items():
            removed = [x for x in self._saved_codes[name] if join_codes([x]) not in kept]
            numbers[name] = [*numbers.get(name, ()), *(x for x in removed if isinstance(x, float))]
        self._reread(roles=self.roles, missing=self.codes, not_missing=numbers)

    def _paint(self) -> None:
        edits = len({*self.roles, *self.codes})
        self._refit_button.param.update(
            label=f"Refit with {counted(edits, 'change')}" if edits else "Refit",
            css_classes=["primary"] if edits else [],
        )
        found = [name for name in self.table.roles if self.search.casefold() in name.casefold()]
        head = tag("tr", *(tag("th", x, class_="number" * (x == "Gaps")) for x in _TITLES))
        body = tag("tbody", *map(self._row, found[self.first :][:PAGE]))
        table = tag("table", tag("thead", head), body)
        self._list.show(
            tag("div", table, class_="scroll", data_subject=f"{self.first} {self.search}"),
            self._pager(len(found)) if len(found) > PAGE else "",
        )

    def _pager(self, count: int) -> Markup:
        first, last = self.first, min(self.first + PAGE, count)
        turn = partial(self._list.bind, self._set, "first")
        return line(
            button("Previous", turn(first - PAGE), disabled=first == 0, class_="repeats"),
            tag("span", f"{first + 1:,} to {last:,} of {count:,}", class_="hint"),
            button("Next", turn(last), disabled=last == count, class_="repeats"),
        )

    def _row(self, name: str) -> Markup:
        chart, summary, gaps = self._profile(name)
        gap_text = f"{gaps:,} ({share_text(gaps / len(self.table))})" if gaps else ""
        return tag(
            "tr",
            tag("td", name, title=name, class_="scored" * (name in self.table.scored_columns)),
            tag("td", self._role_of(name), class_="edited" * (name in self.roles)),
            tag("td", chart),
            tag("td", summary, class_="summary", title=summary),
            tag("td", gap_text, class_="number"),
            tag("td", self._codes_of(name), class_="edited" * (name in self.codes)),
            class_="picked" if name == self.chosen else None,
            data_click=self._list.bind(self._set, "chosen", name),
            tabindex=0,
        )
