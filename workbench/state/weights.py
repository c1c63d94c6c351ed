"""How much each component counts."""

import numpy as np
import pandas as pd

from workbench.errors import UnknownNameError, WorkbenchError
from workbench.feedback import learn_weights
from workbench.plain import Plain
from workbench.state.ensemble import Ensemble
from workbench.state.label_log import LabelLog
from workbench.state.part import Part, Writer


class Weights(Part):
    """Weights start from the ensemble's prior and follow the labels, unless pinned."""

    def __init__(self, ensemble: Ensemble, labels: LabelLog, writer: Writer) -> None:
        super().__init__()
        self._ensemble, self._labels, self._writer = ensemble, labels, writer
        self.pins: dict[str, float] = {}
        self.follow(ensemble, self.announce)
        self.follow(labels, self.announce)

    @property
    def values(self) -> pd.Series:
        """By component id; they sum to 1."""
        with self._writer.lock:
            return pd.Series(self.array(), list(self._ensemble.fit.ids), name="weight")

    def array(self) -> np.ndarray:
        fit = self._ensemble.fit
        pins = {at: self.pins[id] for at, id in enumerate(fit.ids) if id in self.pins}
        return learn_weights(fit.scores, fit.prior, self._labels.judgements, pins)

    def pin(self, id: str, weight: float) -> None:
        if id not in self._ensemble.fit.ids:
            raise UnknownNameError(f"There is no component called {id!r}.")
        if not 0 <= weight <= 1:
            raise WorkbenchError(f"A weight lies between 0 and 1, not {weight!r}.")
        self._set(self.pins | {id: float(weight)})

    def reset(self) -> None:
        self._set({})

    def to_plain(self) -> Plain:
        return {"pins": self.pins}

    def restore(self, plain: Plain) -> None:
        self.pins = dict(plain["pins"])
        self.announce()

    def _set(self, pins: dict[str, float]) -> None:
        with self._writer.lock:
            self._writer.record("weights", lambda: {"pins": pins})
            self.pins = pins
            self.announce()
