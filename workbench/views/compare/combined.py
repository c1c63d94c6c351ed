"""The validation view's ranking: all the components, weighted, and whether it has settled."""

import numpy as np
import panel as pn
import param

from workbench.ensembles import combine
from workbench.feedback import highest
from workbench.state.ranking import Ranking
from workbench.tables.notes import counted
from workbench.views import theme, widgets
from workbench.views.compare import barcodes
from workbench.views.compare.comparison import Comparison
from workbench.views.markup import tag

LISTED = 50
RECENT_LABELS = 5
SETTLED_SHARE = 0.9  # of the top rows, which must have stayed there
_SLIDER_STEPS = 1_000
_SLIDER_STYLE = """
.bk-slider-title { display: none; }
:host .bk-input-group { padding: 0 4px; box-sizing: border-box; }
:host .noUi-handle.noUi-handle { background: #24405f; border: 0; box-shadow: none; }
"""


class CombinedRanking(barcodes.BarcodePane):
    first = param.Integer(1, doc="The rank that the list starts at.")

    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison, "combined")
        self._last_start = max(len(self.table.frame) - LISTED + 1, 1)
        self._ranking: Ranking | None = None
        self._listed = np.arange(0)
        self._verdict = self.markup("verdict")
        self._typed = widgets.NumberInput(
            label="From rank", value=1, width=128, css_classes=["small", "labelled"]
        )
        self._slider = pn.widgets.IntSlider(
            label="Rank",
            end=_SLIDER_STEPS,
            tooltips=False,
            sizing_mode="stretch_width",
            align="center",
            margin=0,
            stylesheets=[_SLIDER_STYLE],
        )
        self._slider.param.watch(
            lambda slid: self._start_at(self._last_start ** (slid.new / _SLIDER_STEPS)),
            "value_throttled",
        )
        controls = widgets.row(self.on_change(self._typed, self._start_at), self._slider)
        self.layout = theme.card(widgets.column(self._verdict, controls, self.html))
        bench = self.bench
        self.on(
            self._paint, self.link.param.ranking, bench.labels, bench.selection, self.param.first
        )

    def _start_at(self, rank: float | None) -> None:
        self.first = round(min(max(rank or 1, 1), self._last_start))
        self._typed.show(self.first)
        along = np.log(self.first) / np.log(max(self._last_start, 2))
        self._slider.value = round(_SLIDER_STEPS * along)

    def _paint(self) -> None:
        ranking = self.comparison.ranking
        if ranking is not self._ranking and (verdict := self._judge(ranking, self._ranking)):
            self._verdict.show(
                theme.heading("Combined", "The weighted ensemble alone."),
                tag("p", tag("b", f"{verdict[0]}: "), verdict[1], style="font-size:12px"),
            )
            self._ranking = ranking
        if self.changed("list", ranking, self.first):
            self._draw(ranking)
        self.mark(self._listed)

    def _judge(self, ranking: Ranking, shown: Ranking | None) -> tuple[str, str] | None:
        """Return whether the ranking has settled, and why; or None if a refit is about to land."""
        if (wanted := 2 * RECENT_LABELS - len(ranking.judgements)) > 0:
            return "Too early to tell", f"label {counted(wanted, 'more row')}."
        if shown is not None and shown.fit is not ranking.fit:
            cause, before = "the last refit", highest(shown.base, LISTED)
        elif (now := self.bench.project.now).fit is ranking.fit:
            cause = f"the last {RECENT_LABELS} labels"
            weights = now.weights_from(ranking.judgements.take(slice(-RECENT_LABELS)))
            before = highest(combine(ranking.fit.scores, weights, ranking.combination), LISTED)
        else:
            return None
        new = len(np.setdiff1d(highest(ranking.base, LISTED), before))
        state = "Settled" if 1 - new / len(before) >= SETTLED_SHARE else "Still moving"
        return state, f"{cause} changed {new} of the top {len(before)}."

    def _draw(self, ranking: Ranking) -> None:
        first = self.first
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
            for at, (name, barcode) in enumerate(self.barcodes(positions))
        )
        self.html.show(
            tag(
                "div",
                self.listing(positions, *rows),
                class_="scroll",
                data_subject=first,
                style=f"--rank:{len(str(first + LISTED))}.4ch",
            ),
            theme.legend(theme.ramp(barcodes.CELL_COLOURS, "low", "high"), *barcodes.label_key()),
        )
