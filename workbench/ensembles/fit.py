"""Fitting an ensemble to a table, and changing it one component at a time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from workbench.context import FAMILIES, Context, ContextTable, own_columns, with_context
from workbench.detectors.base import check_count
from workbench.ensembles import recipes
from workbench.ensembles.components import SCORE_COLUMN, Component
from workbench.ensembles.health import Health, distinct_rows, problems, stability
from workbench.ensembles.model import EnsembleModel
from workbench.ensembles.normalise import SURPRISE, Normaliser, check_normaliser
from workbench.ensembles.references import References
from workbench.ensembles.results import Result, run_components
from workbench.ensembles.scaling import Scaler, Space
from workbench.errors import UnknownNameError, WorkbenchError
from workbench.features import Encoded, Encoder
from workbench.progress import Progress, silent
from workbench.serialised import Serialised
from workbench.tables import Table
from workbench.tables.notes import listed

_ORDINARY_SHARE = 0.95
_ORDINARY_ROWS = 2_000
_ORDINARY_CELLS = 200_000


@dataclass(frozen=True, eq=False)
class Fit:
    """An ensemble fitted to a table. Each change returns a new one."""

    table: Table
    model: EnsembleModel
    space: Space
    references: References
    normaliser: str
    raw: tuple[np.ndarray, ...]
    """Each component's scores before normalising."""
    scores: np.ndarray
    """float32 (rows, components), normalised, column-major."""
    health: tuple[Health, ...]
    failures: dict[str, str]
    """By id, why each component that could not be fitted was left out."""
    preset: str | None
    """None if the components were given. With "default", each family that is found gets one."""

    @property
    def components(self) -> tuple[Component, ...]:
        return self.model.components

    @property
    def ids(self) -> tuple[str, ...]:
        return self.model.ids

    @property
    def context(self) -> Context:
        return self.model.context

    @property
    def seed(self) -> int:
        return self.references.seed

    @cached_property
    def prior(self) -> np.ndarray:
        """Starting weights. A degenerate component gets none, unless all are degenerate."""
        weights = np.array([component.weight for component in self.components], float)
        healthy = weights * [not health.degenerate for health in self.health]
        weights = healthy if healthy.any() else weights
        return weights / weights.sum()

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What was left out, what has degenerated, and which samples stand in for the table."""
        notes = [f"{id} was left out. {cause}" for id, cause in self.failures.items()]
        notes += self.context.notes
        affected: dict[str, list[str]] = {}
        for id, health in zip(self.ids, self.health, strict=True):
            for problem in health.problems:
                affected.setdefault(problem, []).append(id)
        notes += [f"{', '.join(ids)}: {problem}" for problem, ids in affected.items()]
        learning = (m for m in self.model.members if m.component.detector not in FAMILIES)
        sizes = {len(m.detector.decision_scores_) for m in learning if m.detector}
        if sizes and min(sizes) < self.references.rows:
            span = " to ".join(f"{size:,}" for size in sorted({min(sizes), max(sizes)}))
            notes.append(f"Detectors are fitted on samples of {span} rows, and score every row.")
        return tuple(notes)

    def with_component(self, wanted: Any, progress: Progress = silent) -> "Fit":
        """Replace the component that has this one's id, or else add it. No other is refitted."""
        component = recipes.as_component(wanted, self.seed + len(self.ids))
        if component.detector == SCORE_COLUMN and component.source is None:
            component = self._with_its_scores(component, self.table)
        return self._with_all([recipes.with_family_columns(component, self.context)], progress)

    def without(self, id: str) -> "Fit":
        if id not in self.ids and id not in self.failures:
            raise UnknownNameError(f"There is no component called {id!r}.")
        failures = {name: cause for name, cause in self.failures.items() if name != id}
        return self._holding({k: v for k, v in self._results().items() if k != id}, failures)

    def with_table(self, table: Table, progress: Progress = silent) -> "Fit":
        """Fit the same components, as far as they still apply, to another table."""
        empty = _without_components(
            table, self.seed, self.normaliser, self.preset, progress, self.table
        )
        components = [
            self._with_its_scores(component, table)
            if component.detector == SCORE_COLUMN
            else recipes.carried_over(component, self.space, empty.space)
            for component in self.components
            if component.detector not in FAMILIES
        ]
        # A family that the user removed stays out, and one that is new comes in.
        had = {each.detector for each in recipes.for_families(self.context)}
        kept = {each.detector: each for each in self.components}
        for new in recipes.for_families(empty.context):
            if new.detector in kept:
                components.append(replace(kept[new.detector], columns=new.columns))
            elif self.preset == "default" and new.detector not in had:
                components.append(new)
        return empty._holding(*empty._run(components, progress))

    def with_bagging(self, method: str, progress: Progress = silent) -> "Fit":
        """Draw every detector's columns again."""
        drawn = [x for x in self.components if x.detector not in (SCORE_COLUMN, *FAMILIES)]
        return self._with_all(recipes.rebagged(drawn, method, self.seed), progress)

    def with_normaliser(self, name: str) -> "Fit":
        return replace(self, normaliser=name)._holding(self._results(), self.failures)

    def applied_to(
        self, table: Table, progress: Progress = silent, model: EnsembleModel | None = None
    ) -> "Fit":
        """Return another table's rows under this model, or under an earlier `model`, with no fit.

        Changing a component then fits it on those rows.
        """
        if not len(table):
            raise WorkbenchError(f"{table.name} is empty: it has no rows.")
        model = model or self.model
        if getattr(table, "context", None) is not model.context:
            table = with_context(table, model.context, is_known=False)
        space = model.space(table.frame)
        raw = tuple(model.raw_scores(space, progress).T)
        references = References.fit(space, self.seed)
        known = dict(zip(self.model.members, self.health, strict=True))
        health = tuple(
            known.get(member) or Health((), partial(stability, member, scores, space, references))
            for member, scores in zip(model.members, raw, strict=True)
        )
        scores, failures = model.normalised(raw), self.failures if model is self.model else {}
        rest = health, failures, self.preset
        return Fit(table, model, space, references, self.normaliser, raw, scores, *rest)

    def serialise(self) -> Serialised:
        """Return the stored form of everything but the table."""
        return {
            "model": self.model.serialise(),
            "references": dict(vars(self.references)),
            "normaliser": self.normaliser,
            "raw": list(self.raw),
            "problems": [list(health.problems) for health in self.health],
            "failures": self.failures,
            "preset": self.preset,
        }

    @classmethod
    def deserialise(cls, serialised: Serialised, table: Table) -> "Fit":
        model, raw = EnsembleModel.deserialise(serialised["model"]), tuple(serialised["raw"])
        # The rows may be those of another file, which were scored by this model for a review.
        table = with_context(table, model.context, is_known=False)
        space, references = model.space(table.frame), References(**serialised["references"])
        health = tuple(
            Health(tuple(found), partial(stability, member, scores, space, references))
            for member, scores, found in zip(
                model.members, raw, serialised["problems"], strict=True
            )
        )
        normaliser, scores = serialised["normaliser"], model.normalised(raw)
        rest = health, serialised["failures"], serialised["preset"]
        return cls(table, model, space, references, normaliser, raw, scores, *rest)

    def _results(self) -> dict[str, Result]:
        return dict(zip(self.ids, map(Result, self.model.members, self.raw), strict=True))

    def _run(
        self, components: Sequence[Component], progress: Progress
    ) -> tuple[dict[str, Result], dict[str, str]]:
        components = recipes.completed(components, self.space, self.seed, taken=self.ids)
        index = self.table.frame.index
        return run_components(components, self.space, index, self.references, progress)

    def _with_all(self, components: Sequence[Component], progress: Progress) -> "Fit":
        results, failures = self._run(components, progress)
        for id, cause in failures.items():
            raise WorkbenchError(f"{id} could not be fitted, so nothing changed. {cause}")
        remaining = {id: cause for id, cause in self.failures.items() if id not in results}
        return self._holding(self._results() | results, remaining)

    def _holding(self, results: dict[str, Result], failures: dict[str, str]) -> "Fit":
        if not results:
            causes = [f"{id} could not be fitted. {cause}" for id, cause in failures.items()]
            raise WorkbenchError(" ".join(["The ensemble needs a component.", *causes[:1]]))
        members, raw = zip(*results.values(), strict=True)
        known = dict(zip(self.model.members, self.health, strict=True))
        distinct = distinct_rows(self.space)
        health = tuple(
            known.get(member)
            or Health(
                problems(member, scores, distinct),
                partial(stability, member, scores, self.space, self.references),
            )
            for member, scores in results.values()
        )
        normalisers = tuple(
            SURPRISE
            if self.normaliser == "robust" and member.component.detector in FAMILIES
            else Normaliser.fit(self.normaliser, scores)
            for member, scores in results.values()
        )
        model = replace(self.model, members=members, normalisers=normalisers)
        scores = model.normalised(raw)
        return replace(self, model=model, raw=raw, scores=scores, health=health, failures=failures)

    def _with_its_scores(self, component: Component, table: Table) -> Component:
        """Return a score column's component with its scores carried to the rows of `table`."""
        if component.id not in self.ids:
            return component
        raw = pd.Series(self.raw[self.ids.index(component.id)], self.table.keys)
        return replace(component, source=raw.reindex(table.keys).set_axis(table.frame.index))


def fit_ensemble(
    table: Table,
    components: Iterable[Any] | None = None,
    *,
    bagging: str | None = None,
    preset: str | None = None,
    normaliser: str | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Fit:
    """Fit `components` (names, PyOD instances, Components, Series of scores), or else a preset.

    One that fails is left out, and named in `Fit.failures`. The fit's table also has the derived
    columns, and the default preset gives each of their families a component.
    """
    seed = check_count("seed", seed, least=0)
    normaliser = normaliser or ("minmax" if preset == "paper" else "robust")
    check_normaliser(normaliser)
    wanted = recipes.requested(components, preset, bagging, seed)
    preset = preset or ("default" if components is None else None)
    empty = _without_components(table, seed, normaliser, preset, progress)
    wanted = [recipes.with_family_columns(component, empty.context) for component in wanted]
    if preset == "default":
        wanted += recipes.for_families(empty.context)
    return empty._holding(*empty._run(wanted, progress))


def _without_components(
    table: Table,
    seed: int,
    normaliser: str,
    preset: str | None,
    progress: Progress,
    earlier: Table | None = None,
) -> Fit:
    progress(0.0, "Deriving columns")
    table = own_columns(table)
    context = Context.find(table, automatic=preset != "paper", earlier=earlier).remembering(table)
    table = with_context(table, context)
    progress(0.0, "Scaling columns")
    if not table.scored_columns:
        raise WorkbenchError(
            f"{table.name} has nothing to score: {listed(table.roles)} can only be shown."
            " To change a role, give roles= (--role)."
        )
    encoder = Encoder.fit(table, table.surprises() if isinstance(table, ContextTable) else None)
    encoded = encoder.transform(table.frame)
    if not any((values != values[:1]).any() for values in (*encoded.values.T, *encoded.codes.T)):
        raise WorkbenchError("No column varies, so no row can stand out.")
    scaler = Scaler.fit(encoder.features, encoded.values)
    space = scaler.transform(encoded)
    references = References.fit(space, seed)
    most = min(_ORDINARY_ROWS, max(200, _ORDINARY_CELLS // len(encoder.features)))
    rows = references.draw(_ORDINARY_SHARE, most)
    ordinary = Encoded(encoded.values[rows], encoded.codes[rows])
    model = EnsembleModel(context, encoder, scaler, (), (), ordinary)
    scores = np.empty((len(space), 0))
    return Fit(table, model, space, references, normaliser, (), scores, (), {}, preset)
