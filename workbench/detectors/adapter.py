"""Any tabular PyOD detector, behind the same interface and promises as ours."""

import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from typing import Any, Self, TypeAlias

import numpy as np

from workbench.detectors.base import Detector, check_count
from workbench.detectors.catalogue import build, describe_pyod, to_json
from workbench.detectors.copies import first_copies
from workbench.errors import WorkbenchError
from workbench.serialised import Serialised

Scorer: TypeAlias = Callable[[np.ndarray], np.ndarray]

_fitting = threading.Lock()


class PyODDetector(Detector):
    """A PyOD detector, given by name or as an instance, which is copied and never changed.

    A fitted row always gets the score that PyOD gave it in fitting. `fit` tries whether other rows
    score the same in any batch. If not, `scores_new_rows` is False and such rows are refused.

    What is stored is the name, the parameters and the fitted rows. A loaded detector is fitted
    again when it first meets a new row, and refuses if that does not give the stored scores.
    """

    contamination = 0.1
    _stored = ("rows_", "scores_new_rows")

    def __init__(
        self, detector: Any, params: Mapping[str, Any] | None = None, seed: int = 0
    ) -> None:
        self.detector = detector
        self.params = params
        self.seed = seed
        self._scorer: Scorer | None = None
        self._lock = threading.Lock()  # several of PyOD's detectors change as they score

    @property
    def name(self) -> str:
        return self.recipe()[0]

    def serialise(self) -> Serialised:
        name, params = self.recipe()
        recipe = {"detector": name, "params": params, "seed": int(self.seed)}
        return super().serialise() | {"params": recipe}

    def __reduce__(self) -> tuple[Callable[..., Self], tuple]:
        """Pickle the serialised form, since a lock cannot be pickled."""
        if hasattr(self, "decision_scores_"):
            return self.deserialise, (self.serialise(),)
        return type(self), (self.detector, self.params, self.seed)

    def _is_complete(self) -> bool:
        return self.rows_.shape == (len(self.decision_scores_), self.n_features_in_)

    def recipe(self) -> tuple[str, dict[str, Any]]:
        """Return the detector's name and parameters, as JSON."""
        named = isinstance(self.detector, str)
        name, params = (self.detector, {}) if named else describe_pyod(self.detector)
        return name, params | to_json(self.params or {})

    def _fit(self, rows: np.ndarray) -> np.ndarray:
        self.rows_, _, firsts = first_copies(rows)
        with _contained(check_count("seed", self.seed, least=0)):
            scorer, scores = self._fit_model()
            self.scores_new_rows = _ignores_batch(scorer, self.rows_, scores)
        self._scorer = scorer if self.scores_new_rows else None
        return scores[firsts]

    def _fit_model(self) -> tuple[Scorer, np.ndarray]:
        original = None if isinstance(self.detector, str) else self.detector
        with _as_one_line(self.name):
            model = build(*self.recipe(), self.seed % 2**32, original)
            model.fit(self.rows_.copy())
        scores = self._finite(model.decision_scores_)
        if self.name in ("ECOD", "COPOD"):
            frozen = _frozen_tails(self.rows_, self.name)
            if _close(frozen(self.rows_), scores):
                return frozen, scores
        return model.decision_function, scores

    def _score(self, rows: np.ndarray) -> np.ndarray:
        both, _, firsts = first_copies(np.concatenate([self.rows_, rows]))
        firsts, fitted = firsts[len(self.rows_) :], len(self.rows_)
        scores = np.concatenate([self.decision_scores_, np.empty(len(rows))])
        if len(new := np.unique(firsts[firsts >= fitted])):
            scores[new] = self._score_new(both[new])
        return scores[firsts]

    def _score_new(self, rows: np.ndarray) -> np.ndarray:
        if not self.scores_new_rows:
            raise WorkbenchError(f"{self.name} cannot score new rows independently of their batch.")
        with self._lock:
            if self._scorer is None:
                with _contained(self.seed):
                    scorer, scores = self._fit_model()
                if not _close(scores[first_copies(self.rows_)[2]], self.decision_scores_):
                    raise WorkbenchError(
                        f"{self.name} no longer gives its saved scores, perhaps because PyOD has "
                        "changed: fit it again."
                    )
                self._scorer = scorer
            with _as_one_line(self.name):
                return self._finite(self._scorer(rows))

    def _finite(self, values: Any) -> np.ndarray:
        scores = np.asarray(values, float).ravel()
        if gaps := int(np.isnan(scores).sum()):
            raise WorkbenchError(f"{self.name} gave NaN for {gaps:,} of {len(scores):,} rows.")
        return scores.clip(-1e300, 1e300)


def _ignores_batch(scorer: Scorer, fitted: np.ndarray, scores: np.ndarray) -> bool:
    """Return whether unseen rows score the same together, alone, reversed, and in a wild crowd."""
    random = np.random.default_rng(0)
    spread = fitted.std(axis=0)
    rows = fitted[np.append(np.argmax(scores), random.integers(len(fitted), size=39))]
    rows = rows + random.normal(size=rows.shape) * spread * np.linspace(1, 0.02, 40)[:, None]
    crowd = np.concatenate([rows, np.repeat(rows[:1], 40, axis=0), rows[:10] + 20 * spread])
    try:
        with np.errstate(all="ignore"):
            together = np.ravel(scorer(rows.copy()))
            return (
                all(_close(scorer(rows[[i]]), together[[i]], together) for i in (0, 20, 39))
                and _close(np.ravel(scorer(rows[::-1].copy()))[::-1], together)
                and _close(np.ravel(scorer(crowd))[: len(rows)], together)
            )
    except Exception:  # some have no decision_function, and some fail on a single row
        return False


def _close(found: Any, expected: np.ndarray, among: np.ndarray | None = None) -> bool:
    """Equal but for rounding, judged by the typical size of the scores."""
    size = np.median(np.abs(expected if among is None else among))
    return np.allclose(np.ravel(found), expected, rtol=1e-6, atol=1e-6 * size)


def _frozen_tails(fitted: np.ndarray, name: str) -> Scorer:
    """Return ECOD's or COPOD's score from the fitted rows alone; PyOD adds the batch."""
    from scipy.stats import skew

    ordered = np.sort(fitted.T, axis=1)
    varies = ordered[:, 0] < ordered[:, -1]
    leans = np.zeros(len(ordered))
    leans[varies] = np.sign(np.nan_to_num(skew(fitted[:, varies])))

    def score(rows: np.ndarray) -> np.ndarray:
        total = np.zeros(len(rows))
        for values, known, lean in zip(rows.T, ordered, leans, strict=True):
            counts = (
                np.searchsorted(known, values, "right"),
                len(known) - np.searchsorted(known, values),
            )
            left, right = -np.log(np.maximum(counts, 0.5) / len(known))
            either = np.maximum(left, right) if name == "ECOD" else (left + right) / 2
            total += np.maximum(left * (lean <= 0) + right * (lean >= 0), either)
        return total

    return score


@contextmanager
def _contained(seed: int) -> Iterator[None]:
    """Some detectors draw from NumPy's global generator, or print where a CSV may be going."""
    with _fitting, redirect_stdout(sys.stderr):
        state = np.random.get_state()  # noqa: NPY002
        np.random.seed(seed % 2**32)  # noqa: NPY002
        try:
            yield
        finally:
            np.random.set_state(state)  # noqa: NPY002


@contextmanager
def _as_one_line(name: str) -> Iterator[None]:
    try:
        yield
    except WorkbenchError:
        raise
    except Exception as error:
        reason = " ".join(str(error).split()) or type(error).__name__
        raise WorkbenchError(f"{name} failed: {reason}") from error
