"""Chooses the score above which rows are flagged, and estimates how many anomalies remain."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from workbench.feedback.correction import Prior
from workbench.feedback.judgements import Judgements
from workbench.feedback.relevance import Relevance

FLAG_CHANCE = 0.25
"""A miss costs more than a false alarm, and at one half a hard table would flag nothing."""
ENOUGH_LABELS, ENOUGH_OF_EACH = 20, 3
"""Distinct rows, labelled one by one or imported, before a cut-off is suggested."""
TEMPER = 0.3
"""What a label counts for: reviewed rows come in runs of similar ones, so are not independent."""
STAND_INS = 200
"""The table at large counts as this many normal labels, and gives way as real ones come in."""

# A grid of logistic curves from opinion to chance, and how plausible each is before any label.
_MIDDLES, _SLOPES = (
    axis.ravel() for axis in np.meshgrid(np.linspace(0, 1.2, 41), np.geomspace(2.5, 30, 15))
)
_LOG_PRIOR = -0.5 * (((_MIDDLES - 0.55) / 0.17) ** 2 + (np.log(_SLOPES / 8.5) / 0.5) ** 2)
_OPINIONS = np.linspace(-0.6, 1.6, 111)
_CURVES = 1 / (1 + np.exp(_SLOPES[:, None] * (_MIDDLES[:, None] - _OPINIONS)))
_RANGE = (0.05, 0.95)
_SAMPLE_ROWS = 20_000


class Estimate(NamedTuple):
    """A count of anomalies, with the range in which it is likely to lie."""

    expected: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Calibration:
    """Converts scores to the chance of being an anomaly.

    Reviewed rows were picked for their scores, so their hit rate overstates the rest. This models
    the chance given the score, which picking by score does not bias, and takes each labelled row at
    the score that it would have had without its own label.
    """

    prior: Prior
    belief: np.ndarray  # in each of the curves; sums to 1
    trusted: bool  # whether there are enough labels to suggest a cut-off

    @classmethod
    def fit(cls, relevance: Relevance, judgements: Judgements) -> "Calibration | None":
        """Fit the calibration to the labels, or return None if there are none."""
        if relevance.correction is None:
            return None
        table = relevance.scores[:: len(relevance.scores) // _SAMPLE_ROWS + 1]
        prior = _centred(relevance.correction.prior, float(np.median(table)))
        judged = judgements.take(judgements.single)
        judged = judged.take(np.unique(relevance.scores[judged.positions], return_index=True)[1])
        opinions = prior.to_opinion(relevance.held_out(judged.positions))
        hits, misses = _binned(opinions[judged.anomalous]), _binned(opinions[~judged.anomalous])
        trusted = len(judged) >= ENOUGH_LABELS and min(hits.sum(), misses.sum()) >= ENOUGH_OF_EACH
        stand_ins = STAND_INS / (1 + (misses.sum() / 6) ** 2)
        misses = misses + stand_ins * _binned(prior.to_opinion(table)) / len(table)
        fit = (hits * np.log(_CURVES) + misses * np.log1p(1e-12 - _CURVES)).sum(axis=1)
        belief = _LOG_PRIOR + TEMPER * fit
        belief = np.exp(belief - belief.max())
        return cls(prior, belief / belief.sum(), bool(trusted))

    @property
    def threshold(self) -> float:
        """The score at which the chance reaches `FLAG_CHANCE`."""
        return float(np.interp(FLAG_CHANCE, self._curve, self.prior.to_score(_OPINIONS)))

    def chances(self, scores: np.ndarray) -> np.ndarray:
        return np.interp(self.prior.to_opinion(scores), _OPINIONS, self._curve)

    def count(self, scores: np.ndarray) -> Estimate:
        """Estimate how many of the unlabelled rows with these scores are anomalies."""
        rows = _binned(self.prior.to_opinion(scores))
        means = (_CURVES * rows).sum(axis=1)
        expected = float((self.belief * means).sum())
        order = np.argsort(means)
        low, high = np.interp(_RANGE, self.belief[order].cumsum(), means[order])
        luck = 1.645**2 * (self._curve * (1 - self._curve) * rows).sum()
        below, above = np.sqrt(np.square([expected - low, high - expected]) + luck)
        low, high = np.clip([expected - below, expected + above], 0, len(scores)).tolist()
        return Estimate(expected, low, high)

    @property
    def _curve(self) -> np.ndarray:
        return (self.belief[:, None] * _CURVES).sum(axis=0)


def _centred(prior: Prior, median: float) -> Prior:
    """Return the prior shifted so that the median row is normal, as anomalies lift all rows."""
    lift = float(np.clip(median - prior.centre, 0, 0.9 * prior.span))
    return replace(prior, centre=prior.centre + lift, span=prior.span - lift)


def _binned(opinions: np.ndarray) -> np.ndarray:
    """Count the opinions that are nearest to each of `_OPINIONS`."""
    steps = np.rint((opinions - _OPINIONS[0]) / (_OPINIONS[1] - _OPINIONS[0]))
    return np.bincount(steps.clip(0, len(_OPINIONS) - 1).astype(int), minlength=len(_OPINIONS))


def budget_threshold(scores: np.ndarray, budget: int) -> float:
    """Return the score of the last row within the budget. Rows at or above it are flagged."""
    if budget < 1:
        return float(np.nextafter(scores.max(), np.inf))
    place = max(len(scores) - budget, 0)
    return float(np.partition(scores, place)[place])


def audit_estimate(found: int, drawn: int, rows: int) -> Estimate:
    """Estimate the anomalies among `rows` from those in a random draw, with Wilson's interval."""
    z, rate = 1.645, found / drawn
    centre = (found + z * z / 2) / (drawn + z * z)
    half = z * np.sqrt(found * (1 - rate) + z * z / 4) / (drawn + z * z)
    return Estimate(rows * rate, rows * max(centre - half, 0), rows * min(centre + half, 1))
