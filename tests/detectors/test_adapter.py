"""PyOD's detectors as components."""

import json
import pickle
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pyod.models.base import BaseDetector
from pyod.models.copod import COPOD
from pyod.models.ecod import ECOD
from pyod.models.knn import KNN
from pyod.models.lof import LOF
from pyod.models.lscp import LSCP
from sklearn.ensemble import IsolationForest

from workbench.detectors import PyODDetector, describe_pyod, deserialise_detector, pyod_catalogue
from workbench.errors import WorkbenchError

ROWS, UNSEEN = np.split(np.random.default_rng(0).gamma(2, size=(80, 3)) * [1, -1, 1], [60])


class Careless(BaseDetector):
    """Prints, draws from the global generator, and may centre on its batch."""

    def __init__(self, centred=False):
        super().__init__()
        self.centred = centred

    def fit(self, X, y=None):
        print("fitting")
        self.direction_ = np.random.normal(size=X.shape[1])  # noqa: NPY002
        self.decision_scores_ = self.decision_function(X)

    def decision_function(self, X):
        return np.abs((X - self.centred * X.mean(axis=0)) @ self.direction_)


def test_an_instance_scores_as_in_pyod_and_is_left_alone():
    instance = LOF(n_neighbors=35)
    before = dict(vars(instance))
    ours, theirs = PyODDetector(instance).fit(ROWS), LOF(n_neighbors=35).fit(ROWS)
    assert vars(instance) == before
    assert_array_equal(ours.decision_function(ROWS), theirs.decision_scores_)
    assert_array_equal(ours.decision_function(UNSEEN), theirs.decision_function(UNSEEN))
    assert describe_pyod(instance) == ("LOF", {"n_neighbors": 35})
    edited = PyODDetector(instance, {"n_neighbors": 5}).fit(ROWS)
    assert_array_equal(edited.decision_scores_, LOF(n_neighbors=5).fit(ROWS).decision_scores_)


@pytest.mark.parametrize("name", ["GMM", "KDE", "KNN", "LODA", "OCSVM", "PCA", "Sampling"])
def test_a_named_detector_scores_new_rows_again_after_loading(name):
    detector = PyODDetector(name, seed=3).fit(ROWS)
    assert name in pyod_catalogue() and detector.scores_new_rows
    expected = detector.decision_function(UNSEEN)
    for loaded in (
        deserialise_detector(detector.serialise()),
        pickle.loads(pickle.dumps(detector)),
    ):
        assert_array_equal(loaded.decision_function(UNSEEN), expected)


@pytest.mark.parametrize("kind", [ECOD, COPOD])
def test_tail_detectors_are_frozen_at_the_fitted_rows(kind):
    detector, theirs = PyODDetector(kind()).fit(ROWS.round(1)), kind().fit(ROWS.round(1))
    assert_allclose(detector.decision_scores_, theirs.decision_scores_)
    alone = [theirs.decision_function(row[None])[0] for row in UNSEEN]
    assert np.corrcoef(detector.decision_function(UNSEEN), alone)[0, 1] > 0.98


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("detector", ["COF", "CD", "LSCP", Careless(centred=True)])
def test_a_detector_that_depends_on_its_batch_is_marked(detector):
    fitted = PyODDetector(detector).fit(ROWS[:40])
    for each in (fitted, deserialise_detector(fitted.serialise())):
        assert not each.scores_new_rows
        assert_array_equal(each.decision_function(ROWS[5:9]), fitted.decision_scores_[5:9])
        with pytest.raises(WorkbenchError, match="cannot score new rows"):
            each.decision_function(UNSEEN)


def test_global_randomness_and_printing_are_contained(capsys):
    state = pickle.dumps(np.random.get_state())  # noqa: NPY002
    first, again, other = (PyODDetector(Careless(), seed=s).fit(ROWS) for s in (1, 1, 2))
    assert first.scores_new_rows
    assert_array_equal(first.decision_scores_, again.decision_scores_)
    assert (first.decision_scores_ != other.decision_scores_).all()
    assert pickle.dumps(np.random.get_state()) == state  # noqa: NPY002
    assert capsys.readouterr().out == ""


@pytest.mark.filterwarnings("ignore:The number of histogram bins")
def test_nested_detectors_are_stored_as_json():
    instance = LSCP([LOF(n_neighbors=np.int64(7)), KNN()])
    name, params = json.loads(json.dumps(describe_pyod(instance)))
    rebuilt, direct = PyODDetector(name, params).fit(ROWS), PyODDetector(instance).fit(ROWS)
    assert_array_equal(rebuilt.decision_scores_, direct.decision_scores_)
    assert not hasattr(instance.detector_list[0], "decision_scores_")


@pytest.mark.parametrize(
    ("instance", "message"),
    [
        (KNN(metric=lambda a, b: abs(a - b).sum()), "function, which cannot be saved"),
        (type("KNN", (KNN,), {})(), "no detector for tables named 'CustomKNN'"),
    ],
)
def test_what_json_cannot_hold_works_until_loaded_and_then_says_so(instance, message):
    detector = PyODDetector(instance, describe_pyod(instance)[1]).fit(ROWS[:20])
    assert len(detector.decision_function(UNSEEN)) == 20
    loaded = deserialise_detector(detector.serialise())
    assert_array_equal(loaded.decision_function(ROWS[:20]), detector.decision_scores_)
    with pytest.raises(WorkbenchError, match=message):
        loaded.decision_function(UNSEEN)


def test_a_refit_that_gives_other_scores_is_refused():
    plain = PyODDetector("KNN").fit(ROWS).serialise()
    plain["params"]["params"]["n_neighbors"] = 9
    with pytest.raises(WorkbenchError, match="no longer gives its saved scores"):
        deserialise_detector(plain).decision_function(UNSEEN)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["this.s"], "no detector for tables named"),
        (["TimeSeriesOD"], "no detector for tables named"),
        (["LSCP", {"detector_list": [{"pyod detector": ["this.s", {}]}]}], "no detector"),
        (["KNN", {"colour": 3}], "KNN failed: .*colour"),
        (["MAD"], "MAD failed: .*univariate"),
        ([IsolationForest()], "not a PyOD detector"),
    ],
)
def test_mistakes_get_one_line_and_import_nothing_else(arguments, message):
    with pytest.raises(WorkbenchError, match=message):
        PyODDetector(*arguments).fit(ROWS)
    assert "this" not in sys.modules


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_nan_scores_are_refused():
    with pytest.raises(WorkbenchError, match="ABOD gave NaN for 10 of 60 rows"):
        PyODDetector("ABOD").fit(np.vstack([ROWS[:50], np.full((10, 3), 99)]))
