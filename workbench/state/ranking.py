"""The scores and flags that follow from the ensemble, the weights and the labels."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any, Literal

import numpy as np
import pandas as pd

from workbench.ensembles import COMBINATIONS, EnsembleModel, Fit, combine
from workbench.errors import WorkbenchError
from workbench.feedback import (
    Calibration,
    Correction,
    Judgements,
    Learner,
    Relevance,
    budget_threshold,
)
from workbench.serialised import Serialised
from workbench.state.ensemble import Ensemble
from workbench.state.label_log import LabelLog
from workbench.state.part import Part, Writer
from workbench.state.weights import Weights

BUDGET_SHARE = 0.01


@dataclass(frozen=True)
class Settings:
    combination: str = "weighted"
    learnt: bool = True  # whether the scores include the correction
    budget: int | None = None  # how many rows to flag, where the user has said


@dataclass(frozen=True, eq=False)
class Inheritance:
    """What a project on other rows learnt with the same fitted model."""

    model: EnsembleModel
    corrections: tuple[Correction, ...]
    threshold: float


@dataclass(frozen=True, eq=False)
class Stored:
    """How a project scored when it was saved."""

    scores: np.ndarray
    correction: Correction | None
    threshold: float


@dataclass(frozen=True, eq=False)
class Ranking:
    """One consistent picture. Nothing in it changes, so any thread may read it."""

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
        """From `relevance.scores` to chances, once there is a label."""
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
        """Rows at or above it are flagged."""
        if self.stored is not None:
            return self.stored.threshold
        if self.cut_by == "labels" and self.suggested is not None:
            return self.suggested
        # The first label puts bare ensemble scores on another scale; then only the count carries.
        same_scale = self.inherited or self.correction is None
        if self.cut_by == "inheritance" and self.inheritance and same_scale:
            return self.inheritance.threshold
        return budget_threshold(self.scores, self.budget)


class Ranker(Part):
    """Computes the Ranking when it is asked for, once for each state of its inputs."""

    def __init__(
        self, ensemble: Ensemble, labels: LabelLog, weights: Weights, writer: Writer
    ) -> None:
        super().__init__()
        self.ensemble, self._labels, self._weights = ensemble, labels, weights
        self._writer = writer
        self.settings = Settings()
        self._inheritance: Inheritance | None = None
        self._computing = threading.Lock()
        self._computed_at = -1
        self.latest: Ranking | None = None  # may be out of date
        self.follow(weights, self.announce)

    @property
    def flags(self) -> pd.Series:
        """Whether each row's score reaches the threshold."""
        now = self.current()
        return pd.Series(now.scores >= now.threshold, now.fit.table.frame.index, name="flag")

    def set_budget(self, rows: int | None) -> None:
        """Flag this many rows, and those that tie with the last.

        With None, 1% of the rows are flagged until the labels can suggest a cut-off.
        """
        if rows is not None and (not isinstance(rows, Integral) or rows < 0):
            raise WorkbenchError(f"A review budget is a whole number of rows, not {rows!r}.")
        self._set(budget=None if rows is None else int(rows))

    def set_combination(self, method: str) -> None:
        """Combine the components by their "weighted" mean, plain "mean" or "maximum"."""
        if method not in COMBINATIONS:
            known = ", ".join(COMBINATIONS)
            raise WorkbenchError(f"There is no combination called {method!r}. There are: {known}.")
        self._set(combination=method)

    def set_learnt(self, learnt: bool) -> None:
        """With False, scores are the weighted ensemble alone, without the correction."""
        self._set(learnt=bool(learnt))

    @property
    def fresh(self) -> bool:
        """Whether `latest` is what `current` would give."""
        return self._computed_at == self.version

    def current(self) -> Ranking:
        """Never call this while holding the writer's lock: it may wait for another thread."""
        with self._computing:
            if self.latest is None or not self.fresh:
                with self._writer.lock:
                    version, settings, inheritance = self.version, self.settings, self._inherited()
                    inputs = self.ensemble.fit, self._labels.judgements, self._weights.array()
                self.latest = self._compute(*inputs, settings, inheritance)
                self._computed_at = version
            return self.latest

    def resume(
        self, weights: np.ndarray, corrections: Sequence[Correction], threshold: float
    ) -> None:
        """Score as a saved project did, whatever this release would learn, until a change."""
        self._weights.resume(weights)
        self.announce()
        now = self.current()
        scores = _corrected(now.fit, now.base, corrections)
        own = corrections[-1] if len(corrections) > len(now.inherited) else None
        self.latest = replace(now, stored=Stored(scores, own, threshold))

    def inherit(
        self, weights: np.ndarray, corrections: Sequence[Correction], threshold: float
    ) -> None:
        """Start from what was learnt on other rows. A change of components drops it."""
        with self._writer.lock:
            self._inheritance = Inheritance(self.ensemble.fit.model, tuple(corrections), threshold)
            self._weights.inherit(weights)
            self._weights.announce()

    def serialise(self) -> Serialised:
        serialised = dict(vars(self.settings))
        if (inheritance := self._inherited()) is not None:
            corrections = [each.serialise() for each in inheritance.corrections]
            serialised["inherited"] = {
                "corrections": corrections,
                "threshold": inheritance.threshold,
            }
        return serialised

    def restore(self, serialised: Serialised) -> None:
        settings, self._inheritance = dict(serialised), None
        if (inherited := settings.pop("inherited", None)) is not None:
            corrections = tuple(map(Correction.deserialise, inherited["corrections"]))
            model = self.ensemble.fit.model
            self._inheritance = Inheritance(model, corrections, inherited["threshold"])
        self.settings = Settings(**settings)
        self.announce()

    def _inherited(self) -> Inheritance | None:
        inheritance = self._inheritance
        return inheritance if inheritance and inheritance.model is self.ensemble.fit.model else None

    def _compute(
        self,
        fit: Fit,
        judgements: Judgements,
        weights: np.ndarray,
        settings: Settings,
        inheritance: Inheritance | None,
    ) -> Ranking:
        last = self.latest if self.latest and self.latest.fit is fit else None
        if last and last.weights is weights and last.combination == settings.combination:
            return replace(last, settings=settings, stored=None)
        learner = last.learner if last else Learner(fit)
        earlier = inheritance.corrections if inheritance else ()
        base = combine(fit.scores, weights, settings.combination)
        start = _corrected(fit, base, earlier)
        relevance = learner.learn(start, judgements, *earlier[-1:])
        return Ranking(
            fit, learner, judgements, settings, weights, base, start, relevance, inheritance
        )

    def _set(self, **changes: Any) -> None:
        with self._writer.lock:
            self._writer.record("ranking", lambda: self.serialise() | changes)
            self.settings = replace(self.settings, **changes)
            self.announce()


def _corrected(fit: Fit, base: np.ndarray, corrections: Sequence[Correction]) -> np.ndarray:
    for correction in corrections:
        base = correction.apply(fit.space, fit.scores, base)
    return base
