"""Learns every row's score from the labels, with a Gaussian process on top of the ensemble.

Its prior mean is the ensemble's ranking. Some unlabelled rows stand in as very noisy normals, so
that one label of either kind already says something.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workbench.compute import one_blas_thread
from workbench.ensembles import Fit, combine
from workbench.feedback.correction import Correction, Prior
from workbench.feedback.embedding import Embedding, Points
from workbench.feedback.judgements import Judgements, fingerprints

SINGLE_NOISE, BULK_NOISE, STAND_IN_NOISE = 0.2, 0.6, 8.0
"""Variances: how little a label, a label by brush or rule, and a stand-in are believed."""
STAND_INS, SUSPICIOUS_STAND_INS = 80, 20
OFFSET_VARIANCE = 1.0
ANCHOR_ROUNDS = (300, 100, 100)
"""Labels taken into the process: first a sample, then twice those it predicts worst."""

_SAMPLE_ROWS = 5_000
_CHECKED_LABELS, _POOLED_LABELS = 100_000, 10_000


@dataclass(frozen=True, eq=False)
class Solution:
    """A correction, with the equations that it solves."""

    correction: Correction
    positions: np.ndarray  # of the anchors
    system: np.ndarray  # their covariance, noise included
    targets: np.ndarray

    def left_out(self) -> np.ndarray:
        """Return the score that each anchor would have without its own label."""
        with one_blas_thread():
            precisions = np.linalg.inv(self.system).diagonal()
        return self.correction.prior.to_score(self.targets - self.correction.pulls / precisions)


@dataclass(frozen=True, eq=False)
class Relevance:
    """The score of each fitted row. With no labels there is no solution."""

    scores: np.ndarray
    solution: Solution | None = None

    @property
    def correction(self) -> Correction | None:
        return None if self.solution is None else self.solution.correction

    def held_out(self, positions: np.ndarray) -> np.ndarray:
        """Return the scores that these rows would have without their or their copies' labels."""
        return np.array(
            [self._left_out.get(each, each) for each in self.scores[positions].tolist()]
        )

    @cached_property
    def _left_out(self) -> dict[float, float]:
        """Each anchor's score without its label, keyed by its score, which its copies share."""
        if self.solution is None:
            return {}
        own, without = self.scores[self.solution.positions], self.solution.left_out()
        return dict(zip(own.tolist(), without.tolist(), strict=True))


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
        """Return the scores that follow from a set of labels, whatever their order.

        If `base` came out of an `earlier` correction, its opinions are kept at full strength.
        """
        if not len(judgements):
            return Relevance(base)
        judged, prints = _one_of_each(self.fit, judgements)
        if earlier is None:
            prior = Prior.fit(base[self.sample], base[judged.positions], judged.anomalous)
        else:
            prior = earlier.prior.continued()
        stand_ins, stand_in_prints = self._stand_ins
        stand_ins = stand_ins[~np.isin(stand_in_prints, prints)]
        answers = judged.anomalous
        if len(judged) > sum(ANCHOR_ROUNDS):
            judged, answers = self._pool(*self._choose(judged, stand_ins, prior, base))
        solution = self._solve(judged, answers, stand_ins, prior, base)
        scores = solution.correction.apply_in_range(self.fit.space, self.fit.scores, base)
        return Relevance(scores, solution)

    @cached_property
    def _stand_ins(self) -> tuple[np.ndarray, np.ndarray]:
        """The positions and fingerprints of the unlabelled rows that stand in as normal ones."""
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
    ) -> tuple[Judgements, Judgements]:
        """Split too many labels into those that become anchors and a sample of the others."""
        # Taking turns keeps a few single labels, or a few anomalies, from drowning in a brush.
        judged = judged.take(np.random.default_rng(self.fit.seed).permutation(len(judged)))
        groups, turns = 2 * judged.single + judged.anomalous, np.empty(len(judged))
        for group in range(4):
            turns[groups == group] = np.arange(np.count_nonzero(groups == group))
        checked = np.argsort(turns, kind="stable")[:_CHECKED_LABELS]
        chosen, at = checked[: ANCHOR_ROUNDS[0]], judged.positions[checked]
        rows = self.fit.space.take(at), self.fit.scores[at], base[at]
        for count in ANCHOR_ROUNDS[1:]:
            anchors = judged.take(chosen)
            correction = self._solve(anchors, anchors.anomalous, stand_ins, prior, base).correction
            misses = prior.to_score(judged.anomalous[checked]) - correction.apply_in_range(*rows)
            misses *= np.where(judged.anomalous[checked], 1, -1)
            misses[np.isin(checked, chosen)] = -np.inf
            chosen = np.append(chosen, checked[np.argsort(-misses, kind="stable")[:count]])
        return judged.take(chosen), judged.take(checked[~np.isin(checked, chosen)][:_POOLED_LABELS])

    def _pool(self, anchors: Judgements, others: Judgements) -> tuple[Judgements, np.ndarray]:
        """Return the anchors, and the share of anomalies among the labels nearest to each."""
        alike = self.embedding.similarity(
            self.place(anchors.positions), self.place(others.positions)
        )
        alike[anchors.single[:, None] != others.single] = -1  # no brush outvotes a single label
        nearest = np.append(np.arange(len(anchors)), alike.argmax(axis=0))
        anomalous = np.append(anchors.anomalous, others.anomalous)
        return anchors, np.bincount(nearest, anomalous) / np.bincount(nearest)

    def _solve(
        self,
        judged: Judgements,
        answers: np.ndarray,
        stand_ins: np.ndarray,
        prior: Prior,
        base: np.ndarray,
    ) -> Solution:
        positions = np.append(stand_ins, judged.positions)
        expected = prior.mean(base[positions])
        # Opinions that earlier labels gave already allow for most rows being normal.
        targets = np.append(expected[: len(stand_ins)] * prior.taught, answers)
        noise = np.where(judged.single, SINGLE_NOISE, BULK_NOISE)
        noise = np.append(np.full(len(stand_ins), STAND_IN_NOISE), noise)
        anchors = self.place(positions)
        with one_blas_thread():
            system = self.embedding.covariance(anchors) + OFFSET_VARIANCE + np.diag(noise)
            pulls = np.linalg.solve(system, targets - expected)
        offset = OFFSET_VARIANCE * float(pulls.sum())
        correction = Correction(self.embedding, anchors, pulls.astype(np.float32), offset, prior)
        return Solution(correction, positions, system, targets)


def _one_of_each(fit: Fit, judgements: Judgements) -> tuple[Judgements, np.ndarray]:
    """Return the labels without duplicates, in a fixed order, and their fingerprints."""
    prints = fingerprints(fit, judgements.positions)
    order = np.lexsort((judgements.positions, ~judgements.single, judgements.anomalous, prints))
    prints, anomalous = prints[order], judgements.anomalous[order]
    first = np.append(True, (prints[1:] != prints[:-1]) | (anomalous[1:] != anomalous[:-1]))
    return judgements.take(order[first]), prints[first]
