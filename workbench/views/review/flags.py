"""Which rows are flagged, how many of them are anomalies, and what the flags miss."""

from markupsafe import Markup

from workbench.errors import WorkbenchError
from workbench.feedback import Estimate
from workbench.feedback.flags import ENOUGH_LABELS, ENOUGH_OF_EACH, FLAG_CHANCE
from workbench.state.review import AUDIT_ROWS
from workbench.state.tally import Tally
from workbench.tables.notes import counted
from workbench.views.html import Action, button, line, tag
from workbench.views.link import Link

CUTS = {
    "budget": "a review budget, not a count of anomalies",
    "labels": f"each has a chance of {FLAG_CHANCE:.0%} or more",
    "inheritance": "by the saved model's threshold",
}


class Flags:
    def __init__(self, link: Link) -> None:
        self.link, self.bench = link, link.bench
        self.actions = {
            "budget": self._set_budget,
            "automatic": lambda _: self.bench.ranker.set_budget(None),
            "audit": lambda action: self.bench.review.audit(int(action.value)),
        }

    def _set_budget(self, action: Action) -> None:
        if action.input and not action.input.isdigit():
            raise WorkbenchError(f"A review budget is a whole number of rows, not {action.input}.")
        self.bench.ranker.set_budget(int(action.input) if action.input else None)

    def markup(self) -> list[Markup]:
        tally = self.bench.review.tally(self.link.ranking)
        flagged = tag("b", f"{counted(tally.flagged, 'row')} flagged")
        parts = [
            tag("p", flagged, f": {CUTS[tally.ranking.cut_by]}."),
            self._budget(tally),
            tag("p", _waiting(tally), class_="waiting"),
            tag("p", _missed(tally), class_="missed"),
            self._audit(),
        ]
        return [tag("div", *parts, class_="stack scroll")]

    def _budget(self, tally: Tally) -> Markup:
        now = tally.ranking
        chosen = now.settings.budget
        field = tag(
            "input",
            type="number",
            min=0,
            value=chosen,
            placeholder=tally.flagged,
            data_action="budget",
            aria_label="Review budget",
            style="width:80px",
        )
        text = "Automatic"
        if now.suggested is not None:
            text = f"Suggested: {int((now.scores >= now.suggested).sum()):,} rows"
        pressed = str(chosen is None).lower()
        return line("Budget", field, button(text, "automatic", aria_pressed=pressed))

    def _audit(self) -> Markup:
        if left := len(self.bench.review.auditing):
            return line(button("Stop the audit", "audit", 0), f"{left:,} to go")
        return line(button(f"Audit {AUDIT_ROWS} random rows", "audit", AUDIT_ROWS))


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
