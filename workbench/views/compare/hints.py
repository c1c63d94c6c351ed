"""What to look at next, in plain words."""

import numpy as np
from markupsafe import Markup

from workbench.feedback import highest
from workbench.state.rows import mask_of
from workbench.views.compare.barcodes import short_name
from workbench.views.compare.comparison import Comparison, ComparisonPane, Side
from workbench.views.formats import cell_text
from workbench.views.markup import button, line, tag

_AMONG_TOP = 10
_FROM_EACH = 2


def disputed(pair: tuple[Side, Side], labelled: np.ndarray) -> list[int]:
    """Return those of each side's top unlabelled rows that the other ranks furthest down."""
    unlabelled = ~mask_of(labelled, len(pair[0].scores))
    rows = []
    for side, other in (pair, pair[::-1]):
        top = highest(side.scores, _AMONG_TOP, unlabelled)
        falls = other.ranks[top] - side.ranks[top]
        rows += top[highest(falls, _FROM_EACH, falls > 0)].tolist()
    return rows


class Hints(ComparisonPane):
    stylesheet = """
    .advice { font-size: 12px; display: flex; align-items: center; gap: 6px; min-width: 0; }
    .line { gap: 18px; }
    .line > b { margin-right: -12px; }
    button { padding: 1px 8px; }
    """

    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison)
        self.layout = self._html = self.markup("hints", height=26, margin=(1, 6))
        self.on(self._paint, self.bench.selection.param.components, self.bench.labels)

    def _paint(self) -> None:
        self._html.show(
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
        evidence, advice = self.comparison.evidence, []
        reasons = ("least", "one may be wrong"), ("most", "one may be spare")
        for (a, b), (how, meaning) in zip(evidence.recommended, reasons, strict=False):
            ids, tau = (evidence.fit.ids[a], evidence.fit.ids[b]), evidence.agreement.tau[a, b]
            click = self._html.bind(self.bench.selection.select_components, ids)
            opens = button("Open", click, aria_label=f"Open the pair that agrees {how}")
            text = f"{' and '.join(ids)} agree {how} (τ {tau:.2f}), so {meaning}."
            advice.append(_advice(text, opens))
        return advice

    def _next_rows(self) -> list[Markup]:
        pair = self.comparison.pair
        if not pair or not (rows := disputed(pair, self.bench.labels.judgements.positions)):
            return []
        names = (short_name(cell_text(name)) for name in self.table.frame.index[rows])
        text = f"Label rows {', '.join(names)}: {pair[0].name} and {pair[1].name} dispute them."
        click = self._html.bind(self.bench.selection.pick, tuple(rows))
        return [_advice(text, button("Show", click, aria_label="Show the disputed rows"))]


def _advice(text: str, *buttons: Markup, class_: str = "") -> Markup:
    words = tag("span", text, class_=f"clip two-lines {class_}", title=text)
    return tag("span", words, *buttons, class_="advice")
