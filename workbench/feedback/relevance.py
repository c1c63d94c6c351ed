"""What the labels teach about every row: a Gaussian process on top of the ensemble.

The process's opinion is about 0 for a normal row and 1 for an anomaly. Its prior mean is the
ensemble's ranking, and some unlabelled rows stand in as very noisy normals, so that one label of
either kind already says something.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from workbench.compute import map_blocks
from workbench.detectors.blocks import one_blas_thread
from workbench.ensembles import Fit, Space, combine
from workbench.feedback.embedding import Embedding, Points, normal_scores, rank_knots
from workbench.feedback.judgements import Judgements, fingerprints
from workbench.plain import Plain

ENSEMBLE_TRUST = 0.12
"""The prior mean's rise for each standard deviation of the ensemble's ranking."""
SINGLE_NOISE, BULK_NOISE, STAND_IN_NOISE = 0.15, 0.45, 4.0
"""Variances: how little a label, a label by brush or rule, and a stand-in are believed."""
STAND_INS, SUSPICIOUS_STAND_INS = 80, 20
OFFSET_VARIANCE = 1.0
ANCHOR_ROUNDS = (300, 100, 100)
"""Labels taken into the process: first a sample, then twice those it predicts worst."""

_SAMPLE_ROWS = 5_000
_BLOCK_ROWS = 1_256


@dataclass(frozen=True, eq=False)
class Correction:
    """What the labels taught, frozen so that it applies to any row."""

    embedding: Embedding
    anchors: Points
    pulls: np.ndarray  # float32, one for each anchor
    offset: float
    prior: "Prior"

    def apply(self, space: Space, component_scores: np.ndarray, base: np.ndarray) -> np.ndarray:
        """The scores of any rows, given the ensemble's `base` scores for them."""
        # A row beyond anything fitted is like no labelled row, so labels must not talk it down.
        beyond = self.prior.span * self.embedding.overshoot(space) / 8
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

    def to_plain(self) -> Plain:
        return vars(self) | {
            "embedding": self.embedding.to_plain(),
            "anchors": dict(vars(self.anchors)),
            "prior": dict(vars(self.prior)),
        }

    @classmethod
    def from_plain(cls, plain: Plain) -> "Correction":
        anchors = {name: np.array(each, order="C") for name, each in plain["anchors"].items()}
        return cls(
            Embedding.from_plain(plain["embedding"]),
            Points(**anchors),
            np.array(plain["pulls"]),
            plain["offset"],
            Prior(**plain["prior"]),
        )


@dataclass(frozen=True, eq=False)
class Prior:
    """From the ensemble's scores to opinions, and from opinions back to their scale."""

    knots: np.ndarray
    heights: np.ndarray
    centre: float
    span: float
    taught: bool = False  # whether the scores have been corrected by labels before

    @classmethod
    def fit(cls, base: np.ndarray) -> "Prior":
        ordered = np.sort(base)
        knots, ranks = rank_knots(ordered)
        heights = ENSEMBLE_TRUST * (normal_scores(ranks) + np.sqrt(12) * (ranks - 0.5)) / 2
        centre = float(ordered[len(ordered) // 2])
        span = float(knots[-2] - centre or knots[-1] - knots[0] or 1)
        return cls(knots[:-1], heights[:-1], centre, span)

    def continued(self) -> "Prior":
        """The prior for further labels, on top of scores that are on this one's scale."""
        opinions = np.array([-3.0, 3.0])
        return replace(self, knots=self.to_score(opinions), heights=opinions, taught=True)

    def mean(self, base: np.ndarray) -> np.ndarray:
        excess = np.maximum(base - self.knots[-1], 0)
        return np.interp(base, self.knots, self.heights) + 0.5 * excess / (excess + self.span)

    def to_score(self, opinion: np.ndarray) -> np.ndarray:
        return self.centre + self.span * opinion

    def to_opinion(self, scores: np.ndarray) -> np.ndarray:
        return (scores - self.centre) / self.span


@dataclass(frozen=True, eq=False)
class Relevance:
    """The score of each fitted row. With no labels there is no correction."""

    scores: np.ndarray
    correction: Correction | None = None
    anchored: np.ndarray | None = None  # the position of each anchor
    system: np.ndarray | None = None  # the anchors' covariance, noise included
    targets: np.ndarray | None = None

    @cached_property
    def left_out(self) -> dict[float, float]:
        """From each anchor's score to the one it would have had without its own label."""
        if self.correction is None:
            return {}
        with one_blas_thread():
            opinions = self.targets - self.correction.pulls / np.linalg.inv(self.system).diagonal()
        without = self.correction.prior.to_score(opinions)
        return dict(zip(self.scores[self.anchored].tolist(), without.tolist(), strict=True))

    def held_out(self, positions: np.ndarray) -> np.ndarray:
        """Scores that owe nothing to these rows' own labels, nor to those of their copies."""
        return np.array([self.left_out.get(each, each) for each in self.scores[positions].tolist()])


class Learner:
    """Learns from the labels on one fit. Keep it: it caches what the labels do not change."""

    def __init__(self, fit: Fit) -> None:
        self.fit = fit

    @cached_property
    def sample(self) -> np.ndarray:
        """Positions of rows drawn at random, in random order."""
        rows = len(self.fit.space)
        return np.random.default_rng(self.fit.seed).choice(rows, min(rows, _SAMPLE_ROWS), False)

    @cached_property
    def embedding(self) -> Embedding:
        return Embedding.fit(self.fit.space, self.fit.scores, self.sample)

    def place(self, positions: np.ndarray) -> Points:
        return self.embedding.place(self.fit.space.take(positions), self.fit.scores[positions])

    def learn(
        self, base: np.ndarray, judgements: Judgements, earlier: Correction | None = None
    ) -> Relevance:
        """The scores that follow from a set of labels, in whatever order they were given.

        If `base` came out of an `earlier` correction, its opinions are kept at full strength.
        """
        if not len(judgements):
            return Relevance(base)
        prior = Prior.fit(base[self.sample]) if earlier is None else earlier.prior.continued()
        judged, prints = _one_of_each(self.fit, judgements)
        stand_ins, stand_in_prints = self._stand_ins
        stand_ins = stand_ins[~np.isin(stand_in_prints, prints)]
        chosen = self._choose(judged, stand_ins, prior, base)
        correction, *working = self._solve(chosen, stand_ins, prior, base)
        scores = correction.apply_in_range(self.fit.space, self.fit.scores, base)
        return Relevance(scores, correction, *working)

    @cached_property
    def _stand_ins(self) -> tuple[np.ndarray, np.ndarray]:
        """Their positions and fingerprints. Some are suspicious rows, which are mostly normal."""
        sample = self.sample
        base = combine(self.fit.scores[sample], self.fit.prior)
        suspicious = sample[base > np.quantile(base, 0.9)]
        positions = np.union1d(
            sample[: min(STAND_INS, len(sample) // 3)],
            suspicious[: min(SUSPICIOUS_STAND_INS, len(suspicious) // 5)],
        )
        return positions, fingerprints(self.fit, positions)

    def _choose(
        self, judged: Judgements, stand_ins: np.ndarray, prior: Prior, base: np.ndarray
    ) -> Judgements:
        """The labels that become anchors: all of them, unless that would be too slow."""
        if len(judged) <= sum(ANCHOR_ROUNDS):
            return judged
        # Taking turns keeps a few single labels, or a few anomalies, from drowning in a brush.
        judged = judged.take(np.random.default_rng(self.fit.seed).permutation(len(judged)))
        groups, turns = 2 * judged.single + judged.anomalous, np.empty(len(judged))
        for group in range(4):
            turns[groups == group] = np.arange(np.count_nonzero(groups == group))
        chosen = np.argsort(turns, kind="stable")[: ANCHOR_ROUNDS[0]]
        checked = np.argsort(turns, kind="stable")[:100_000]
        at = judged.positions[checked]
        rows = self.fit.space.take(at), self.fit.scores[at], base[at]
        for count in ANCHOR_ROUNDS[1:]:
            correction = self._solve(judged.take(chosen), stand_ins, prior, base)[0]
            misses = prior.to_score(judged.anomalous[checked]) - correction.apply_in_range(*rows)
            misses *= np.where(judged.anomalous[checked], 1, -1)
            misses[np.isin(checked, chosen)] = -np.inf
            chosen = np.append(chosen, checked[np.argsort(-misses, kind="stable")[:count]])
        return judged.take(chosen)

    def _solve(
        self, judged: Judgements, stand_ins: np.ndarray, prior: Prior, base: np.ndarray
    ) -> tuple[Correction, np.ndarray, np.ndarray, np.ndarray]:
        positions = np.append(stand_ins, judged.positions)
        expected = prior.mean(base[positions])
        # Opinions that earlier labels gave already allow for most rows being normal.
        targets = np.append(expected[: len(stand_ins)] * prior.taught, judged.anomalous)
        noise = np.where(judged.single, SINGLE_NOISE, BULK_NOISE)
        noise = np.append(np.full(len(stand_ins), STAND_IN_NOISE), noise)
        anchors = self.place(positions)
        with one_blas_thread():
            system = self.embedding.covariance(anchors) + OFFSET_VARIANCE + np.diag(noise)
            pulls = np.linalg.solve(system, targets - expected)
        offset = OFFSET_VARIANCE * float(pulls.sum())
        correction = Correction(self.embedding, anchors, pulls.astype(np.float32), offset, prior)
        return correction, positions, system, targets


def _one_of_each(fit: Fit, judgements: Judgements) -> tuple[Judgements, np.ndarray]:
    """The labels without their copies, in an order of their own, and their fingerprints."""
    prints = fingerprints(fit, judgements.positions)
    order = np.lexsort((judgements.positions, ~judgements.single, judgements.anomalous, prints))
    prints, anomalous = prints[order], judgements.anomalous[order]
    first = np.append(True, (prints[1:] != prints[:-1]) | (anomalous[1:] != anomalous[:-1]))
    return judgements.take(order[first]), prints[first]
