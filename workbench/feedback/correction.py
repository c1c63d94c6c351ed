"""A correction to the ensemble's scores, learnt from labels and frozen for use on any row.

It works in opinions, which are about 0 for a normal row and 1 for an anomaly.
"""

from dataclasses import dataclass, replace

import numpy as np

from workbench.compute import map_blocks
from workbench.ensembles import Space
from workbench.feedback.embedding import Embedding, Points, normal_scores, rank_knots
from workbench.serialised import Serialised

ENSEMBLE_TRUST = 0.2
"""The prior mean's rise for each standard deviation of the ensemble's ranking."""
CLEAR_GAIN = 0.5
"""The most that the prior mean adds for standing clear of the other scores."""
BEYOND_SPREADS = 8.0
"""A row this far outside the fitted range gains a whole opinion."""

_BLOCK_ROWS = 1_256


@dataclass(frozen=True, eq=False)
class Prior:
    """Converts the ensemble's scores to opinions, and opinions back to scores."""

    knots: np.ndarray
    heights: np.ndarray
    centre: float
    span: float
    knee: float  # the score past which a row stands clear of the rest
    stretch: float  # how far past it a row has half of the gain
    gain: float
    taught: bool = False  # whether the scores have been corrected by labels before

    @classmethod
    def fit(cls, sample: np.ndarray, labelled: np.ndarray, anomalous: np.ndarray) -> "Prior":
        """Fit to the ensemble's scores of a random `sample` of rows and of the `labelled` ones."""
        ordered = np.sort(sample)
        knots, ranks = rank_knots(ordered)
        heights = ENSEMBLE_TRUST * (normal_scores(ranks) + np.sqrt(12) * (ranks - 0.5)) / 2
        centre, high = ordered[[len(ordered) // 2, int(0.9 * len(ordered))]].tolist()
        span = float(knots[-2] - centre or knots[-1] - knots[0] or 1)
        spread = high - centre or span / 8
        knee = centre + 4 * spread
        # Ranks alone would let an unrelated label bury a wild row. The gain must shrink once such
        # rows prove normal, or the process takes its miss for proof that high scores are normal.
        clear = anomalous[labelled > knee]
        gain = CLEAR_GAIN * (1 + clear.sum()) / (1 + clear.sum() + 2 * (~clear).sum())
        return cls(knots[:-1], heights[:-1], centre, span, knee, 2 * spread, float(gain))

    def continued(self) -> "Prior":
        """Return the prior for further labels, on top of scores that are on this one's scale."""
        opinions = np.array([-3.0, 3.0])
        return replace(self, knots=self.to_score(opinions), heights=opinions, gain=0.0, taught=True)

    def mean(self, base: np.ndarray) -> np.ndarray:
        excess = np.maximum(base - self.knee, 0)
        gained = self.gain * excess / (excess + self.stretch)
        return np.interp(base, self.knots, self.heights) + gained

    def to_score(self, chances: np.ndarray) -> np.ndarray:
        return self.centre + self.span * chances

    def to_opinion(self, scores: np.ndarray) -> np.ndarray:
        return (scores - self.centre) / self.span


@dataclass(frozen=True, eq=False)
class Correction:
    """The prior, plus the pull of each anchor: a labelled row or a stand-in."""

    embedding: Embedding
    anchors: Points
    pulls: np.ndarray  # float32, one for each anchor
    offset: float
    prior: Prior

    def apply(self, space: Space, component_scores: np.ndarray, base: np.ndarray) -> np.ndarray:
        """Return the corrected scores of any rows, given the ensemble's `base` scores."""
        # A row beyond anything fitted is like no labelled row, so labels must not talk it down.
        beyond = self.prior.span * self.embedding.overshoot(space) / BEYOND_SPREADS
        return self.apply_in_range(space, component_scores, base) + beyond

    def apply_in_range(
        self, space: Space, component_scores: np.ndarray, base: np.ndarray
    ) -> np.ndarray:
        scores = np.empty(len(base))

        def score(block: slice) -> None:
            rows = self.embedding.place(space.take(block), component_scores[block])
            pulled = self.embedding.pull(self.anchors, self.pulls, rows)
            scores[block] = self.prior.to_score(self.prior.mean(base[block]) + self.offset + pulled)

        map_blocks(score, len(base), _BLOCK_ROWS)
        return scores

    def serialise(self) -> Serialised:
        return vars(self) | {
            "embedding": self.embedding.serialise(),
            "anchors": dict(vars(self.anchors)),
            "prior": dict(vars(self.prior)),
        }

    @classmethod
    def deserialise(cls, serialised: Serialised) -> "Correction":
        anchors = {name: np.array(each, order="C") for name, each in serialised["anchors"].items()}
        return cls(
            Embedding.deserialise(serialised["embedding"]),
            Points(**anchors),
            np.array(serialised["pulls"]),
            serialised["offset"],
            Prior(**serialised["prior"]),
        )
