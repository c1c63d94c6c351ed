"""Each component's health and parameters; and where components are added and removed."""

from dataclasses import replace

import numpy as np
from markupsafe import Markup

from workbench.detectors import pyod_catalogue
from workbench.ensembles import BUILT_IN, Fit
from workbench.views import theme
from workbench.views.compare import parameters
from workbench.views.compare.comparison import Comparison, ComparisonPane
from workbench.views.compare.interactive import Interactive
from workbench.views.glyph_matrix.geometry import TOP
from workbench.views.html import Action, button, line, menu, tag

_HEADINGS = {
    "weight": "Its share of the combined score",
    "τ": "Its average Kendall's τ with the other components",
    "shared": f"How much of its top {TOP} another component has too, on average",
    "stable": "How much of its top stays on top when it is fitted again on other rows",
}


class HealthView(ComparisonPane):
    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison)
        ensemble = self.bench.ensemble
        self._measured: Fit | None = None
        self._stability: dict[str, str] = {}
        self._detectors = {name: info.title for name, info in BUILT_IN.items()}
        self._detectors |= {name: f"PyOD {name}" for name in pyod_catalogue()}
        actions = {
            "add": lambda action: ensemble.add(action.fields["detector"], wait=False),
            "remove": lambda action: ensemble.remove(action.value, wait=False),
            "params": self._set_params,
            "select": lambda action: self.bench.selection.select_components([action.value]),
        }
        self._html = Interactive(self.link, "health", actions)
        self.layout = theme.card(self._html)
        comparison.on(self._paint, "ranking", "selection", "tabs", "health")

    def _set_params(self, action: Action) -> None:
        ensemble, params = self.bench.ensemble, parameters.typed_params(action.input)
        if (component := ensemble.components.get(action.value)) is not None:
            ensemble.add(replace(component, params=params), wait=False)  # replaces it, by its id

    def _paint(self) -> None:
        if not self.layout.visible:
            return
        fit = self.comparison.evidence.fit
        if fit is not self._measured:
            self._measure(fit)
        head = (tag("th", name, class_="number", data_tip=tip) for name, tip in _HEADINGS.items())
        left_out = (
            tag(
                "tbody",
                tag("tr", tag("td", tag("b", id), colspan=5), _remove(id)),
                tag("tr", tag("td", tag("p", f"Left out. {why}", class_="error"), colspan=6)),
            )
            for id, why in fit.failures.items()
        )
        table = tag(
            "table",
            tag("thead", tag("tr", tag("th"), *head, tag("th"))),
            *left_out,
            *map(self._entry, range(len(fit.ids))),
        )
        choice = {"name": "detector", "data_form": "add", "aria_label": "The detector to add"}
        self._html.show(
            line(menu(self._detectors, None, None, class_="grow", **choice), button("Add", "add")),
            tag("p", "Problems show in red. Type to change parameters.", class_="hint"),
            tag("div", table, class_="scroll"),
        )

    def _measure(self, fit: Fit) -> None:
        """Stability takes a refit of each component, so it comes later than the rest."""

        def take(shares: list[float]) -> None:
            if fit is self._measured:
                texts = ("–" if np.isnan(share) else f"{share:.0%}" for share in shares)
                self._stability = dict(zip(fit.ids, texts, strict=True))
                self.link.touch("health")

        self._measured, self._stability = fit, {}
        self.link.background(lambda: [health.stability for health in fit.health], take)

    def _entry(self, at: int) -> Markup:
        fit, found = self.comparison.evidence.fit, self.comparison.evidence.agreement
        component, health = fit.components[at], fit.health[at]
        id, others = component.id, max(len(fit.ids) - 1, 1)
        figures = (
            f"{self.comparison.ranking.weights[at]:.0%}",
            f"{found.average_tau[at]:.2f}",
            f"{(found.overlap[at].sum() - found.overlap[at, at]) / others:.0%}",
            self._stability.get(id, "…"),
        )
        problems = list(health.problems)
        if id in fit.model.fitted_rows_only:
            problems.append("It cannot score new rows.")
        colour = parameters.colours(fit.components)[component.detector]
        name = tag("i", class_="dot", style=f"background:{colour}"), " ", tag("b", id)
        field = tag(
            "input",
            type="text",
            value=parameters.params_text(component),
            placeholder="default parameters",
            data_action="params",
            data_value=id,
            aria_label=f"Parameters of {id}",
        )
        return tag(
            "tbody",
            tag(
                "tr",
                tag("td", *name, style="max-width:100px", data_tip=parameters.describe(component)),
                *(tag("td", figure, class_="number") for figure in figures),
                _remove(id),
                class_="picked" if id in self.bench.selection.components else None,
                data_action="select",
                data_value=id,
            ),
            tag("tr", tag("td", field, tag("p", " ".join(problems), class_="error"), colspan=6)),
            data_component=id,
        )


def _remove(id: str) -> Markup:
    return tag("td", button("×", "remove", id, aria_label=f"Remove {id}", title=f"Remove {id}"))
