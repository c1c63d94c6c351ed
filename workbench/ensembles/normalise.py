"""Putting the scores of different detectors on one scale."""

from dataclasses import dataclass

import numpy as np

from workbench.errors import WorkbenchError
from workbench.sampling import sample_rows
from workbench.serialised import Serialised

NORMALISERS = ("robust", "minmax", "rank")

_SAMPLE_ROWS = 50_000
_RANK_KNOTS = 2_000
_CLIMB = 12.0


@dataclass(frozen=True, eq=False)
class Normaliser:
    """An increasing map, frozen at fitting, that keeps growing past the fitted range.

    "robust" puts the median at 0 and the start of the top hundredth at 1. It is logarithmic, so
    one extreme row flattens nothing. Past the end of the component's own tail it climbs steeply,
    so that what only one component can see is not averaged away.
    "minmax" and "rank" put the fitted rows in [0, 1].
    "surprise" stands in for "robust" where the scores are already z-scores. It is not fitted, so
    that the oddest row of a table in which nothing is odd still scores low.
    """

    method: str
    centre: float
    spread: float
    tail: float = 1.0
    """For "robust": where the top hundredth starts, in spreads from the centre."""
    knots: np.ndarray | None = None
    """For "rank": raw scores in the first row, and their percentiles in the second."""

    @classmethod
    def fit(cls, method: str, raw: np.ndarray) -> "Normaliser":
        check_normaliser(method)
        if method == "robust":
            return cls(method, *_robust_landmarks(raw))
        low, high = float(raw.min()), float(raw.max())
        knots = _rank_knots(raw) if method == "rank" else None
        return cls(method, low, high - low or 1.0, knots=knots)

    def __call__(self, raw: np.ndarray) -> np.ndarray:
        scaled = (raw.astype(float) - self.centre) / self.spread
        if self.method == "robust":
            end = self.tail * max(1.1, (self.tail / 1.2) ** 0.5)  # a heavier tail runs on further
            beyond = np.flatnonzero(scaled > end)
            climb = _CLIMB * np.arcsinh(np.square(np.minimum(scaled[beyond] / end, 1e100) - 1))
            scaled = np.arcsinh(scaled) / np.arcsinh(self.tail)
            scaled[beyond] += climb
        elif self.method == "surprise":
            scaled = _CLIMB * 2 / 3 * np.arcsinh(scaled**3)  # far out, it climbs as "robust" does
        elif self.knots is not None:
            known, percentiles = self.knots
            outside = (raw - raw.clip(known[0], known[-1])) / self.spread
            scaled = np.interp(raw, known, percentiles) + np.arcsinh(outside)
        return scaled.clip(-1e30, 1e30).astype(np.float32)

    def serialise(self) -> Serialised:
        return dict(vars(self))

    @classmethod
    def deserialise(cls, serialised: Serialised) -> "Normaliser":
        return cls(**serialised)


SURPRISE = Normaliser("surprise", 0.0, 7.0)
"""Gives 1 at a z-score of 3.5, and so little below 2.5 that a family's noise blurs no ranking."""


def check_normaliser(method: str) -> None:
    if method not in NORMALISERS:
        raise WorkbenchError(f"Unknown normaliser {method!r}: choose {', '.join(NORMALISERS)}.")


def _robust_landmarks(raw: np.ndarray) -> tuple[float, float, float]:
    """The centre, the spread, and where the top hundredth starts."""
    ordered = np.sort(raw[sample_rows(len(raw), _SAMPLE_ROWS, seed=0)]).astype(float)
    rows, centre = len(ordered), float(ordered[len(ordered) // 2])
    above = ordered[ordered > centre] - centre
    if not len(above):
        return centre, float(raw.max()) - centre or abs(centre) or 1.0, 1.0
    # Counted among the rows above the centre, since most of a table may tie at it.
    spread = float(above[(len(above) - 1) * 4 // 5])
    tail = float(above[-min(max(7, rows // 100), len(above))])
    return centre, spread, max(tail / spread, 1.0)


def _rank_knots(raw: np.ndarray) -> np.ndarray:
    """Evenly spaced ranks, and every one of the top scores, where resolution matters."""
    ordered = np.sort(raw)
    spaced = ordered[:: 1 + len(raw) // _RANK_KNOTS]
    scores = np.unique(np.concatenate([spaced, ordered[-_RANK_KNOTS:]]))
    ranks = (ordered.searchsorted(scores, "left") + ordered.searchsorted(scores, "right") - 1) / 2
    return np.array([scores, ranks / max(len(raw) - 1, 1)])
