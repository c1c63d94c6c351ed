"""Each column's role, distribution and gaps. Roles and missing codes are edited here."""

from collections.abc import Callable
from functools import cache
from typing import Any

from markupsafe import Markup

from workbench.tables import ROLES
from workbench.tables.notes import counted
from workbench.views import theme
from workbench.views.data.fields import join_codes, split_codes, text_field
from workbench.views.data.profile import profile, share_text
from workbench.views.data.rereading import Rereader
from workbench.views.html import Action, asset, button, menu, tag
from workbench.views.link import Link
from workbench.views.pane import Pane

PAGE = 50
TOPIC = "columns"


class ColumnsPane(Pane):
    """Edits wait for "Refit", so that several cost one fit."""

    stylesheet = asset(__file__, "data.css")

    def __init__(self, link: Link, reread: Rereader) -> None:
        super().__init__(link)
        self._reread = reread
        self._names = list(self.table.roles)
        missing, found = self.table.options.get("missing", {}), self.table.found_codes
        self._codes = {x: [*missing.get(x, ()), *found.get(x, ())] for x in self._names}
        self._saved = {f"role-{at}": role for at, role in enumerate(self.table.roles.values())}
        self._saved |= {
            f"codes-{at}": join_codes(self._codes[name]) for at, name in enumerate(self._names)
        }
        self._fields = dict(self._saved)
        self._search, self._first = "", 0
        self._profile = cache(lambda name: profile(self.table.frame[name], self.table.roles[name]))
        actions = {
            "edit": lambda _: None,
            "find": self._find,
            "turn": self._turn,
            "refit": self._refit,
        }
        keeping = {name: self._keeping_edits(action) for name, action in actions.items()}
        self._html = self.form("columns", keeping, sizing_mode="stretch_both")
        self.layout = theme.card(self._html)
        link.on(self._paint, TOPIC)

    def _keeping_edits(self, then: Callable[[Action], None]) -> Callable[[Action], None]:
        def act(action: Action) -> None:
            self._fields |= {
                key: str(text) for key, text in action.fields.items() if key in self._saved
            }
            then(action)
            self.link.touch(TOPIC)

        return act

    def _edits(self, kind: str) -> dict[str, Any]:
        keys = {name: f"{kind}-{at}" for at, name in enumerate(self._names)}
        return {
            name: self._fields[key]
            for name, key in keys.items()
            if self._fields[key] != self._saved[key]
        }

    def _find(self, action: Action) -> None:
        self._search, self._first = str(action.input), 0

    def _turn(self, action: Action) -> None:
        self._first = max(int(action.value), 0)

    def _refit(self, _action: Action) -> None:
        codes = {name: split_codes(text) for name, text in self._edits("codes").items()}
        # A number that is taken off the list must not be recognised as a code again.
        numbers = self.table.options.get("not_missing", {})
        for name, kept in codes.items():
            removed = [x for x in self._codes[name] if join_codes([x]) not in kept]
            numbers[name] = [*numbers.get(name, ()), *(x for x in removed if isinstance(x, float))]
        self._reread(roles=self._edits("role"), missing=codes, not_missing=numbers)

    def _paint(self) -> None:
        table, wanted = self.table, self._search.casefold()
        found = [at for at, name in enumerate(self._names) if wanted in name.casefold()]
        edited = {*self._edits("role"), *self._edits("codes")}
        rows = (
            f"{len(table):,} of {table.unfiltered_rows:,} rows"
            if "where" in table.options
            else counted(len(table), "row")
        )
        summary = (
            f"{rows}, {counted(len(self._names), 'column')}. The {len(table.scored_columns):,} in"
            " bold are scored. Change roles or missing codes, then refit."
        )
        search = tag(
            "input",
            type="search",
            value=self._search,
            data_action="find",
            placeholder="Find a column",
        )
        text = f"Refit with {counted(len(edited), 'change')}" if edited else "Refit"
        refit = button(text, "refit", class_="primary" if edited else None)
        titles = ("Column", "Role", "Distribution", "Values", "Gaps", "Missing codes")
        head = tag(
            "tr", *(tag("th", title, class_="number" * (title == "Gaps")) for title in titles)
        )
        body = (self._row(at, self._names[at] in edited) for at in found[self._first :][:PAGE])
        self._html.show(
            theme.heading("Columns", summary, *self._pager(len(found)), search, refit),
            tag("div", tag("table", tag("thead", head), tag("tbody", *body)), class_="scroll"),
        )

    def _pager(self, count: int) -> list[Markup]:
        if count <= PAGE:
            return []
        first, last = self._first, min(self._first + PAGE, count)
        return [
            button("Previous", "turn", first - PAGE, disabled=first == 0),
            tag("span", f"{first + 1:,} to {last:,} of {count:,}", class_="hint"),
            button("Next", "turn", last, disabled=last == count),
        ]

    def _row(self, at: int, edited: bool) -> Markup:
        name, (role, codes) = self._names[at], (f"role-{at}", f"codes-{at}")
        chart, summary, gaps = self._profile(name)
        roles = dict(zip(ROLES, ROLES, strict=True))
        scored = "scored" if name in self.table.scored_columns else "unscored"
        return tag(
            "tr",
            tag("td", name, title=name),
            tag(
                "td",
                menu(roles, self._fields[role], "edit", name=role, aria_label=f"Role of {name}"),
            ),
            tag("td", chart),
            tag("td", summary, class_="summary", title=summary),
            tag(
                "td",
                f"{gaps:,} ({share_text(gaps / len(self.table))})" if gaps else "",
                class_="number",
            ),
            tag(
                "td",
                text_field(
                    self._fields[codes], None, name=codes, aria_label=f"Missing codes of {name}"
                ),
            ),
            class_=f"{scored} edited" if edited else scored,
        )
