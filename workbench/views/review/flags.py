"""Which rows are flagged, how many of them are anomalies, and what the flags miss."""

from workbench.errors import WorkbenchError
from workbench.feedback import Estimate
from workbench.feedback.flags import ENOUGH_LABELS, ENOUGH_OF_EACH, FLAG_CHANCE
from workbench.state.review import AUDIT_ROWS
from workbench.state.tally import Tally
from workbench.tables.notes import counted
from workbench.views import widgets
from workbench.views.link import Link
from workbench.views.markup import tag
from workbench.views.pane import Pane

CUTS = {
    "budget": "a review budget, not a count of anomalies",
    "labels": f"each has a chance of {FLAG_CHANCE:.0%} or more",
    "inheritance": "by the saved model's threshold",
}


class Flags(Pane):
    def __init__(self, link: Link) -> None:
        super().__init__(link)
        review = self.bench.review
        self._cut, self._estimates, self._to_go = self.markup(), self.markup(), self.markup()
        self._budget = self.on_change(
            widgets.NumberInput(label="Budget", value=None, width=130, css_classes=["labelled"]),
            self._set_budget,
        )
        self._automatic = self.on_change(
            widgets.Toggle(label="Automatic"),
            lambda on: self._set_budget(None if on else review.tally(link.ranking).flagged),
        )
        self._audit = self.button(f"Audit {AUDIT_ROWS} random rows", review.audit)
        self._stop = self.button("Stop the audit", lambda: review.audit(0))
        self._cut.styles = self._estimates.styles = {"flex": "none"}
        self.layout = widgets.column(
            self._cut,
            widgets.row(self._budget, self._automatic),
            self._estimates,
            widgets.row(self._audit, self._stop, self._to_go),
            styles={"overflow": "auto", "scrollbar-width": "thin"},
        )

    def paint(self) -> None:
        now, left = self.link.ranking, len(self.bench.review.auditing)
        tally, budget = self.bench.review.tally(now), self.bench.ranker.settings.budget
        flagged = tag("b", f"{counted(tally.flagged, 'row')} flagged")
        self._cut.show(tag("p", flagged, f": {CUTS[now.cut_by]}.", class_="flagged"))
        self._budget.show(budget, placeholder=str(tally.flagged))
        automatic = "Automatic"
        if now.suggested is not None:
            automatic = f"Suggested: {int((now.scores >= now.suggested).sum()):,} rows"
        self._automatic.show(budget is None, label=automatic)
        self._estimates.show(
            tag("p", _waiting(tally), class_="waiting"), tag("p", _missed(tally), class_="missed")
        )
        self._audit.visible, self._stop.visible = not left, bool(left)
        self._to_go.show(tag("p", f"{left:,} to go" if left else ""))

    def _set_budget(self, rows: float | None) -> None:
        if rows is not None and rows % 1:
            raise WorkbenchError(f"A review budget is a whole number of rows, not {rows:g}.")
        self.bench.ranker.set_budget(None if rows is None else int(rows))


def _waiting(tally: Tally) -> str:
    if not tally.waiting:
        return "No flagged row is waiting for review."
    text = f"{tally.waiting:,} of them are not reviewed"
    if tally.expected is None:
        return (
            f"{text}. After {ENOUGH_LABELS} reviews with {ENOUGH_OF_EACH} of each answer, "
            "the labels suggest a cut-off."
        )
    return f"{text}, and hold {_about(tally.expected)}."


def _missed(tally: Tally) -> str:
    if tally.missed is None:
        return "Only a random audit can tell what the flags miss."
    found = f"The audit found {tally.audited.sum():,} in {counted(len(tally.audited), 'row')}"
    return f"{found}: the unflagged rows hold {_about(tally.missed)}."


def _about(estimate: Estimate) -> str:
    if not estimate.expected:
        return f"up to {estimate.high:,.0f} anomalies"
    count = counted(round(estimate.expected), "anomaly", "anomalies")
    return f"about {count} (likely {estimate.low:,.0f} to {estimate.high:,.0f})"
