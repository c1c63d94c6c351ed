"""The scores and flags that follow from the ensemble, the weights and the labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from workbench.ensembles import Fit, combine
from workbench.feedback import (
    Calibration,
    Correction,
    Judgements,
    Learner,
    Relevance,
    budget_threshold,
)
from workbench.model import Blend

BUDGET_SHARE = 0.01


@dataclass(frozen=True)
class Settings:
    combination: str = "weighted"
    learnt: bool = True  # whether the scores include the correction
    budget: int | None = None  # how many rows to flag, where the user has said


@dataclass(frozen=True, eq=False)
class Inheritance:
    """What a project on other rows learnt with the same fitted model."""

    weights: np.ndarray
    corrections: tuple[Correction, ...]
    threshold: float


@dataclass(frozen=True, eq=False)
class Stored:
    """How a project scored when it was saved."""

    scores: np.ndarray
    correction: Correction | None
    threshold: float


@dataclass(frozen=True, eq=False, repr=False)
class Ranking:
    """The scores of every row, with all that they were computed from."""

    fit: Fit
    learner: Learner
    judgements: Judgements
    settings: Settings
    weights: np.ndarray
    base: np.ndarray  # the weighted ensemble
    start: np.ndarray  # with what was inherited
    relevance: Relevance  # with what the labels taught
    inheritance: Inheritance | None
    stored: Stored | None = None

    @classmethod
    def learn(
        cls,
        fit: Fit,
        learner: Learner,
        judgements: Judgements,
        settings: Settings,
        weights: np.ndarray,
        inheritance: Inheritance | None,
    ) -> "Ranking":
        earlier = inheritance.corrections if inheritance else ()
        base = combine(fit.scores, weights, settings.combination)
        start = _corrected(fit, base, earlier)
        relevance = learner.learn(start, judgements, *earlier[-1:])
        return cls(fit, learner, judgements, settings, weights, base, start, relevance, inheritance)

    def as_stored(self, blend: Blend) -> "Ranking":
        """Return this ranking with the scores and threshold that a saved model gives."""
        own = blend.corrections[-1] if len(blend.corrections) > len(self.inherited) else None
        scores = _corrected(self.fit, self.base, blend.corrections)
        return replace(self, stored=Stored(scores, own, blend.threshold))

    @property
    def combination(self) -> str:
        return self.settings.combination

    @property
    def scores(self) -> np.ndarray:
        if self.stored is not None:
            return self.stored.scores
        return self.relevance.scores if self.settings.learnt else self.base

    @property
    def inherited(self) -> tuple[Correction, ...]:
        """The corrections that lead from `base` to `scores`, before `correction`."""
        return self.inheritance.corrections if self.inheritance and self.settings.learnt else ()

    @property
    def correction(self) -> Correction | None:
        if self.stored is not None:
            return self.stored.correction
        return self.relevance.correction if self.settings.learnt else None

    @cached_property
    def calibration(self) -> Calibration | None:
        """The curve from `relevance.scores` to chances, once there is a label."""
        return Calibration.fit(self.relevance, self.judgements)

    @property
    def suggested(self) -> float | None:
        """The cut-off that the labels suggest, once they are enough."""
        calibration = self.calibration if self.settings.learnt else None
        return calibration.threshold if calibration and calibration.trusted else None

    @property
    def cut_by(self) -> Literal["budget", "labels", "inheritance"]:
        if self.settings.budget is not None:
            return "budget"
        if self.suggested is not None:
            return "labels"
        return "inheritance" if self.inheritance and self.settings.learnt else "budget"

    @property
    def budget(self) -> int:
        if self.settings.budget is not None:
            return self.settings.budget
        if self.inheritance is not None:
            return int(np.count_nonzero(self.start >= self.inheritance.threshold))
        # Known anomalies need no review, so they do not use up the budget.
        return max(1, int(BUDGET_SHARE * len(self.base))) + int(self.judgements.anomalous.sum())

    @cached_property
    def threshold(self) -> float:
        """The lowest score that is flagged."""
        if self.stored is not None:
            return self.stored.threshold
        if self.cut_by == "labels" and self.suggested is not None:
            return self.suggested
        # The first label puts bare ensemble scores on another scale; then only the count carries.
        same_scale = self.inherited or self.correction is None
        if self.cut_by == "inheritance" and self.inheritance and same_scale:
            return self.inheritance.threshold
        return budget_threshold(self.scores, self.budget)


def _corrected(fit: Fit, base: np.ndarray, corrections: Sequence[Correction]) -> np.ndarray:
    for correction in corrections:
        base = correction.apply(fit.space, fit.scores, base)
    return base
