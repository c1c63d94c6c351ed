"""How much each component counts."""

from collections.abc import Callable
from numbers import Real

import numpy as np
import pandas as pd

from workbench.ensembles import Fit
from workbench.errors import UnknownNameError, WorkbenchError
from workbench.state.history import History
from workbench.state.snapshot import WEIGHT_INPUTS, Snapshot
from workbench.state.store import Content, State

HISTORY_STEPS = 25
_ROUNDING = 1e-9


class Weights(State[Snapshot]):
    """Weights start from the ensemble's prior and follow the labels, unless pinned."""

    follows = WEIGHT_INPUTS

    def __init__(self, history: History) -> None:
        super().__init__(history.store)
        self._history = history

    @Content
    def values(self, now: Snapshot) -> pd.Series:
        """The weights by component id; they sum to 1."""
        return pd.Series(now.weights, list(now.fit.ids), name="weight", copy=True)

    @Content
    def by_detector(self, now: Snapshot) -> pd.Series:
        """The sum over each detector's components."""
        detectors = [each.detector for each in now.fit.components]
        return pd.Series(now.weights, detectors, name="weight").groupby(level=0, sort=False).sum()

    @Content
    def pins(self, now: Snapshot) -> dict[str, float]:
        """The weights that labels do not move, by component id."""
        return dict(now.pins)

    @property
    def history(self) -> pd.DataFrame:
        """The weights as the labels came in, by their number, under today's components and pins."""
        now = self.store.now
        counts = np.unique(np.linspace(0, len(now.judgements), HISTORY_STEPS).round().astype(int))
        steps = [now.weights_from(now.judgements.take(slice(count))) for count in counts]
        return pd.DataFrame(steps, pd.Index(counts, name="labels"), list(now.fit.ids))

    def pin(self, id: str, weight: float) -> None:
        """Fix a weight, so that labels do not move it.

        Parameters
        ----------
        id
            A component, or a detector, whose components then share the weight equally.
        weight
            From 0 to 1. The weights that are not pinned share what is left of 1.
        """
        if not isinstance(weight, Real) or not 0 <= float(weight) <= 1:
            raise WorkbenchError(f"A weight is a number from 0 to 1, not {weight!r}.")

        def pinned(now: Snapshot) -> dict[str, float]:
            ids = _ids(now.fit, id)
            pins = {**now.pins, **dict.fromkeys(ids, float(weight) / len(ids))}
            total, every = sum(pins.values()), len(pins) == len(now.fit.ids)
            if total > 1 + _ROUNDING or (every and total < 1 - _ROUNDING):
                raise WorkbenchError(
                    f"Weights add up to 1, but with {id} at {weight:g} the pinned ones would add "
                    f"up to {total:g}. Unpin another first."
                )
            return pins

        self._set("pinning a weight", pinned)

    def unpin(self, id: str) -> None:
        """Let a component's weight, or a detector's, follow the labels again."""

        def unpinned(now: Snapshot) -> dict[str, float]:
            ids = _ids(now.fit, id)
            return {each: weight for each, weight in now.pins.items() if each not in ids}

        self._set("unpinning a weight", unpinned)

    def reset(self) -> None:
        """Unpin every weight."""
        self._set("unpinning the weights", lambda _: {})

    def _set(self, title: str, pins_for: Callable[[Snapshot], dict[str, float]]) -> None:
        def change(now: Snapshot) -> Snapshot:
            pins = pins_for(now)
            return now if pins == now.pins else now.evolve(pins=pins)

        self._history.commit(title, change)


def _ids(fit: Fit, name: str) -> list[str]:
    if name in fit.ids:
        return [name]
    if ids := [each.id for each in fit.components if each.detector == name]:
        return ids
    known = ", ".join(fit.ids)
    raise UnknownNameError(f"There is no component called {name!r}. There are: {known}.")
