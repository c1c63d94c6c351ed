"""The feature subspace view: a polygon of the columns for each component."""

from dataclasses import replace

import numpy as np
import param
from bokeh.palettes import interp_palette
from markupsafe import Markup

from workbench.context import FAMILIES
from workbench.ensembles import BAGGINGS, Component
from workbench.errors import WorkbenchError
from workbench.state.jobs import Job
from workbench.views import theme, widgets
from workbench.views.compare.comparison import Comparison, ComparisonPane
from workbench.views.compare.detectors import corners
from workbench.views.compare.interactive import Interactive, at, points
from workbench.views.compare.parameters import describe
from workbench.views.glyph_matrix.figure import LIT
from workbench.views.markup import hint, line, tag

_PALEST = 0.35  # the opacity of a column with no variance
_PURPLES = interp_palette(("#c0add5", "#4a1486"), 7)  # as that opacity looks on white
_RIM = 52
_MOST_IN_SMALL_POLYGON = 45


class SubspaceView(ComparisonPane):
    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison)
        self._asked: dict[str, tuple[tuple[str, ...], Job]] = {}  # edits that may not have landed
        self._polygons: dict[tuple[str, tuple[str, ...]], Markup] = {}
        self._html = Interactive(self.link, "subspaces")
        self._hint = self.markup()
        bagging = widgets.Menu(label="Bagging", items=list(BAGGINGS))
        bagging.on_click(self.link.gesture(self._draw_again))
        self.layout = theme.card(widgets.column(widgets.row(self._hint, bagging), self._html))
        self.on(self._paint, self.bench.ensemble.refits)
        self.on(self._put_pair_first, self.bench.selection.param.components)

    def _put_pair_first(self) -> None:
        self._html.marks = {
            f"of {id}": "pair" for side in self.comparison.pair or () for id in side.ids
        }

    def _components(self) -> list[Component]:
        """Return them with the edits that are on their way, so that quick clicks add up."""
        fit = self.comparison.evidence.fit
        if fit is self.bench.ensemble.fit:
            self._asked = {id: asked for id, asked in self._asked.items() if not asked[1].done}
        return [
            replace(each, columns=self._asked[each.id][0]) if each.id in self._asked else each
            for each in fit.components
        ]

    def _use_column(self, id: str, column: str, wanted: bool) -> None:
        used = {name for each in self._components() if each.id == id for name in each.columns}
        if not used:
            raise WorkbenchError(f"{id} has been removed.")
        used = used | {column} if wanted else used - {column}
        columns = tuple(name for name in self.comparison.evidence.columns.scored if name in used)
        if not columns:
            raise WorkbenchError(f"{id} needs at least one column.")
        self._asked[id] = columns, self.bench.ensemble.update(id, columns=columns, wait=False)

    def _draw_again(self, chosen: param.parameterized.Event) -> None:
        self.bench.ensemble.set_bagging(chosen.new, wait=False)

    def _paint(self) -> None:
        columns = self.comparison.evidence.columns
        components = sorted(self._components(), key=lambda each: each.detector not in FAMILIES)
        self._polygons = {
            key: self._polygons.get(key) or self._polygon(*key)
            for key in ((each.id, each.columns) for each in components if each.columns)
        }
        figures = (
            tag(
                "figure",
                tag(
                    "figcaption",
                    tag("b", each.id, class_="clip", style="flex:none;max-width:60%"),
                    tag(
                        "span",
                        "refitting…" if each.id in self._asked else self._caption(each),
                        class_="clip",
                    ),
                    data_tip=describe(each),
                    class_="line",
                ),
                self._polygons[each.id, each.columns],
                data_link=f"of {each.id}",
                data_component=each.id,
            )
            for each in components
            if each.columns
        )
        least = 110 if len(columns.names) <= _MOST_IN_SMALL_POLYGON else 220
        how = f"{columns.caveat}Click a column to add or drop it."
        self._hint.show(line(hint(how), class_="heading"))
        self._html.show(
            tag("div", *figures, class_="polygons scroll", style=f"--least:{least}px"),
            theme.legend(
                theme.ramp(_PURPLES, "variance: low", "high"),
                theme.swatch("#c9ced6", "unused", "●"),
                tag("span", "inside: correlated columns lie close"),
                theme.swatch(LIT, "the pair", "▢"),
            ),
        )

    def _caption(self, component: Component) -> str:
        if component.detector in FAMILIES:
            return "derived"
        has_derived = self.comparison.evidence.fit.context.columns
        return "not derived" if has_derived and component.bagging == "all" else component.bagging

    def _polygon(self, id: str, used: tuple[str, ...]) -> Markup:
        columns = self.comparison.evidence.columns
        count = len(columns.names)
        rim = _RIM * corners(count)
        size = float(np.clip(0.8 * np.pi * _RIM / count, 1.2, 5))
        opacities = _PALEST + (1 - _PALEST) * columns.variances / (columns.variances.max() or 1)
        chosen = np.flatnonzero(np.isin(columns.names, used))

        def dot(column: int, place: complex, radius: float, part: str) -> Markup:
            name = columns.names[column]
            return tag(
                "circle",
                **at(place, "cx", "cy"),
                r=f"{radius if name in used else 0.5 * radius:.1f}",
                class_=f"{part} used" if name in used else part,
                fill_opacity=f"{opacities[column]:.2f}" if name in used else None,
                data_link=column,
                data_click=self._html.bind(self._use_column, id, name, name not in used),
                data_tip=f"{name}\nvariance {columns.variances[column]:.2g}",
            )

        core = 0.7 * abs(rim[0] + rim[1]) / 2
        inside = zip(chosen.tolist(), core * columns.map(chosen), strict=True)
        return tag(
            "svg",
            tag("polygon", points=points(rim)),
            *(dot(column, rim[column], size, "rim") for column in range(count)),
            *(dot(column, place, min(size, 3), "core") for column, place in inside),
            viewBox="-60 -60 120 120",
        )
