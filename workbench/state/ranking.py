"""The scores that follow from the ensemble, the weights and the labels."""

import threading
from dataclasses import dataclass

import numpy as np

from workbench.ensembles import Fit, combine
from workbench.feedback import Correction, Judgements, Learner, budget_threshold
from workbench.plain import Plain
from workbench.state.ensemble import Ensemble
from workbench.state.label_log import LabelLog
from workbench.state.part import Part, Writer
from workbench.state.weights import Weights


@dataclass(frozen=True)
class Ranking:
    """One consistent picture. Nothing in it changes, so any thread may read it."""

    fit: Fit
    learner: Learner
    judgements: Judgements
    weights: np.ndarray
    base: np.ndarray  # the weighted ensemble
    scores: np.ndarray  # with what the labels taught
    correction: Correction | None
    threshold: float  # rows at or above it are flagged


class Ranker(Part):
    """Computes the Ranking when it is asked for, once for each state of its inputs."""

    def __init__(
        self, ensemble: Ensemble, labels: LabelLog, weights: Weights, writer: Writer
    ) -> None:
        super().__init__()
        self._ensemble, self._labels, self._weights = ensemble, labels, weights
        self._writer = writer
        self._computing = threading.Lock()
        self._computed_at = -1
        self.latest: Ranking | None = None  # may be out of date
        self.follow(weights, self.announce)

    @property
    def fresh(self) -> bool:
        """Whether `latest` is what `current` would give."""
        return self._computed_at == self.version

    def current(self) -> Ranking:
        """Never call this while holding the writer's lock: it may wait for another thread."""
        with self._computing:
            if self.latest is not None and self.fresh:
                return self.latest
            with self._writer.lock:
                version, fit = self.version, self._ensemble.fit
                judgements, weights = self._labels.judgements, self._weights.array()
            same_fit = self.latest is not None and self.latest.fit is fit
            learner = self.latest.learner if self.latest and same_fit else Learner(fit)
            base = combine(fit.scores, weights)
            relevance = learner.learn(weights, base, judgements)
            threshold = budget_threshold(relevance.scores, max(1, len(base) // 100))
            self.latest = Ranking(
                fit,
                learner,
                judgements,
                weights,
                base,
                relevance.scores,
                relevance.correction,
                threshold,
            )
            self._computed_at = version
            return self.latest

    def to_plain(self) -> Plain:
        return {}

    def restore(self, plain: Plain) -> None:
        self.announce()
