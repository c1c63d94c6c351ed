"""The list of components, where they are added, removed, given parameters and pinned."""

from dataclasses import replace
from functools import partial

import numpy as np
import param
from markupsafe import Markup

from workbench.detectors import pyod_catalogue
from workbench.ensembles import BUILT_IN, Component, Fit
from workbench.errors import WorkbenchError
from workbench.state.jobs import Job
from workbench.views import theme, widgets
from workbench.views.compare import parameters
from workbench.views.compare.comparison import Comparison, ComparisonPane
from workbench.views.glyph_matrix.geometry import TOP
from workbench.views.markup import button, tag

_HEADINGS = {
    "weight": "Its share of the combined score",
    "τ": "Its average Kendall's τ with the other components",
    "shared": f"How much of its top {TOP} another component has too, on average",
    "stable": "How much of its top stays on top when it is fitted again on other rows",
}


class ComponentList(ComparisonPane):
    stability = param.Dict({}, doc="By component id, as text. It comes later than the rest.")
    stylesheet = """
    th, td, td.hint { padding: 1px 2px; font-size: 11px; border: 0; }
    tr + tr td.hint { border-bottom: 1px solid #d9dde4; white-space: normal; max-width: none; }
    td button { padding: 0 5px; line-height: 14px; }
    .dot { width: 9px; height: 9px; border-radius: 50%; display: inline-block; }
    .badge { margin: 0 5px 0 0; }
    """

    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison)
        self._adding: dict[str, Job] = {}
        titles = {info.title: name for name, info in BUILT_IN.items()}
        self._detector = widgets.Select(
            label="The detector to add",
            options=titles | {f"PyOD {name}": name for name in pyod_catalogue()},
            sizing_mode="stretch_width",
        )
        self._list = self.markup("components", sizing_mode="stretch_both")
        adding = widgets.row(self._detector, self.button("Add", self._add))
        self.layout = theme.card(widgets.column(adding, self._list, _Editor(comparison).layout))
        self.on(self._measure_stability)
        chosen = self.bench.selection.param.components
        self.on(self._paint, self.link.param.ranking, chosen, self.param.stability)

    def _add(self) -> None:
        name = self._detector.value
        if name not in self._adding or self._adding[name].done:  # else it is an impatient click
            self._adding[name] = self.bench.ensemble.add(name, wait=False)

    def _remove(self, id: str, seen: Component | None) -> None:
        if self.bench.ensemble.components.get(id) != seen:
            raise WorkbenchError(f"{id} has just been changed or removed, so nothing was done.")
        self.bench.ensemble.remove(id, wait=False)

    def _measure_stability(self) -> None:
        fit = self.comparison.evidence.fit

        def take(shares: list[float]) -> None:
            if fit is self.comparison.evidence.fit:
                texts = ("–" if np.isnan(share) else f"{share:.0%}" for share in shares)
                self.stability = dict(zip(fit.ids, texts, strict=True))

        if self.changed("stability", self.comparison.evidence):
            self.stability = {}
            self.link.background(lambda: [health.stability for health in fit.health], take)

    def _paint(self) -> None:
        fit = self.comparison.evidence.fit
        head = (tag("th", name, class_="number", title=tip) for name, tip in _HEADINGS.items())
        left_out = (
            tag(
                "tbody",
                tag("tr", tag("td", tag("b", id), colspan=5), self._remove_cell(id, None)),
                tag(
                    "tr",
                    tag(
                        "td", tag("p", f"Left out. {why}", class_="error"), colspan=6, class_="hint"
                    ),
                ),
            )
            for id, why in fit.failures.items()
        )
        table = tag(
            "table",
            tag("thead", tag("tr", tag("th"), *head, tag("th"))),
            *left_out,
            *(self._entry(fit, at) for at in range(len(fit.ids))),
        )
        self._list.show(tag("div", table, class_="scroll"))

    def _entry(self, fit: Fit, at: int) -> Markup:
        component, found = fit.components[at], self.comparison.evidence.agreement
        id, others = component.id, max(len(fit.ids) - 1, 1)
        figures = (
            f"{self.comparison.ranking.weights[at]:.0%}",
            f"{found.average_tau[at]:.2f}",
            f"{(found.overlap[at].sum() - found.overlap[at, at]) / others:.0%}",
            self.stability.get(id, "…"),
        )
        problems = list(fit.health[at].problems)
        if id in fit.model.fitted_rows_only:
            problems.append("It cannot score new rows.")
        colour = parameters.colours(fit.components)[component.detector]
        name = tag("i", class_="dot", style=f"background:{colour}"), " ", tag("b", id)
        details = (
            tag("span", "pinned", class_="badge") if id in self.bench.weights.pins else "",
            parameters.params_text(component),
            tag("p", " ".join(problems), class_="error"),
        )
        selection = self.bench.selection
        chooses = {
            "class_": "picked" if id in selection.components else None,
            "data_click": self._list.bind(selection.select_components, (id,)),
        }
        first = (
            tag("td", *name, style="max-width:100px", title=parameters.describe(component)),
            *(tag("td", figure, class_="number") for figure in figures),
            self._remove_cell(id, component),
        )
        return tag(
            "tbody",
            tag("tr", *first, tabindex=0, **chooses),
            tag("tr", tag("td", *details, colspan=6, class_="hint"), **chooses),
            data_component=id,
        )

    def _remove_cell(self, id: str, component: Component | None) -> Markup:
        click, words = self._list.bind(self._remove, id, component), f"Remove {id}"
        return tag("td", button("×", click, aria_label=words, title=words))


class _Editor(ComparisonPane):
    """The selected component's parameters and pin.

    Each component gets new fields, so what was typed for one can never land on the next.
    """

    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison)
        self._title = self.markup()
        self._fields = widgets.row()
        self.layout = widgets.column(
            self._title, self._fields, sizing_mode="stretch_width", styles={"flex": "none"}
        )
        bench = self.bench
        self.on(self._paint, bench.selection.param.components, bench.ensemble.refits, bench.weights)

    def _paint(self) -> None:
        ids, ensemble = self.bench.selection.components, self.bench.ensemble
        component = ensemble.components.get(ids[0]) if len(ids) == 1 else None
        self._fields.visible = component is not None
        if component is None:
            how = "Click one to set its parameters or pin its weight."
            self._title.show(tag("p", how, class_="hint"))
            return
        id = component.id
        if is_new := self.changed("fields", id):
            self._make_fields(id)
        params, pin = self._fields
        if is_new or not ensemble.refits.running:  # until then the field holds what was asked for
            params.show(parameters.params_text(component))
        pinned = self.bench.weights.pins.get(id)
        pin.show("" if pinned is None else f"{100 * pinned:.3g}%")
        how = ": parameters and pinned weight"
        self._title.show(tag("p", tag("b", id), how, class_="hint clip"))

    def _make_fields(self, id: str) -> None:
        params = widgets.TextInput(label=f"Parameters of {id}", sizing_mode="stretch_width")
        pin = widgets.TextInput(label=f"Pinned weight of {id}", placeholder="pin at %", width=72)
        self._fields[:] = [
            self.on_change(params, partial(self._set_params, id)),
            self.on_change(pin, partial(self._pin, id)),
        ]

    def _set_params(self, id: str, text: str) -> None:
        ensemble = self.bench.ensemble
        if (component := ensemble.components.get(id)) is None:
            raise WorkbenchError(f"{id} has been removed.")
        # A component with the same id replaces it.
        ensemble.add(replace(component, params=parameters.typed_params(text)), wait=False)

    def _pin(self, id: str, text: str) -> None:
        if text.strip():
            self.bench.weights.pin(id, parameters.typed_share(text))
        else:
            self.bench.weights.unpin(id)
