"""What every detector shares: PyOD's interface, input checks and storage."""

import inspect
from abc import ABC, abstractmethod
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from workbench.errors import WorkbenchError
from workbench.serialised import Serialised

LARGEST = 1e100
"""Values are clipped to this size, so that no sum of squares overflows."""


class Detector(ABC):
    """Scores rows of numbers. Higher is more anomalous.

    After `fit`, `decision_scores_` holds the score of each fitted row, and `labels_` is 1 for
    those above `threshold_`, which cuts off the share `contamination`.
    """

    scores_new_rows = True
    contamination: float
    decision_scores_: np.ndarray
    n_features_in_: int
    _stored: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def _fit(self, rows: np.ndarray) -> np.ndarray:
        """Learn from checked rows, and return their scores."""

    @abstractmethod
    def _score(self, rows: np.ndarray) -> np.ndarray:
        """Return the scores of checked rows."""

    @abstractmethod
    def _is_complete(self) -> bool:
        """Return whether loaded arrays fit each other: kernels index them unchecked."""

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn from `X`, of shape (rows, columns). `y` is ignored."""
        rows = as_rows(X)
        self._begin_fit(rows)
        self.decision_scores_ = self._fit(rows)
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Return one score a row. It does not depend on the other rows of `X`."""
        return self._score(self._checked(X))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """1 for rows that score above `threshold_`, else 0."""
        return (self.decision_function(X) > self.threshold_).astype(int)

    @property
    def threshold_(self) -> float:
        return float(np.quantile(self.decision_scores_, 1 - self.contamination))

    @property
    def labels_(self) -> np.ndarray:
        return (self.decision_scores_ > self.threshold_).astype(int)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: Any) -> Self:
        for name in params.keys() - self.get_params().keys():
            raise WorkbenchError(f"{type(self).__name__} has no parameter {name!r}.")
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        params = ", ".join(f"{name}={value!r}" for name, value in self.get_params().items())
        return f"{type(self).__name__}({params})"

    def serialise(self) -> Serialised:
        names = ("decision_scores_", "n_features_in_", *self._stored)
        return {
            "class": type(self).__name__,
            "params": {
                name: value.item() if isinstance(value, np.generic) else value
                for name, value in self.get_params().items()
            },
            "fitted": {name: getattr(self, name) for name in names},
        }

    @classmethod
    def deserialise(cls, serialised: Serialised) -> Self:
        return cls._restore(serialised)

    @classmethod
    def _restore(cls, serialised: Serialised, **others: Any) -> Self:
        detector = cls(**serialised["params"])
        vars(detector).update(others)
        for name in ("decision_scores_", "n_features_in_", *cls._stored):
            value = serialised["fitted"][name]
            setattr(detector, name, value.copy() if isinstance(value, np.ndarray) else value)
        if not detector._is_complete():
            raise WorkbenchError(f"The saved {cls.__name__} is damaged: fit it again.")
        return detector

    def _begin_fit(self, rows: np.ndarray) -> None:
        check_share("contamination", self.contamination, most=0.5)
        if len(rows) < 2:
            raise WorkbenchError(f"A detector needs at least 2 rows to fit, not {len(rows)}.")
        vars(self).pop("decision_scores_", None)  # a fit that fails leaves it unfitted
        self.n_features_in_ = rows.shape[1]

    def _checked(self, X: ArrayLike) -> np.ndarray:
        if not hasattr(self, "decision_scores_"):
            raise WorkbenchError(f"This {type(self).__name__} is not fitted: call fit first.")
        return as_rows(X, self.n_features_in_)


def as_rows(values: ArrayLike, width: int | None = None) -> np.ndarray:
    """`values` as a finite 2-D array. Floats are not copied: kernels convert a block at a time."""
    try:
        rows = np.asarray(values)
        if rows.dtype not in (np.float32, np.float64):
            rows = rows.astype(np.float64, casting="unsafe" if rows.dtype == object else "safe")
    except (TypeError, ValueError) as error:
        raise WorkbenchError("A detector takes a table of numbers only, with no gaps.") from error
    if rows.ndim != 2 or rows.shape[1] == 0:
        raise WorkbenchError(f"A detector takes rows by columns, not the shape {rows.shape}.")
    if width is not None and rows.shape[1] != width:
        raise WorkbenchError(f"The detector was fitted on {width} columns, not {rows.shape[1]}.")
    if float(rows.min(initial=0)) >= -LARGEST and float(rows.max(initial=0)) <= LARGEST:
        return rows
    for row, column in np.argwhere(~np.isfinite(rows))[:1]:
        what = "NaN" if np.isnan(rows[row, column]) else "infinity"
        raise WorkbenchError(f"Row {row}, column {column} holds {what}: fill or drop it first.")
    return np.clip(rows, -LARGEST, LARGEST)


def check_count(name: str, value: object, least: int = 1) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise WorkbenchError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def check_share(name: str, value: object, most: float = 1.0) -> float:
    if not isinstance(value, Real) or not 0 < float(value) <= most:
        raise WorkbenchError(f"{name} must be above 0 and at most {most:g}, not {value!r}.")
    return float(value)


def generator(random_state: int | None) -> np.random.Generator:
    """Seeded by a whole number, or afresh by None."""
    seed = None if random_state is None else check_count("random_state", random_state, least=0)
    return np.random.default_rng(seed)
