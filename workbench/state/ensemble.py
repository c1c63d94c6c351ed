"""The fitted components, and changes to them."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from workbench.ensembles import Component, Fit, detector_info, detector_scores, sensitivity
from workbench.ensembles.agreement import Agreement, agreement
from workbench.ensembles.projection import Projection
from workbench.errors import UnknownNameError, WorkbenchError
from workbench.progress import Progress, silent
from workbench.state.jobs import Job
from workbench.state.refits import Refits
from workbench.state.rows import RowNames, positions_of
from workbench.state.snapshot import Snapshot, Trial
from workbench.state.store import Content, State, Store
from workbench.tables import Table


class Ensemble(State[Snapshot]):
    """The components. A change refits only what it touches, and changes queue up in order.

    Each method that changes something returns its Job. With `wait=False` it returns at once.
    """

    follows = ("fit",)

    def __init__(self, store: Store[Snapshot], refits: Refits) -> None:
        super().__init__(store)
        self.refits = refits

    @Content
    def fit(self, now: Snapshot) -> Fit:
        """The fitted components with their table and scores, as arrays."""
        return now.fit

    @Content
    def components(self, now: Snapshot) -> dict[str, Component]:
        """The components' recipes, by id."""
        return {component.id: component for component in now.fit.components}

    @Content
    def scores(self, now: Snapshot) -> pd.DataFrame:
        """The normalised scores, rows by components."""
        return pd.DataFrame(now.fit.scores, now.table.frame.index, list(now.fit.ids), copy=True)

    @Content
    def detector_scores(self, now: Snapshot) -> pd.DataFrame:
        """The mean score of each detector's components, rows by detectors."""
        names, scores = detector_scores(now.fit)
        return pd.DataFrame(scores, now.table.frame.index, list(names))

    @Content
    def health(self, now: Snapshot) -> pd.DataFrame:
        """Whether each component has degenerated, how, and how stable its top rows are."""
        rows = [(x.degenerate, "; ".join(x.problems), x.stability) for x in now.fit.health]
        return pd.DataFrame(rows, list(now.fit.ids), ["degenerate", "problems", "stability"])

    @Content
    def failures(self, now: Snapshot) -> dict[str, str]:
        """Why each component that could not be fitted was left out."""
        return dict(now.fit.failures)

    @property
    def retired(self) -> tuple[Trial, ...]:
        """The components that have been removed or changed."""
        return self.store.now.retired

    @property
    def history(self) -> tuple[Trial, ...]:
        """Every component tried so far; the current ones come last."""
        now = self.store.now
        return now.retired + now.trials

    def tau(self, rows: RowNames | None = None, *, exact: bool = False) -> pd.DataFrame:
        """Return Kendall's tau-b between components, on a sample of the rows unless `exact`."""
        return self._square(self._agreement(rows, exact=exact).tau)

    def average_tau(self, rows: RowNames | None = None, *, exact: bool = False) -> pd.Series:
        """Return each component's mean tau with the others."""
        return pd.Series(self._agreement(rows, exact=exact).average_tau, list(self.fit.ids))

    def overlap(self, rows: RowNames | None = None, *, top: int = 20) -> pd.DataFrame:
        """Return how much of their `top` rows each pair of components shares."""
        return self._square(self._agreement(rows, top=top).overlap)

    def sensitivity(self, detector: str, progress: Progress = silent) -> pd.Series:
        """Return 1 - tau between the rankings at neighbouring values of a detector's parameter."""
        values, change = sensitivity(self.fit, detector, progress)
        return pd.Series(change, pd.Index(values, name=detector_info(detector).parameter))

    @property
    def mapped(self) -> bool:
        """Whether `map` would answer at once."""
        return self.store.now.knows("map")

    def map(self) -> tuple[Projection, np.ndarray]:
        """Return the MDS map and each row's place in it. Changing components does not move it."""
        return self.store.now.map

    def add(self, component: Any, *, wait: bool = True) -> Job:
        """Add a detector by name, a PyOD instance, a Component or a Series of scores."""
        return self._refit("Adding a component", object(), _with([component]), wait)

    def remove(self, id: str, *, wait: bool = True) -> Job:
        if id not in self.fit.failures:
            self._component(id)
        return self._refit(f"Removing {id}", (id, "remove"), lambda fit, _: fit.without(id), wait)

    def update(
        self, id: str, *, columns: Sequence[str] | None = None, wait: bool = True, **params: Any
    ) -> Job:
        """Change one component's parameters, or choose its columns by hand."""
        self._component(id)
        chosen = {} if columns is None else {"columns": tuple(columns), "bagging": "manual"}

        def change(fit: Fit, progress: Progress) -> Fit:
            edited = [_edited(each, params, **chosen) for each in fit.components if each.id == id]
            return _with(edited)(fit, progress)

        return self._refit(f"Refitting {id}", (id, *chosen, *params), change, wait)

    def tune(self, detector: str, value: float, *, wait: bool = True) -> Job:
        """Set the tunable parameter of all of a detector's components."""
        info = detector_info(detector)
        if info.parameter is None:
            raise WorkbenchError(f"{info.title} has no parameter to tune.")
        params = {info.parameter: round(value) if info.integer else value}

        def change(fit: Fit, progress: Progress) -> Fit:
            edited = [_edited(each, params) for each in fit.components if each.detector == detector]
            return _with(edited)(fit, progress)

        return self._refit(f"Refitting {info.title}", ("tune", detector), change, wait)

    def bring_back(self, trial: Trial, *, wait: bool = True) -> Job:
        """Put a component from `history` back, in place of the one that has its id."""
        id = trial.component.id
        return self._refit(f"Restoring {id}", (id, "restore"), _with([trial.component]), wait)

    def set_bagging(self, method: str, *, wait: bool = True) -> Job:
        """Draw every component's subspace again: "random", "non-redundant" or "rotated"."""
        return self._refit(
            "Drawing subspaces", "bagging", lambda fit, step: fit.with_bagging(method, step), wait
        )

    def set_normaliser(self, name: str, *, wait: bool = True) -> Job:
        return self._refit(
            "Normalising", "normaliser", lambda fit, _: fit.with_normaliser(name), wait
        )

    def set_table(self, table: Table, *, wait: bool = True) -> Job:
        """Refit on the table as read with other roles or filters. No label is lost."""
        return self._refit(
            "Refitting", "table", lambda fit, step: fit.with_table(table, step), wait
        )

    def _refit(
        self, title: str, subject: Hashable, change: Callable[[Fit, Progress], Fit], wait: bool
    ) -> Job:
        """Queue `change`, and cancel any earlier change to the same `subject`."""

        def work(progress: Progress) -> None:
            fit = change(self.fit, progress)
            retired = tuple(each for each in self.history if each.component not in fit.components)
            progress(1.0, "")  # the last moment to cancel
            self.store.commit(lambda now: now.refitted(fit, retired=retired))

        job = self.refits.submit(title, subject, work)
        if wait:
            job.wait()
        return job

    def _component(self, id: str) -> Component:
        if id not in self.components:
            known = ", ".join(self.components)
            raise UnknownNameError(f"There is no component called {id!r}. There are: {known}.")
        return self.components[id]

    def _agreement(self, rows: RowNames | None, **options: Any) -> Agreement:
        fit = self.fit
        positions = None if rows is None else positions_of(fit.table.frame.index, rows)
        return agreement(fit.scores, positions, seed=fit.seed, **options)

    def _square(self, values: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(values, list(self.fit.ids), list(self.fit.ids))


def _edited(component: Component, params: dict[str, Any], **changes: Any) -> Component:
    return replace(component, params={**component.params, **params}, **changes)


def _with(components: Sequence[Any]) -> Callable[[Fit, Progress], Fit]:
    def change(fit: Fit, progress: Progress) -> Fit:
        for component in components:
            fit = fit.with_component(component, progress)
        return fit

    return change
