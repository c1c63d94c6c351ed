"""Putting the scores of different detectors on one scale."""

from dataclasses import dataclass

import numpy as np

from workbench.ensembles.scaling import sample_rows
from workbench.errors import WorkbenchError
from workbench.plain import Plain

NORMALISERS = ("robust", "minmax", "rank")

_SAMPLE_ROWS = 50_000
_RANK_KNOTS = 2_000


@dataclass(frozen=True, eq=False)
class Normaliser:
    """An increasing map, frozen at fitting, that keeps growing past the fitted range.

    "robust" puts the median at 0 and is logarithmic far from it, so that one extreme row flattens
    nothing. "minmax" and "rank" put the fitted rows in [0, 1].
    """

    method: str
    centre: float
    spread: float
    knots: np.ndarray
    """For "rank": raw scores in the first row, and their percentiles in the second."""

    @classmethod
    def fit(cls, method: str, raw: np.ndarray) -> "Normaliser":
        check_normaliser(method)
        low, high = float(raw.min()), float(raw.max())
        sample = raw[sample_rows(len(raw), _SAMPLE_ROWS, seed=0)].astype(float)
        if method == "robust":
            centre = float(np.median(sample))
            return cls(method, centre, _robust_spread(sample, centre), np.empty((2, 0)))
        knots = _rank_knots(raw, sample) if method == "rank" else np.empty((2, 0))
        return cls(method, low, high - low or 1.0, knots)

    def __call__(self, raw: np.ndarray) -> np.ndarray:
        scaled = (raw.astype(float) - self.centre) / self.spread
        if self.method == "robust":
            scaled = np.arcsinh(scaled)
        elif self.method == "rank":
            scaled = np.interp(raw, *self.knots) + np.arcsinh(scaled - scaled.clip(0, 1))
        return scaled.clip(-1e30, 1e30).astype(np.float32)

    def to_plain(self) -> Plain:
        return dict(vars(self))

    @classmethod
    def from_plain(cls, plain: Plain) -> "Normaliser":
        return cls(**plain)


def check_normaliser(method: str) -> None:
    if method not in NORMALISERS:
        raise WorkbenchError(f"Unknown normaliser {method!r}: choose {', '.join(NORMALISERS)}.")


def _robust_spread(sample: np.ndarray, centre: float) -> float:
    spread = float(np.quantile(sample, 0.9)) - centre
    return spread or float(np.abs(sample - centre).mean()) or 1.0


def _rank_knots(raw: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """Quantiles of the sample and every one of the top scores, where resolution matters."""
    ordered = np.sort(raw)
    quantiles = np.quantile(sample, np.linspace(0, 1, _RANK_KNOTS), method="nearest")
    scores = np.unique(np.concatenate([ordered[:1], quantiles, ordered[-_RANK_KNOTS:]]))
    first, last = (
        ordered.searchsorted(scores.astype(raw.dtype), side) for side in ("left", "right")
    )
    return np.array([scores, (first + last - 1) / 2 / max(len(raw) - 1, 1)])
