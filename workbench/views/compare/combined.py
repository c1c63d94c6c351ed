"""The validation view's ranking: all the components, weighted, and whether it has settled."""

import numpy as np
from markupsafe import Markup

from workbench.ensembles import combine
from workbench.feedback import highest
from workbench.state.ranking import Ranking
from workbench.tables.notes import counted
from workbench.views import theme
from workbench.views.compare import barcodes
from workbench.views.compare.comparison import Comparison, ComparisonPane
from workbench.views.compare.interactive import Interactive
from workbench.views.html import Action, line, tag

LISTED = 50
RECENT_LABELS = 5
SETTLED_SHARE = 0.9  # of the top rows, which must have stayed there
_SLIDER_STEPS = 1_000


class CombinedRanking(ComparisonPane):
    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison)
        self._first = 1  # the rank that the list starts at
        self._last_start = max(len(self.table.frame) - LISTED + 1, 1)
        self._ranking: Ranking | None = None
        self._verdict = Markup()
        self._listed = np.arange(0)
        actions = barcodes.actions(self.bench) | {"slide": self._slide, "rank": self._type}
        self._html = Interactive(self.link, "combined", actions)
        self.layout = theme.card(self._html)
        comparison.on(self._paint, "ranking", "labels", "selection", "combined")

    def _slide(self, action: Action) -> None:
        self._start_at(self._last_start ** (float(action.input) / _SLIDER_STEPS))

    def _type(self, action: Action) -> None:
        self._start_at(float(action.input or 1))

    def _start_at(self, rank: float) -> None:
        self._first = round(min(max(rank, 1), self._last_start))
        self.link.touch("combined")

    def _paint(self) -> None:
        ranking = self.comparison.ranking
        if ranking is not self._ranking:
            self._verdict = self._judge(ranking, self._ranking)
            self._ranking = ranking
        if self.changed("list", ranking, self._first):
            self._draw(ranking)
        self._html.marks = barcodes.marks(self.bench, self._listed)

    def _judge(self, ranking: Ranking, shown: Ranking | None) -> Markup:
        if shown is not None and shown.fit is not ranking.fit:
            cause, before = "the last refit", highest(shown.base, LISTED)
        elif len(ranking.judgements) >= 2 * RECENT_LABELS:
            cause = f"the last {RECENT_LABELS} labels"
            if (now := self.bench.project.now).fit is not ranking.fit:
                return self._verdict  # a refit is about to land
            weights = now.weights_from(ranking.judgements.take(slice(-RECENT_LABELS)))
            before = highest(combine(ranking.fit.scores, weights, ranking.combination), LISTED)
        else:
            wanted = counted(2 * RECENT_LABELS - len(ranking.judgements), "more row")
            return tag("p", tag("b", "Too early to tell: "), f"label {wanted}.", class_="verdict")
        new = len(np.setdiff1d(highest(ranking.base, LISTED), before))
        state = "Settled" if 1 - new / len(before) >= SETTLED_SHARE else "Still moving"
        why = f"{cause} changed {new} of the top {len(before)}."
        return tag("p", tag("b", f"{state}: "), why, class_="verdict")

    def _draw(self, ranking: Ranking) -> None:
        evidence, first = self.comparison.evidence, self._first
        self._listed = positions = highest(ranking.base, first - 1 + LISTED)[first - 1 :]
        scores = ranking.base[positions]
        rows = (
            tag(
                "div",
                tag("span", first + at, class_="rank"),
                barcode,
                class_="row",
                data_link=positions[at],
                data_tip=f"Row {name}, score {scores[at]:.3f}\nrank {first + at:,}",
            )
            for at, (name, barcode) in enumerate(barcodes.barcodes(evidence, positions))
        )
        slider = tag(
            "input",
            type="range",
            max=_SLIDER_STEPS,
            value=round(_SLIDER_STEPS * np.log(first) / np.log(max(self._last_start, 2))),
            class_="grow",
            data_action="slide",
            aria_label="Rank slider",
        )
        typed = tag("input", type="number", value=first, data_action="rank", aria_label="From rank")
        self._html.show(
            theme.heading("Combined", "The weighted ensemble alone."),
            self._verdict,
            line(tag("span", "from", class_="hint"), typed, slider),
            tag(
                "div",
                barcodes.listing(evidence, positions, *rows),
                class_="scroll",
                style=f"--rank:{len(str(first + LISTED))}.4ch",
            ),
            theme.legend(theme.ramp(barcodes.CELL_COLOURS, "low", "high"), *barcodes.label_key()),
        )
