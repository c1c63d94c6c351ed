"""The frozen model: all that it takes to score a row."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from workbench.context import Context
from workbench.ensembles import EnsembleModel, Fit, Space, combine, reasons
from workbench.feedback import Correction
from workbench.model.drift import Baseline
from workbench.rules import Describer
from workbench.serialised import Serialised
from workbench.tables import Reading

RESULTS = ("score", "percentile", "flag", "kind", "rule", "reason")

_KEPT_RANKS = 10_000


@dataclass(frozen=True, eq=False)
class Blend:
    """Combines the components' scores into one, and holds the threshold that flags it."""

    weights: np.ndarray
    combination: str
    corrections: tuple[Correction, ...]
    threshold: float

    def scores(self, space: Space, component_scores: np.ndarray) -> np.ndarray:
        scores = combine(component_scores, self.weights, self.combination)
        for correction in self.corrections:
            scores = correction.apply(space, component_scores, scores)
        return scores

    def serialise(self) -> Serialised:
        return vars(self) | {"corrections": [each.serialise() for each in self.corrections]}

    @classmethod
    def deserialise(cls, serialised: Serialised) -> "Blend":
        corrections = tuple(map(Correction.deserialise, serialised["corrections"]))
        return cls(
            serialised["weights"], serialised["combination"], corrections, serialised["threshold"]
        )


@dataclass(frozen=True, eq=False)
class Percentiles:
    """The share of the fitted rows that score lower, from 0 to 100."""

    scores: np.ndarray
    shares: np.ndarray

    @classmethod
    def fit(cls, scores: np.ndarray) -> "Percentiles":
        """Exact for the highest scores, and within 0.01 for the rest."""
        ordered = np.sort(scores)
        thinned = ordered[:: len(ordered) // _KEPT_RANKS + 1]
        kept = np.union1d(thinned, ordered[-_KEPT_RANKS:])
        at_or_below = ordered.searchsorted(kept, "right")
        return cls(kept, np.round(100 * np.append(0, at_or_below) / len(ordered), 4))

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return self.shares[self.scores.searchsorted(scores)]


@dataclass(frozen=True, eq=False)
class Model:
    """Scores any row as it scored the fitted ones.

    A row's result may depend on the fitted rows and on earlier rows of its own file, but never on
    later rows, the file's order or the size of a batch.
    """

    reading: Reading
    ensemble: EnsembleModel
    blend: Blend
    describer: Describer
    percentiles: Percentiles
    baseline: Baseline

    @classmethod
    def freeze(cls, fit: Fit, blend: Blend, scores: np.ndarray, describer: Describer) -> "Model":
        """`scores` are those that `blend` gives the fitted rows."""
        table = fit.table
        baseline = Baseline.fit(table.frame, table.reading.roles, scores >= blend.threshold)
        return cls(table.reading, fit.model, blend, describer, Percentiles.fit(scores), baseline)

    @property
    def context(self) -> Context:
        return self.ensemble.context

    def scores(self, space: Space) -> np.ndarray:
        return self.blend.scores(space, self.ensemble.score(space))

    def score(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return the result columns for a typed frame that has its derived columns."""
        space = self.ensemble.space(frame)
        return self.describe(frame, space, self.scores(space))

    def describe(self, frame: pd.DataFrame, space: Space, scores: np.ndarray) -> pd.DataFrame:
        """The result columns for rows whose scores are known. Only flagged rows get a reason."""
        flags = scores >= self.blend.threshold
        named = self.describer.describe(frame, space.values, flags)
        why = reasons(self.ensemble, frame[flags], self.blend.weights) if flags.any() else []
        reason = pd.array(["", *why], dtype="str").take(flags.cumsum() * flags)
        kind, rule = named["kind"].array, named["rule"].array
        columns = scores, self.percentiles(scores), flags, kind, rule, reason
        return pd.DataFrame(dict(zip(RESULTS, columns, strict=True)), frame.index)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the model as the plain data that a project file holds."""
        return Model.deserialise, (self.serialise(),)

    def serialise(self) -> Serialised:
        parts = ("reading", "ensemble", "blend", "describer", "baseline")
        serialised = {name: getattr(self, name).serialise() for name in parts}
        return serialised | {"percentiles": vars(self.percentiles)}

    @classmethod
    def deserialise(cls, serialised: Serialised) -> "Model":
        return cls(
            Reading.deserialise(serialised["reading"]),
            EnsembleModel.deserialise(serialised["ensemble"]),
            Blend.deserialise(serialised["blend"]),
            Describer.deserialise(serialised["describer"]),
            Percentiles(**serialised["percentiles"]),
            Baseline.deserialise(serialised["baseline"]),
        )


def joined(cells: pd.DataFrame, results: pd.DataFrame) -> pd.DataFrame:
    """Return the input's columns and then the results, with a prefix where a name is taken."""

    def free(name: str) -> str:
        # Calling itself would make a cycle, which keeps each batch until garbage is collected.
        while name in cells.columns:
            name = f"workbench_{name}"
        return name

    return cells.assign(**{free(name): results[name].array for name in results.columns})


def results_in(scored: pd.DataFrame) -> pd.DataFrame:
    """Return the result columns of a `joined` frame, without any prefix."""
    return scored.iloc[:, -len(RESULTS) :].set_axis(RESULTS, axis="columns")
