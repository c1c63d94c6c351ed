"""Fitting an ensemble to a table, and changing it one component at a time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from workbench.ensembles.components import Component
from workbench.ensembles.health import Health, check_health
from workbench.ensembles.members import Member, fit_member, given_scores, raw_scores
from workbench.ensembles.model import EnsembleModel
from workbench.ensembles.normalise import Normaliser, check_normaliser
from workbench.ensembles.recipes import as_component, completed, preset_components, rebagged
from workbench.ensembles.scaling import Scaler, Space, sample_rows
from workbench.ensembles.subspaces import check_bagging, column_names
from workbench.errors import UnknownNameError, WorkbenchError
from workbench.plain import Plain
from workbench.progress import Cancelled, Progress, silent
from workbench.tables import Encoder, Table


@dataclass(frozen=True, eq=False)
class Fit:
    """An ensemble fitted to a table. Each change returns a new one."""

    table: Table
    model: EnsembleModel
    space: Space
    raw: np.ndarray
    failures: dict[str, str]
    seed: int
    normaliser: str

    @cached_property
    def scores(self) -> np.ndarray:
        return self.model.normalised(self.raw)

    @property
    def components(self) -> tuple[Component, ...]:
        return self.model.components

    @property
    def ids(self) -> tuple[str, ...]:
        return self.model.ids

    @cached_property
    def health(self) -> tuple[Health, ...]:
        return tuple(map(check_health, self.model.members, self.raw.T))

    @cached_property
    def prior(self) -> np.ndarray:
        weights = np.array([not health.degenerate for health in self.health]) + 0.0
        weights += not weights.any()
        return weights / weights.sum()

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(f"{name} was left out. {why}" for name, why in self.failures.items())

    def with_component(self, wanted: Any, progress: Progress = silent) -> "Fit":
        component = as_component(wanted, self.seed + len(self.ids))
        return self._with(completed([component], self.space, self.seed, self.ids), progress)

    def without(self, id: str) -> "Fit":
        if id not in self.ids:
            raise UnknownNameError(f"There is no component {id!r}.")
        kept = [place for place, name in enumerate(self.ids) if name != id]
        return self._holding([(self.model.members[at], self.raw[:, at]) for at in kept])

    def with_table(self, table: Table, progress: Progress = silent) -> "Fit":
        empty = _empty(table, self.seed, self.normaliser)
        components = list(self.components)
        if set(column_names(empty.space)) != set(column_names(self.space)):
            components = [replace(component, columns=()) for component in components]
        return empty._with(completed(components, empty.space, self.seed), progress)

    def with_bagging(self, method: str, progress: Progress = silent) -> "Fit":
        check_bagging(method)
        components = rebagged(self.components, method, self.seed)
        return self._with(completed(components, self.space, self.seed), progress)

    def with_normaliser(self, name: str) -> "Fit":
        pairs = list(zip(self.model.members, self.raw.T, strict=True))
        return replace(self, normaliser=name)._holding(pairs)

    def to_plain(self) -> Plain:
        names = ("raw", "failures", "seed", "normaliser")
        return {"model": self.model.to_plain()} | {name: getattr(self, name) for name in names}

    @classmethod
    def from_plain(cls, plain: Plain, table: Table) -> "Fit":
        model = EnsembleModel.from_plain(plain["model"])
        return cls(**plain | {"model": model, "table": table, "space": model.space(table.frame)})

    def _with(self, components: Sequence[Component], progress: Progress) -> "Fit":
        held = dict(zip(self.ids, zip(self.model.members, self.raw.T, strict=True), strict=True))
        failures, indexes, fitted = dict(self.failures), {}, []
        for done, component in enumerate(components):
            progress(done / len(components) / 2, f"Fitting {component.id}")
            failures.pop(component.id, None)
            try:
                reference = sample_rows(len(self.space), 1024, component.seed)
                member = fit_member(component, self.space, reference, indexes)
                if member.detector is None:
                    held[component.id] = member, given_scores(component, self.table.frame.index)
                else:
                    fitted.append(member)
            except Cancelled:
                raise
            except Exception as error:
                failures[component.id] = str(error)
        for member, raw in zip(fitted, raw_scores(fitted, self.space.values).T, strict=True):
            held[member.component.id] = member, raw
        return replace(self, failures=failures)._holding(list(held.values()))

    def _holding(self, pairs: list[tuple[Member, np.ndarray]]) -> "Fit":
        if not pairs:
            raise WorkbenchError(" ".join(("The ensemble needs a component.", *self.notes)))
        members, raws = zip(*pairs, strict=True)
        normalisers = tuple(Normaliser.fit(self.normaliser, raw) for raw in raws)
        model = replace(self.model, members=members, normalisers=normalisers)
        return replace(self, model=model, raw=np.array(raws).T)


def fit_ensemble(
    table: Table,
    components: Iterable[Any] | None = None,
    *,
    bagging: str | None = None,
    preset: str | None = None,
    normaliser: str = "robust",
    seed: int = 0,
    progress: Progress = silent,
) -> Fit:
    check_normaliser(normaliser)
    if components is None:
        wanted = preset_components(preset or "default", seed)
    else:
        wanted = [as_component(item, seed + place) for place, item in enumerate(components)]
    if bagging:
        check_bagging(bagging)
        wanted = rebagged(wanted, bagging, seed)
    empty = _empty(table, seed, normaliser)
    return empty._with(completed(wanted, empty.space, seed), progress)


def _empty(table: Table, seed: int, normaliser: str) -> Fit:
    encoder = Encoder.fit(table)
    encoded = encoder.transform(table.frame)
    if not (encoded.values != encoded.values[:1]).any():
        raise WorkbenchError("No column varies, so no row can stand out.")
    scaler = Scaler.fit(encoder.features, encoded.values)
    space = scaler.transform(encoded)
    model = EnsembleModel(encoder, scaler, (), (), space.take(sample_rows(len(space), 1024, seed)))
    return Fit(table, model, space, np.empty((len(space), 0), np.float32), {}, seed, normaliser)
