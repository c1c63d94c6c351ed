"""What to look at next, in plain words."""

import numpy as np
from markupsafe import Markup

from workbench.feedback import highest
from workbench.state.rows import mask_of
from workbench.views.compare.barcodes import short_name
from workbench.views.compare.comparison import Comparison, ComparisonPane, Side
from workbench.views.compare.interactive import Interactive
from workbench.views.formats import cell_text
from workbench.views.html import Action, button, line, tag

_AMONG_TOP = 10
_FROM_EACH = 2


def disputed(pair: tuple[Side, Side], labelled: np.ndarray) -> list[int]:
    """Of each side's top unlabelled rows, those that the other side ranks furthest down."""
    unlabelled = ~mask_of(labelled, len(pair[0].scores))
    rows = []
    for side, other in (pair, pair[::-1]):
        top = highest(side.scores, _AMONG_TOP, unlabelled)
        falls = other.ranks[top] - side.ranks[top]
        rows += top[highest(falls, _FROM_EACH, falls > 0)].tolist()
    return rows


class Hints(ComparisonPane):
    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison)
        self._rows: list[int] = []
        actions = {"pair": self._open, "rows": lambda _: self.bench.selection.pick(self._rows)}
        self.layout = Interactive(
            self.link, "hints", actions, sizing_mode="stretch_width", height=26, margin=(1, 6)
        )
        comparison.on(self._paint, "selection", "labels")

    def _open(self, action: Action) -> None:
        evidence = self.comparison.evidence
        pair = evidence.recommended[int(action.value)]
        self.bench.selection.select_components(evidence.fit.ids[at] for at in pair)

    def _paint(self) -> None:
        self.layout.show(
            line(tag("b", "Next:"), *self._trouble(), *self._next_pair(), *self._next_rows())
        )

    def _trouble(self) -> list[Markup]:
        fit = self.comparison.evidence.fit
        failed = [f"{id} was left out. {why}" for id, why in fit.failures.items()]
        degenerate = [id for id, each in zip(fit.ids, fit.health, strict=True) if each.degenerate]
        if degenerate:
            failed.append(f"Degenerate: {', '.join(degenerate)}. Components says why.")
        return [_advice(" ".join(failed), class_="error")] if failed else []

    def _next_pair(self) -> list[Markup]:
        evidence = self.comparison.evidence
        reasons = ("least", "one may be wrong"), ("most", "one may be spare")
        return [
            _advice(
                f"{evidence.fit.ids[a]} and {evidence.fit.ids[b]} agree {how} "
                f"(τ {evidence.agreement.tau[a, b]:.2f}), so {meaning}.",
                button("Open", "pair", at, aria_label=f"Open the pair that agrees {how}"),
            )
            for at, ((a, b), (how, meaning)) in enumerate(
                zip(evidence.recommended, reasons, strict=False)
            )
        ]

    def _next_rows(self) -> list[Markup]:
        pair = self.comparison.pair
        self._rows = disputed(pair, self.bench.labels.judgements.positions) if pair else []
        if not pair or not self._rows:
            return []
        names = (short_name(cell_text(name)) for name in self.table.frame.index[self._rows])
        text = f"Label rows {', '.join(names)}: {pair[0].name} and {pair[1].name} dispute them."
        return [_advice(text, button("Show", "rows", aria_label="Show the disputed rows"))]


def _advice(text: str, *buttons: Markup, class_: str = "") -> Markup:
    words = tag("span", text, class_=f"clip two-lines {class_}", data_tip=text)
    return tag("span", words, *buttons, class_="advice")
