"""The form for writing or editing one rule."""

from collections.abc import Iterable

from workbench.errors import WorkbenchError
from workbench.rules import NORMAL, Condition, Rule, checked, mask_all
from workbench.tables.notes import counted
from workbench.views import widgets
from workbench.views.describe.condition_line import ConditionLine
from workbench.views.describe.fields import WRAP, KindField, form
from workbench.views.link import Link
from workbench.views.markup import tag
from workbench.views.pane import Pane

# By their owners in the selection.
BRUSH_NAMES = {
    "scatter": "the brush on the map",
    "score-axis": "the brush on the anomaly score",
    "violins": "the brush on Scores",
    "rank-scatter": "the brush on ranks",
    "components": "the selected components",
    "search": "the search",
    "label filter": "the filter on labels",
    "pick": "the clicked rows",
}


class RuleEditor(Pane):
    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self._edited: Rule | None = None
        self._about_brush = ""
        self._lines: list[ConditionLine] = []
        self._kind = KindField(link, "Kind", "kinds…", width=130)
        self._conditions = widgets.column(sizing_mode="stretch_width", styles={"flex": "none"})
        self._outcome = self.markup("rule-outcome")
        words = [self.markup(sizing_mode=None).show(x) for x in ("A row is of the kind", "if")]
        self.layout = form(
            widgets.row(words[0], self._kind.text, self._kind.menu, words[1], styles=WRAP),
            self._conditions,
            widgets.row(
                self.button("and…", lambda: self._show([*self._lines, self._line(None)])),
                self._outcome,
                self.button("Cancel", lambda: self._show([])),
                self.button("Save rule", self._save, css_classes=["primary"]),
            ),
        )

    def edit(self, rule: Rule) -> None:
        self._edited, self._about_brush = rule, ""
        self._open(rule.conditions, rule.kind)

    def write(self, kind: str) -> None:
        """Begin a new rule from the brushed ranges, and say what else was brushed."""
        selection = self.bench.selection
        self._edited, self._about_brush = None, ""
        if selection.active:
            lost = [BRUSH_NAMES.get(x, "the other selected rows") for x in selection.undescribed]
            self._about_brush = f"You selected {counted(len(selection.positions), 'row')}. "
            self._about_brush += f"A rule cannot keep {' or '.join(lost)}. " * bool(lost)
        self._open(selection.conditions, kind)

    def _open(self, conditions: Iterable[Condition], kind: str) -> None:
        self._kind.show(kind, [*self.bench.rules.colours, NORMAL])
        self._show([self._line(condition) for condition in conditions] or [self._line(None)])

    def _line(self, condition: Condition | None) -> ConditionLine:
        return ConditionLine(self.link, condition, self._paint_outcome, self._remove)

    def _remove(self, line: ConditionLine) -> None:
        if line in self._lines:
            self._show([each for each in self._lines if each is not line] or [self._line(None)])

    def _show(self, lines: list[ConditionLine]) -> None:
        """Show these conditions. With none, the form closes."""
        self._lines, self._conditions.objects = lines, [line.layout for line in lines]
        self._paint_outcome()
        self.layout.visible = bool(lines)

    def _paint_outcome(self) -> None:
        try:
            conditions = checked([line.condition for line in self._lines], self.table)
            rows = mask_all(conditions, self.table.frame).sum()
            outcome = f"These conditions match {counted(int(rows), 'row')}."
        except WorkbenchError:  # Saving names the cause. Until then the form is only unfinished.
            outcome = ""
        style = "error" if "cannot" in self._about_brush else "hint"
        self._outcome.show(tag("p", self._about_brush, outcome, class_=style))

    def _save(self) -> None:
        if not (conditions := [line.condition for line in self._lines]):
            return  # an earlier click has saved it
        if self._edited is None:
            self.bench.rules.add(conditions, self._kind.entered())
        else:
            rule = as_seen(self.bench.rules, self._edited.id, str(self._edited))
            self.bench.rules.edit(rule, conditions, self._kind.entered(), as_seen=self._edited)
        self._show([])


def as_seen(rules: Iterable[Rule], rule_id: str, wording: str) -> Rule:
    """Return the rule with this id, unless its kind or conditions are no longer those seen."""
    rule = next((each for each in rules if each.id == rule_id), None)
    if rule is None:
        raise WorkbenchError(f"The rule “{wording}” has been deleted.")
    if str(rule) != wording:
        raise WorkbenchError(
            f"The rule has been changed to “{rule}” since you saw it, so nothing was done. "
            "Edit opens it as it is now."
        )
    return rule
