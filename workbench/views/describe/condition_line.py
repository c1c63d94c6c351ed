"""One condition of a rule, as menus and a plain value. Nothing that is typed is ever run."""

from collections.abc import Callable

from workbench.conditions.condition import GAP_TESTS, MEMBERSHIPS
from workbench.conditions.moments import are_times_of_day
from workbench.conditions.wording import shown
from workbench.errors import WorkbenchError
from workbench.rules import Condition, checked, in_words, levels_for, operators_for
from workbench.rules.checking import OPERATORS_BY_ROLE
from workbench.views import widgets
from workbench.views.describe.fields import WRAP, Picker
from workbench.views.formats import shorten
from workbench.views.link import Link
from workbench.views.markup import button, line, tag
from workbench.views.pane import Pane

MOST_IN_MENU = 300


class ConditionLine(Pane):
    """Edits `condition`, or with None a blank one. One that no longer fits can only be removed."""

    def __init__(
        self,
        link: Link,
        condition: Condition | None,
        changed: Callable[[], object],
        remove: Callable[["ConditionLine"], object],
    ) -> None:
        super().__init__(link)
        self._changed = changed
        self._text = self.markup(sizing_mode=None)
        usable = (name for name, role in self.table.roles.items() if role in OPERATORS_BY_ROLE)
        columns = list(dict.fromkeys([*self.table.scored_columns, *usable]))
        leave = self.button("✕", lambda: remove(self), tip="Remove this condition")
        try:
            condition = condition and checked([condition], self.table)[0]
        except WorkbenchError as error:
            assert condition is not None
            self.condition = condition
            self._text.show(tag("p", in_words([condition])), tag("p", error, class_="error"))
            self.layout = widgets.row(self._text, leave)
            return
        self._column = widgets.Select(label="Column", options=columns, width=150)
        self._test = widgets.Select(label="Test", width=110)
        self._value = widgets.TextInput(label="Value", width=140)
        self._levels = Picker("add…", self._enter, label="Value to add", width=70)
        self.on_change(self._column, lambda column: self._set(self._blank(column)))
        self.on_change(self._test, self._set_operator)
        self.on_change(self._value, self._enter)
        parts = self._column, self._test, self._text, self._value, self._levels, leave
        self.layout = widgets.row(*parts, styles=WRAP)
        self._show(condition or self._blank(columns[0]))

    def _blank(self, column: str, operator: str | None = None) -> Condition:
        blank = Condition(column, operator or operators_for(column, self.table)[0], "")
        return blank._replace(value=()) if blank.test in MEMBERSHIPS else blank

    def _set_operator(self, operator: str) -> None:
        old, new = self.condition, self._blank(self.condition.column, operator)
        if old.part == new.part and (old.test in MEMBERSHIPS) == (new.test in MEMBERSHIPS):
            new = new._replace(value="" if old.value is None else old.value)
        self._set(new)

    def _enter(self, text: str) -> None:
        old = self.condition
        if old.test not in MEMBERSHIPS:
            self._set(old._replace(value=text))
        elif text:
            self._set(old._replace(value=(*old.value, text)))

    def _leave_out(self, value: object) -> None:
        if (old := self.condition).test in MEMBERSHIPS:
            self._set(old._replace(value=tuple(each for each in old.value if each != value)))

    def _set(self, condition: Condition) -> None:
        self._show(condition)
        self._changed()

    def _show(self, condition: Condition) -> None:
        self.condition, cells = condition, self.table.frame[condition.column]
        operators, example = operators_for(condition.column, self.table), ""
        if cells.dtype.kind == "M" and are_times_of_day(cells):
            operators = tuple(x for x in operators if "weekday" not in x or x == condition.operator)
            example = "such as 18:00"
        elif cells.dtype.kind == "M":
            example = "2025-03-31 18:00"
        is_list = condition.test in MEMBERSHIPS
        chosen = {shown(value): value for value in condition.value} if is_list else {}
        levels = list(map(shown, levels_for(condition, self.table))) if is_list else []
        has_menu = 0 < len(levels) <= MOST_IN_MENU
        self._column.show(condition.column)
        self._test.show(condition.operator, options={_spoken(each): each for each in operators})
        self._value.show(
            "" if is_list or condition.value is None else shown(condition.value),
            placeholder="add, then Enter" if is_list else "" if condition.part else example,
            visible=not has_menu and condition.test not in GAP_TESTS,
        )
        self._levels.offer(text for text in levels if has_menu and text not in chosen)
        self._levels.visible = has_menu
        chips = [
            button(
                f"{shorten(text, 24)} ×",
                self._text.bind(self._leave_out, value),
                title=f"Leave out {text}",
            )
            for text, value in chosen.items()
        ]
        self._text.show(line(*chips, class_="wrap")).visible = bool(chips)


def _spoken(operator: str) -> str:
    if operator.endswith("not in"):
        return operator.removesuffix("not in") + "is none of"
    return operator.removesuffix("in") + "is one of" if operator.endswith("in") else operator
