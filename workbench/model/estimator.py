"""The ensemble as a scikit-learn outlier detector."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from workbench.ensembles import combine, fit_ensemble
from workbench.errors import WorkbenchError
from workbench.feedback import Judgements, Learner, budget_threshold, learn_weights
from workbench.model.frozen import Blend, Model
from workbench.rules import Describer
from workbench.tables import read_table

_LABELS = ("anomaly", "normal")


class EnsembleDetector(OutlierMixin, BaseEstimator):
    """An ensemble of outlier detectors, for arrays and for frames of numbers, words and dates.

    The signs are scikit-learn's, and so the opposite of the rest of the workbench: `predict` gives
    -1 for an outlier, and `score_samples` and `decision_function` are lower for one.

    Parameters
    ----------
    components, bagging, preset, normaliser
        As for `Workbench`. By default, two components each of six detectors.
    contamination : float in (0, 0.5], default=0.01
        The share of the fitted rows to call outliers. Rows that tie with the last are called too.
    ignore, roles
        For frames, as for `read_table`. Columns are matched by name, in any order.
    context : bool, default=True
        Whether to derive columns. None of them depends on the order of the rows.
    random_state : int, RandomState or None, default=0

    Attributes
    ----------
    offset_ : float
        `decision_function` is `score_samples` minus this.
    weights_ : Series
        By component.
    roles_, notes_
        How each column was taken, and what there is to know about reading and fitting.

    Examples
    --------
    >>> rows = np.random.default_rng(0).normal(size=(200, 3))
    >>> EnsembleDetector().fit(rows).predict([[0, 0, 0], [9, 9, 9]])
    array([ 1, -1])
    """

    model_: Model
    offset_: float
    _columns: list[str]

    def __init__(
        self,
        components: Sequence[Any] | None = None,
        *,
        contamination: float = 0.01,
        bagging: str | None = None,
        preset: str | None = None,
        normaliser: str | None = None,
        ignore: Sequence[str] | None = None,
        roles: Mapping[str, str] | None = None,
        context: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.components = components
        self.contamination = contamination
        self.bagging = bagging
        self.preset = preset
        self.normaliser = normaliser
        self.ignore = ignore
        self.roles = roles
        self.context = context
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit on the rows of `X`, and learn from any labels in `y`.

        `y` holds "anomaly", "normal" or None for each row. Numbers are ignored, as by any outlier
        detector, so that a truth passed for cross-validation cannot leak into the fit.
        """
        self._fit(X, y)
        return self

    def fit_predict(self, X: Any, y: Any = None) -> np.ndarray:
        return np.where(self._fit(X, y), -1, 1)

    def score_samples(self, X: Any) -> np.ndarray:
        """The negated anomaly score of each row: lower is more anomalous."""
        check_is_fitted(self)
        if _is_frame(X) and hasattr(self, "feature_names_in_"):
            frame = _numbered(X)
        else:
            frame = self._checked(X, reset=False).set_axis(self._columns, axis="columns")
        model = self.model_
        frame = model.context.frame_of(model.reading.read(frame))
        return -model.scores(model.ensemble.space(frame))

    def decision_function(self, X: Any) -> np.ndarray:
        """Negative for outliers."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> np.ndarray:
        """-1 for outliers, and 1 for the other rows."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _fit(self, X: Any, y: Any) -> np.ndarray:
        if not isinstance(share := self.contamination, Real) or not 0 < float(share) <= 0.5:
            raise WorkbenchError(f"contamination is above 0 and at most 0.5, not {share!r}.")
        frame = self._checked(X, reset=True)
        roles = {} if _is_frame(X) else dict.fromkeys(frame.columns, "numeric")
        roles |= self.roles or {}
        # With no time there is no history, so no row's score depends on the order of the others.
        table = read_table(
            frame, ignore=self.ignore or (), roles=roles, time=False, context=self.context
        )
        judgements = _judgements(y, len(frame))
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31 - 1)
        options: dict[str, Any] = {
            "bagging": self.bagging,
            "preset": self.preset,
            "normaliser": self.normaliser,
        }
        fit = fit_ensemble(table, self.components, **options, seed=int(seed))
        weights = learn_weights(fit.scores, fit.prior, judgements, {})
        learnt = Learner(fit).learn(combine(fit.scores, weights), judgements)
        threshold = budget_threshold(learnt.scores, max(1, round(self.contamination * len(frame))))
        corrections = () if learnt.correction is None else (learnt.correction,)
        blend = Blend(weights, "weighted", corrections, threshold)
        self.model_ = Model.freeze(fit, blend, learnt.scores, Describer())
        self.offset_ = float(np.nextafter(-threshold, np.inf))  # a row on the threshold is flagged
        self.weights_ = pd.Series(weights, list(fit.ids), name="weight")
        self.roles_, self.notes_ = dict(table.roles), [*map(str, table.notes), *fit.notes]
        self._columns = list(table.roles)
        return learnt.scores >= threshold

    def _checked(self, X: Any, *, reset: bool) -> pd.DataFrame:
        if _is_frame(X):
            validate_data(self, X, reset=reset, skip_check_array=True)
            return _numbered(X)
        rows = 2 if reset else 1
        checks = {"dtype": np.float64, "ensure_all_finite": False, "ensure_min_samples": rows}
        return pd.DataFrame(validate_data(self, X, reset=reset, **checks)).rename(columns=str)


def _is_frame(X: Any) -> bool:
    return hasattr(X, "columns")


def _numbered(X: Any) -> pd.DataFrame:
    """Resampling repeats index labels, which mean nothing here."""
    return (X if isinstance(X, pd.DataFrame) else X.to_pandas()).reset_index(drop=True)


def _judgements(y: Any, rows: int) -> Judgements:
    if y is None:
        return Judgements.of()
    labels = pd.Series(np.asarray(y, object).ravel()).replace("", None)
    if len(labels) != rows:
        raise WorkbenchError(f"y has {len(labels):,} labels for {rows:,} rows.")
    given = labels.dropna()
    known = given.isin(_LABELS)
    # Codes have no agreed meaning: -1 is an outlier to some libraries, and unlabelled to others.
    partial = len(given) < rows or known.any() or set(given) == {-1, 0, 1}
    if partial and not known.all():
        wrong = given[~known].iloc[0]
        raise WorkbenchError(f"A label in y is 'anomaly', 'normal' or None, not {wrong!r}.")
    return Judgements.of(given.index[known], given[known] == "anomaly")
