"""The fitted components, and changes to them."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import param

from workbench.ensembles import Component, Fit, combine, detector_info, detector_scores, sensitivity
from workbench.ensembles.agreement import Agreement, agreement
from workbench.ensembles.projection import Projection, project
from workbench.errors import UnknownNameError, WorkbenchError
from workbench.progress import Progress, silent
from workbench.serialised import Serialised
from workbench.state.jobs import Job
from workbench.state.part import Part, Writer
from workbench.state.rows import RowNames, positions_of
from workbench.tables import Table


@dataclass(frozen=True)
class Trial:
    """A component that has been tried, with its figures when it was last in the ensemble."""

    component: Component
    average_tau: float
    weight: float


class Ensemble(Part):
    """The components. A change refits only what it touches, and changes queue up in order.

    Each method that changes something returns its Job. With `wait=False` it returns at once.
    """

    job = param.ClassSelector(class_=Job, doc="The newest refit, running or ended.")
    job_version = param.Integer(0, doc="Goes up as any refit progresses or ends.")

    def __init__(self, fit: Fit, writer: Writer, weights: Callable[[], np.ndarray]) -> None:
        super().__init__()
        self.fit = fit
        self.retired: tuple[Trial, ...] = ()
        self._writer, self._weights = writer, weights
        self._waiting: dict[object, Job] = {}
        self._map: tuple[Table, Projection, np.ndarray] | None = None
        self._map_lock = threading.Lock()

    @property
    def scores(self) -> pd.DataFrame:
        """Rows by components, normalised."""
        fit = self.fit
        return pd.DataFrame(fit.scores, fit.table.frame.index, list(fit.ids), copy=True)

    @property
    def detector_scores(self) -> pd.DataFrame:
        """Rows by detectors: the mean of each detector's components."""
        fit = self.fit
        names, scores = detector_scores(fit)
        return pd.DataFrame(scores, fit.table.frame.index, list(names))

    @property
    def components(self) -> dict[str, Component]:
        return {component.id: component for component in self.fit.components}

    @property
    def health(self) -> pd.DataFrame:
        """By component: whether it has degenerated, how, and how stable its top rows are."""
        fit = self.fit
        rows = [(each.degenerate, "; ".join(each.problems), each.stability) for each in fit.health]
        return pd.DataFrame(rows, list(fit.ids), ["degenerate", "problems", "stability"])

    @property
    def failures(self) -> dict[str, str]:
        """Why each component that could not be fitted was left out."""
        return dict(self.fit.failures)

    @property
    def history(self) -> tuple[Trial, ...]:
        """Every component tried so far; the current ones come last."""
        return self.retired + self._trials()

    def tau(self, rows: RowNames | None = None, *, exact: bool = False) -> pd.DataFrame:
        """Kendall's tau-b between components, on a sample of the rows unless `exact`."""
        return self._square(self._agreement(rows, exact=exact).tau)

    def average_tau(self, rows: RowNames | None = None, *, exact: bool = False) -> pd.Series:
        """Each component's mean tau with the others."""
        return pd.Series(self._agreement(rows, exact=exact).average_tau, list(self.fit.ids))

    def overlap(self, rows: RowNames | None = None, *, top: int = 20) -> pd.DataFrame:
        """How much of their `top` rows each pair of components shares."""
        return self._square(self._agreement(rows, top=top).overlap)

    def sensitivity(self, detector: str, progress: Progress = silent) -> pd.Series:
        """By value of the detector's parameter: 1 - tau between rankings at neighbouring values."""
        values, change = sensitivity(self.fit, detector, progress)
        return pd.Series(change, pd.Index(values, name=detector_info(detector).parameter))

    @property
    def mapped(self) -> bool:
        """Whether `map` would answer at once."""
        return self._map is not None and self._map[0] is self.fit.table

    def map(self) -> tuple[Projection, np.ndarray]:
        """The MDS map and each row's place in it. Changing components does not move it."""
        with self._map_lock:
            fit = self.fit
            if self._map is None or self._map[0] is not fit.table:
                extremeness = combine(fit.scores, fit.prior)
                self._map = (fit.table, *project(fit.space.values, extremeness, fit.seed))
            return self._map[1:]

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

    @property
    def running(self) -> Job | None:
        """The refit under way."""
        jobs = list(self._waiting.values())
        return next((job for job in jobs if not job.done and not job.cancelled), None)

    def cancel(self) -> None:
        """Stop every refit that is running or waiting, and keep the components as they are."""
        for job in list(self._waiting.values()):
            job.cancel()

    def serialise(self) -> Serialised:
        return _plain(self.fit, self.retired)

    def restore(self, serialised: Serialised) -> None:
        """Take back the history. The fit itself is given to the constructor."""
        self.retired = tuple(
            Trial(Component.deserialise(each["component"]), each["average_tau"], each["weight"])
            for each in serialised["retired"]
        )

    def _refit(
        self, title: str, subject: object, change: Callable[[Fit, Progress], Fit], wait: bool
    ) -> Job:
        """Queue `change`. It makes stale any earlier change to the same `subject`."""

        def work(progress: Progress) -> None:
            fit = change(self.fit, progress)
            retired = self._retired_by(fit)
            progress(1.0, "")  # the last moment to cancel
            self._commit(fit, retired)

        with self._writer.lock:
            self._waiting = {key: job for key, job in self._waiting.items() if not job.done}
            if subject in self._waiting:
                self._waiting[subject].cancel()
            self.job = job = self._waiting[subject] = Job(title, work, after=self.job)
        job.param.watch(self._relay_progress, "version")
        job.start()
        if wait:
            job.wait()
        return job

    def _relay_progress(self, _event: object) -> None:
        self.job_version += 1

    def _commit(self, fit: Fit, retired: tuple[Trial, ...]) -> None:
        with self._writer.lock:
            if fit.table is self.fit.table:
                self._writer.record("ensemble", lambda: _plain(fit, retired))
            else:
                self._writer.record(
                    "table",
                    lambda: {"table": fit.table.serialise(), "ensemble": _plain(fit, retired)},
                )
            self.fit, self.retired = fit, retired
            self.announce()

    def _retired_by(self, fit: Fit) -> tuple[Trial, ...]:
        return tuple(trial for trial in self.history if trial.component not in fit.components)

    def _trials(self) -> tuple[Trial, ...]:
        with self._writer.lock:
            fit, weights = self.fit, self._weights()
        figures = zip(fit.components, agreement(fit.scores).average_tau, weights, strict=True)
        return tuple(Trial(each, float(tau), float(weight)) for each, tau, weight in figures)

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


def _plain(fit: Fit, retired: tuple[Trial, ...]) -> Serialised:
    trials = [vars(trial) | {"component": trial.component.serialise()} for trial in retired]
    return {"fit": fit.serialise(), "retired": trials}
