"""What every detector promises."""

import json
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from workbench.detectors import (
    ABOD,
    KNN,
    LOF,
    OCSVM,
    IsolationForest,
    NeighbourIndex,
    PyODDetector,
    RobustCovariance,
    deserialise_detector,
    score_together,
)
from workbench.errors import WorkbenchError

DETECTORS = {
    "abod": partial(ABOD, n_neighbors=10),
    "abod-distance": partial(ABOD, n_neighbors=10, as_distance=True),
    "knn": KNN,
    "knn-mean": partial(KNN, method="mean"),
    "lof": LOF,
    "ocsvm": OCSVM,
    "ocsvm-distance": partial(OCSVM, as_distance=True),
    "iforest": IsolationForest,
    "rcov": RobustCovariance,
    "rcov-shrunk": partial(RobustCovariance, shrinkage=0.1),
    "ECOD": partial(PyODDetector, "ECOD"),
}
UNBOUNDED = ("abod-distance", "knn", "lof", "ocsvm-distance", "rcov", "rcov-shrunk")

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning:workbench")


@pytest.fixture(params=DETECTORS)
def make(request):
    return DETECTORS[request.param]


def blob(rows=300, columns=4, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, columns))


def planted(columns=4):
    """A blob whose first five rows lie far out."""
    rows = blob(columns=columns)
    rows[:5] = 6 * np.sign(blob(5, columns, seed=1))
    return rows


def changed(rows, where, value):
    rows[where] = value
    return rows


AWKWARD = {
    "plain": planted(),
    "few duplicates": changed(planted(), np.s_[-6:], 0.5),
    "many duplicates": changed(planted(), np.s_[-30:], 0.0),
    "mostly identical": changed(planted(), np.s_[100:], 0.0),
    "every row twice": np.repeat(planted()[2:], 2, axis=0)[1:],
    "constant column": changed(planted(), np.s_[:, 2], 7.0),
    "repeated column": planted()[:, [0, 1, 2, 3, 0]],
    "large offset": planted(20) + 1.7e9,
    "huge value": changed(planted(), np.s_[-1, 0], 999_999.0),
    "largest float": changed(planted(), np.s_[-1, 0], np.finfo(float).max),
    "single precision": changed(planted(), np.s_[-1, 0], 3e38).astype(np.float32),
}


@pytest.mark.parametrize("case", AWKWARD)
def test_planted_rows_lead_on_awkward_tables(make, case):
    detector = make().fit(AWKWARD[case])
    scores = detector.decision_scores_
    assert np.isfinite(scores).all()
    assert set(range(5)) <= set(np.argsort(-scores)[:10])
    assert_array_equal(detector.decision_function(AWKWARD[case]), scores)


@pytest.mark.parametrize("seed", range(12))
def test_any_small_table_gets_finite_scores(make, seed):
    random = np.random.default_rng(seed)
    shape = random.choice([2, 3, 6, 40]), random.choice([1, 2, 9])
    rows = random.integers(random.choice([1, 2, 50]), size=shape) * 10.0 ** random.integers(-9, 9)
    detector = make().fit(rows)
    assert_array_equal(detector.decision_function(rows), detector.decision_scores_)
    assert np.isfinite(detector.decision_function(np.vstack([rows, rows + 1, rows - 1e300]))).all()


@pytest.mark.parametrize("name", UNBOUNDED)
def test_scores_keep_growing_past_the_fitted_range(name):
    rows = np.outer([3, 6, 12, 15, 18, 21, 24, 100, 1e4, 1e9], [1, 0, 0, 0])
    assert (np.diff(DETECTORS[name]().fit(blob()).decision_function(rows)) > 0).all()


@pytest.mark.parametrize("name", UNBOUNDED)
def test_a_constant_column_is_still_watched(name):
    detector = DETECTORS[name]().fit(changed(blob(), np.s_[:, 3], 0.0))
    assert detector.decision_function([[0, 0, 0, 1e3]])[0] > detector.decision_scores_.max()


def test_scores_ignore_batch_layout_and_type(make):
    detector = make().fit(planted().round(1))
    rows = blob(1500, seed=2).round(1).astype(np.float32)
    scores = detector.decision_function(rows)
    assert_array_equal([detector.decision_function([row])[0] for row in rows[::100]], scores[::100])
    assert_array_equal(detector.decision_function(rows[::-1])[::-1], scores)
    assert_array_equal(detector.decision_function(pd.DataFrame(rows, dtype=float)), scores)
    assert_array_equal(detector.decision_function(rows[[7] * 200]), scores[7])
    assert detector.decision_function(rows[:0]).shape == (0,)


def test_scores_ignore_threads(make, monkeypatch):
    scores = []
    for threads in "13":
        monkeypatch.setenv("WORKBENCH_THREADS", threads)
        scores.append(make().fit(blob(2500).round(1)).decision_scores_)
    assert_array_equal(*scores)


@pytest.mark.parametrize("name", ["abod", "knn", "lof", "ocsvm-distance", "rcov"])
def test_scores_ignore_the_order_of_rows_and_columns(name):
    forward = DETECTORS[name]().fit(planted()).decision_scores_
    backward = DETECTORS[name]().fit(planted()[::-1, ::-1]).decision_scores_
    assert_allclose(backward[::-1], forward, rtol=1e-5)


def test_plain_form_gives_the_same_scores(make):
    detector = make().fit(AWKWARD["many duplicates"])
    arrays = []

    def set_aside(array):
        assert array.dtype.kind in "biuf"
        arrays.append(np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape))
        return {"array": len(arrays) - 1}

    text = json.dumps(detector.serialise(), default=set_aside)
    plain = json.loads(text, object_hook=lambda d: arrays[d["array"]] if "array" in d else d)
    loaded, rows = deserialise_detector(plain), blob(seed=3) * 5
    assert_array_equal(loaded.decision_function(rows), detector.decision_function(rows))
    assert_array_equal(loaded.labels_, detector.labels_)


def test_a_damaged_plain_form_is_refused(make):
    plain = make().fit(blob(40)).serialise()
    plain["fitted"]["n_features_in_"] = 2
    with pytest.raises(WorkbenchError, match="damaged"):
        deserialise_detector(plain)


def test_input_is_neither_changed_nor_kept(make):
    rows = planted()
    detector = make().fit(rows)
    assert_array_equal(rows, planted())
    rows[:] = 0
    assert_array_equal(detector.decision_function(planted()), detector.decision_scores_)


def test_a_refit_and_a_clone_forget_the_first_table(make):
    detector = make().fit(blob(6, 2))
    expected = make().fit(planted()).decision_scores_
    assert_array_equal(clone(detector).fit(planted()).decision_scores_, expected)
    assert_array_equal(detector.fit(planted()).decision_scores_, expected)


def test_labels_mark_the_contamination(make):
    detector = make().fit(planted())
    assert detector.labels_.sum() == 30
    assert_array_equal(detector.predict(planted()), detector.labels_)


def test_bad_input_is_named(make):
    with pytest.raises(WorkbenchError, match="not fitted"):
        make().decision_function(blob())
    with pytest.raises(WorkbenchError, match="at least 2 rows"):
        make().fit(blob(1))
    fitted = make().fit(blob(30))
    with pytest.raises(WorkbenchError, match="4 columns, not 3"):
        fitted.decision_function(blob(columns=3))
    for rows, message in [
        (changed(blob(), np.s_[7, 2], np.nan), "Row 7, column 2 holds NaN"),
        (changed(blob(), np.s_[0, 1], -np.inf).astype(np.float32), "infinity"),
        (np.arange(4.0), "rows by columns"),
        ([["a", "b", "c", "d"]] * 3, "numbers only"),
    ]:
        for method in (make().fit, fitted.decision_function):
            with pytest.raises(WorkbenchError, match=message):
                method(rows)


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        (KNN, "n_neighbors", 0),
        (KNN, "method", "smallest"),
        (KNN, "radius", 1),
        (LOF, "n_neighbors", 2.5),
        (ABOD, "contamination", 0.9),
        (OCSVM, "gamma", -1),
        (OCSVM, "nu", 0),
        (IsolationForest, "max_samples", 1.5),
        (IsolationForest, "n_estimators", 0),
        (IsolationForest, "random_state", -1),
        (RobustCovariance, "support_fraction", np.nan),
        (RobustCovariance, "shrinkage", -0.1),
    ],
)
def test_bad_parameters_are_named(kind, name, value):
    with pytest.raises(WorkbenchError, match=name):
        kind().set_params(**{name: value}).fit(blob())


def test_detectors_on_the_same_rows_share_one_search(monkeypatch):
    rows, new = AWKWARD["many duplicates"], blob(seed=4)
    index = NeighbourIndex(rows)
    alone = [LOF().fit(rows), KNN().fit(rows), ABOD().fit(rows), KNN().fit(new), OCSVM().fit(rows)]
    expected = np.column_stack([detector.decision_function(new) for detector in alone])
    searches, query = [], NeighbourIndex.query
    monkeypatch.setattr(NeighbourIndex, "query", lambda *a: searches.append(a[2]) or query(*a))

    shared = [LOF().fit(index), KNN().fit(index), ABOD().fit(index)]
    shared[1] = deserialise_detector(shared[1].serialise())
    shared[2] = deserialise_detector(shared[2].serialise(with_index=False), index)
    assert_array_equal(score_together([*shared, *alone[3:]], new), expected)
    assert searches == [20, 20, 5]


def test_the_six_load_neither_scikit_learn_nor_pyod():
    script = (
        "import sys, numpy; from workbench import detectors as d\n"
        "for kind in d.ABOD, d.KNN, d.LOF, d.OCSVM, d.IsolationForest, d.RobustCovariance:\n"
        "    kind().fit(numpy.random.default_rng(0).random((50, 3)))\n"
        "assert not {'sklearn', 'pyod'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
