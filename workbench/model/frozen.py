"""The frozen model: all that it takes to score a row."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from workbench.ensembles import EnsembleModel, Fit, Space, combine, reasons
from workbench.feedback import Correction
from workbench.model.drift import Baseline
from workbench.plain import Plain
from workbench.rules import Describer
from workbench.tables import Reading

RESULTS = ("score", "percentile", "flag", "kind", "rule", "reason")

_KEPT_RANKS = 10_000


@dataclass(frozen=True, eq=False)
class Blend:
    """From the components' scores to one score, and from that to a flag."""

    weights: np.ndarray
    combination: str
    corrections: tuple[Correction, ...]
    threshold: float

    def scores(self, space: Space, component_scores: np.ndarray) -> np.ndarray:
        scores = combine(component_scores, self.weights, self.combination)
        for correction in self.corrections:
            scores = correction.apply(space, component_scores, scores)
        return scores

    def to_plain(self) -> Plain:
        return vars(self) | {"corrections": [each.to_plain() for each in self.corrections]}

    @classmethod
    def from_plain(cls, plain: Plain) -> "Blend":
        corrections = tuple(map(Correction.from_plain, plain["corrections"]))
        return cls(plain["weights"], plain["combination"], corrections, plain["threshold"])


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
    """Scores any row as it scored the fitted ones. A row's result never depends on its batch."""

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
        baseline = Baseline.fit(table.frame, table.roles, scores >= blend.threshold)
        return cls(table.reading, fit.model, blend, describer, Percentiles.fit(scores), baseline)

    def scores(self, space: Space) -> np.ndarray:
        return self.blend.scores(space, self.ensemble.score(space))

    def score(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The result columns for a typed frame."""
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
        """Travels to other processes as the plain data that a project file holds."""
        return Model.from_plain, (self.to_plain(),)

    def to_plain(self) -> Plain:
        parts = ("reading", "ensemble", "blend", "describer", "baseline")
        plain = {name: getattr(self, name).to_plain() for name in parts}
        return plain | {"percentiles": vars(self.percentiles)}

    @classmethod
    def from_plain(cls, plain: Plain) -> "Model":
        return cls(
            Reading.from_plain(plain["reading"]),
            EnsembleModel.from_plain(plain["ensemble"]),
            Blend.from_plain(plain["blend"]),
            Describer.from_plain(plain["describer"]),
            Percentiles(**plain["percentiles"]),
            Baseline.from_plain(plain["baseline"]),
        )


def joined(cells: pd.DataFrame, results: pd.DataFrame) -> pd.DataFrame:
    """The input's columns, then ours. Where a name is taken, ours gets a prefix."""

    def free(name: str) -> str:
        # Calling itself would make a cycle, which keeps each batch until garbage is collected.
        while name in cells.columns:
            name = f"workbench_{name}"
        return name

    return cells.assign(**{free(name): results[name].array for name in results.columns})


def results_in(scored: pd.DataFrame) -> pd.DataFrame:
    """Our columns of a `joined` frame, without any prefix."""
    return scored.iloc[:, -len(RESULTS) :].set_axis(RESULTS, axis="columns")
