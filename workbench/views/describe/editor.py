"""A form for one rule. It is made of menus and plain values: nothing typed is ever run."""

from collections.abc import Callable, Iterable
from functools import partial

from markupsafe import Markup

from workbench.conditions.condition import GAP_TESTS, MEMBERSHIPS
from workbench.conditions.wording import shown
from workbench.rules import NORMAL, Condition, levels_for, operators_for
from workbench.views.formats import shorten
from workbench.views.html import Action, asset, button, line, menu, tag
from workbench.views.link import Link
from workbench.views.pane import Pane

MOST_IN_MENU = 300


class RuleEditor(Pane):
    stylesheet = asset(__file__, "describe.css")

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self._rule_id: str | None = None
        self._kind = ""
        self._conditions: list[Condition] = []
        self._columns = list(self.table.scored_columns)
        steps = {
            "column": self._set_column,
            "operator": self._set_operator,
            "include": self._include,
            "exclude": self._exclude,
            "more": lambda _: self._conditions.append(self._blank(self._columns[0])),
            "fewer": lambda action: self._conditions.pop(int(action.value)),
        }
        actions = {name: partial(self._step, step) for name, step in steps.items()}
        self.layout = self.form(
            "rule-editor", {**actions, "save": self._save, "cancel": self._close}
        )

    def open(self, conditions: Iterable[Condition], kind: str, rule_id: str | None = None) -> None:
        """Edit the rule with this id, or else a new one."""
        self._rule_id, self._kind = rule_id, kind
        usable = [condition for condition in conditions if self._fits(condition)]
        self._conditions = usable or [self._blank(self._columns[0])]
        self._paint()

    def _fits(self, condition: Condition) -> bool:
        return condition.column in self._columns and condition.operator in self._operators(
            condition
        )

    def _operators(self, condition: Condition) -> tuple[str, ...]:
        return operators_for(condition.column, self.table)

    def _blank(self, column: str, operator: str | None = None) -> Condition:
        blank = Condition(column, operator or operators_for(column, self.table)[0], "")
        return blank._replace(value=()) if blank.test in MEMBERSHIPS else blank

    def _close(self, _: Action) -> None:
        self._conditions = []
        self.layout.show()

    def _save(self, action: Action) -> None:
        self._read(action)
        if self._rule_id is None:
            self.bench.rules.add(self._conditions, self._kind)
        else:
            self.bench.rules.edit(self._rule_id, self._conditions, self._kind)
        self._close(action)

    def _read(self, action: Action) -> None:
        """Typing sends nothing: each action brings the fields with it."""
        self._kind = action.fields["kind"]
        self._conditions = [
            condition._replace(value=action.fields.get(f"value-{at}", condition.value))
            for at, condition in enumerate(self._conditions)
        ]

    def _step(self, step: Callable[[Action], object], action: Action) -> None:
        if int(action.value.partition(" ")[0] or 0) < len(self._conditions):  # else a late click
            self._read(action)
            step(action)
            self._paint()

    def _set_column(self, action: Action) -> None:
        self._conditions[int(action.value)] = self._blank(self._columns[int(action.input)])

    def _set_operator(self, action: Action) -> None:
        old = self._conditions[int(action.value)]
        new = self._blank(old.column, action.input)
        if old.part == new.part and (old.test in MEMBERSHIPS) == (new.test in MEMBERSHIPS):
            new = new._replace(value="" if old.value is None else old.value)
        self._conditions[int(action.value)] = new

    def _include(self, action: Action) -> None:
        old = self._conditions[int(action.value)]
        if action.input:
            self._conditions[int(action.value)] = old._replace(value=(*old.value, action.input))

    def _exclude(self, action: Action) -> None:
        at, place = map(int, action.value.split())
        old = self._conditions[at]
        self._conditions[at] = old._replace(value=old.value[:place] + old.value[place + 1 :])

    def _paint(self) -> None:
        names = (tag("option", value=name) for name in (*self.bench.rules.colours, NORMAL))
        kind = tag(
            "input", type="text", name="kind", value=self._kind, list="kinds", aria_label="Kind"
        )
        self.layout.show(
            tag(
                "div",
                line("A row is of the kind", kind, tag("datalist", *names, id="kinds"), "if"),
                *(self._line(at, condition) for at, condition in enumerate(self._conditions)),
                line(
                    button("and…", "more"),
                    tag("span", class_="grow"),
                    button("Cancel", "cancel"),
                    button("Save rule", "save", class_="primary", type="submit"),
                ),
                class_="form",
            )
        )

    def _line(self, at: int, condition: Condition) -> Markup:
        columns = {place: shorten(name, 40) for place, name in enumerate(self._columns)}
        column = self._columns.index(condition.column)
        operators = {name: _spoken(name) for name in self._operators(condition)}
        return line(
            menu(columns, column, "column", data_value=at, aria_label="Column"),
            menu(operators, condition.operator, "operator", data_value=at, aria_label="Test"),
            *self._values(at, condition),
            button(
                "✕", "fewer", at, title="Remove this condition", disabled=len(self._conditions) < 2
            ),
            class_="wrap",
        )

    def _values(self, at: int, condition: Condition) -> list[Markup]:
        if condition.test in GAP_TESTS:
            return []
        field = {"type": "text", "size": 12, "aria_label": "Value"}
        if condition.test not in MEMBERSHIPS:
            return [tag("input", name=f"value-{at}", value=shown(condition.value), **field)]
        chosen = list(map(shown, condition.value))
        chips = [
            button(f"{shorten(text, 24)} ×", "exclude", f"{at} {place}", title=f"Leave out {text}")
            for place, text in enumerate(chosen)
        ]
        levels = list(map(shown, levels_for(condition, self.table)))
        if not 0 < len(levels) <= MOST_IN_MENU:
            typed = {"data_action": "include", "data_value": at, "placeholder": "add, then Enter"}
            return [*chips, tag("input", **typed, **field)]
        left = {text: shorten(text, 40) for text in levels if text not in chosen}
        return [
            *chips,
            menu({"": "add…", **left}, "", "include", data_value=at, aria_label="Value"),
        ]


def _spoken(operator: str) -> str:
    if operator.endswith("not in"):
        return operator.removesuffix("not in") + "is none of"
    return operator.removesuffix("in") + "is one of" if operator.endswith("in") else operator
