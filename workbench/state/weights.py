"""How much each component counts."""

from numbers import Real

import numpy as np
import pandas as pd

from workbench.ensembles import EnsembleModel
from workbench.errors import UnknownNameError, WorkbenchError
from workbench.feedback import Judgements, learn_weights
from workbench.serialised import Serialised
from workbench.state.ensemble import Ensemble
from workbench.state.label_log import LabelLog
from workbench.state.part import Part, Writer

HISTORY_STEPS = 25
_ROUNDING = 1e-9


class Weights(Part):
    """Weights start from the ensemble's prior and follow the labels, unless pinned."""

    def __init__(self, ensemble: Ensemble, labels: LabelLog, writer: Writer) -> None:
        super().__init__()
        self._ensemble, self._labels, self._writer = ensemble, labels, writer
        self._pins: dict[str, float] = {}
        self._inherited: tuple[EnsembleModel, np.ndarray] | None = None
        self._known: tuple[tuple[object, ...], np.ndarray] = ((), np.empty(0))
        self.follow(ensemble, self.announce)
        self.follow(labels, self.announce)

    @property
    def values(self) -> pd.Series:
        """By component id; they sum to 1."""
        with self._writer.lock:
            return pd.Series(self.array(), list(self._ensemble.fit.ids), name="weight", copy=True)

    @property
    def by_detector(self) -> pd.Series:
        """The sum over each detector's components."""
        with self._writer.lock:
            detectors = pd.Index([each.detector for each in self._ensemble.fit.components])
            return self.values.groupby(detectors, sort=False).sum()

    @property
    def pins(self) -> dict[str, float]:
        """The weights that labels do not move, by component id."""
        return {id: weight for id, weight in self._pins.items() if id in self._ensemble.fit.ids}

    @property
    def history(self) -> pd.DataFrame:
        """The weights as the labels came in, by their number, under today's components and pins."""
        with self._writer.lock:
            counts = np.linspace(0, len(self._labels.judgements), HISTORY_STEPS)
            counts = np.unique(counts.round().astype(int))
            steps = [self.after(count) for count in counts]
            return pd.DataFrame(steps, pd.Index(counts, name="labels"), self.values.index)

    def after(self, count: int) -> np.ndarray:
        """The weights that follow from only the first `count` labels."""
        with self._writer.lock:
            return self._learn(self._labels.judgements.take(slice(count)))

    def array(self) -> np.ndarray:
        """`values` without the ids; the same object until something changes."""
        with self._writer.lock:
            inputs, known = self._inputs(), self._known[0]
            if not known or any(new is not old for new, old in zip(inputs, known, strict=True)):
                self._known = inputs, self._learn(self._labels.judgements)
            return self._known[1]

    def pin(self, id: str, weight: float) -> None:
        """Fix a component's weight, or a detector's, which its components then share equally."""
        if not isinstance(weight, Real) or not 0 <= float(weight) <= 1:
            raise WorkbenchError(f"A weight is a number from 0 to 1, not {weight!r}.")
        with self._writer.lock:
            ids = self._ids(id)
            pins = self.pins | dict.fromkeys(ids, float(weight) / len(ids))
            total, every = sum(pins.values()), len(pins) == len(self._ensemble.fit.ids)
            if total > 1 + _ROUNDING or (every and total < 1 - _ROUNDING):
                raise WorkbenchError(
                    f"Weights add up to 1, but with {id} at {weight:g} the pinned ones would add "
                    f"up to {total:g}. Unpin another first."
                )
            self._set(pins)

    def unpin(self, id: str) -> None:
        """Let a component's weight, or a detector's, follow the labels again."""
        with self._writer.lock:
            ids = self._ids(id)
            self._set({each: weight for each, weight in self.pins.items() if each not in ids})

    def reset(self) -> None:
        """Unpin every weight."""
        with self._writer.lock:
            self._set({})

    def inherit(self, weights: np.ndarray) -> None:
        """Start from these in place of the prior, until a component changes."""
        self._inherited = self._ensemble.fit.model, np.array(weights)

    def resume(self, weights: np.ndarray) -> None:
        """Take these as already learnt, until anything changes."""
        self._known = self._inputs(), np.array(weights)

    def serialise(self) -> Serialised:
        return {"pins": self.pins, "inherited": self._start()}

    def restore(self, serialised: Serialised) -> None:
        self._pins, self._inherited = dict(serialised["pins"]), None
        if serialised.get("inherited") is not None:
            self.inherit(serialised["inherited"])
        self.announce()

    def _inputs(self) -> tuple[object, ...]:
        return self._ensemble.fit, self._labels.judgements, self._pins, self._inherited

    def _start(self) -> np.ndarray | None:
        model, weights = self._inherited or (None, None)
        return weights if model is self._ensemble.fit.model else None

    def _learn(self, judgements: Judgements) -> np.ndarray:
        fit, start = self._ensemble.fit, self._start()
        pins = {fit.ids.index(id): weight for id, weight in self.pins.items()}
        return learn_weights(fit.scores, fit.prior if start is None else start, judgements, pins)

    def _ids(self, name: str) -> list[str]:
        fit = self._ensemble.fit
        if name in fit.ids:
            return [name]
        if ids := [each.id for each in fit.components if each.detector == name]:
            return ids
        known = ", ".join(fit.ids)
        raise UnknownNameError(f"There is no component called {name!r}. There are: {known}.")

    def _set(self, pins: dict[str, float]) -> None:
        self._writer.record("weights", lambda: self.serialise() | {"pins": pins})
        self._pins = pins
        self.announce()
