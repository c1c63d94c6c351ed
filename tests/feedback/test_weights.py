import numpy as np
import pandas as pd
import pytest

from workbench.errors import WorkbenchError
from workbench.feedback import Judgements, learn_weights

RISING = np.arange(100, dtype=np.float32)
SCORES = np.column_stack([RISING, np.zeros(100), -RISING, RISING])  # right, mute, wrong, right
PRIOR = np.array([1, 1, 1, 0]) / 3


def weights(anomalies=(), normals=(), pins=None):
    judged = Judgements.of([*anomalies, *normals], [1] * len(anomalies) + [0] * len(normals))
    return learn_weights(SCORES, PRIOR, judged, pins or {})


@pytest.mark.parametrize("labels", [([95], [5]), ([95], []), ([], [5])])
def test_weights_follow_either_side_of_the_labels(labels):
    right, mute, wrong, degenerate = learnt = weights(*labels)
    assert right > mute > wrong > degenerate == 0
    assert learnt.sum() == pytest.approx(1)


def test_few_labels_stay_nearer_the_prior():
    np.testing.assert_allclose(weights(), PRIOR)
    assert PRIOR[0] < weights([95], [5])[0] < weights(range(80, 100), range(20))[0]


def test_copies_of_a_row_count_as_one_label():
    scores = np.repeat(SCORES, 5, axis=0)
    one, five = (Judgements.of(rows, [True] * len(rows)) for rows in ([475], range(475, 480)))
    np.testing.assert_array_equal(*(learn_weights(scores, PRIOR, each, {}) for each in (one, five)))


def test_the_unpinned_share_what_is_left():
    free, pinned = weights([95], [5]), weights([95], [5], {2: 0.3})
    np.testing.assert_allclose(pinned, [*(0.7 * free[:2] / free[:2].sum()), 0.3, 0])


def test_a_pin_holds_through_labels_until_reset(clumps, answer):
    first, second = clumps.weights.values.index[:2]
    answer(clumps, range(30, 50))
    free, scores = clumps.weights.values, clumps.scores
    clumps.weights.pin(first, 0.6)
    assert not clumps.scores.equals(scores)
    clumps.labels.mark(60, "anomaly")
    assert clumps.weights.values[first] == pytest.approx(0.6)
    with pytest.raises(WorkbenchError, match=r"add up to 1\.1"):
        clumps.weights.pin(second, 0.5)
    clumps.labels.undo()
    clumps.weights.reset()
    pd.testing.assert_series_equal(clumps.weights.values, free)


def test_a_detector_is_pinned_as_a_whole(clumps):
    clumps.weights.pin("lof", 0.5)
    assert clumps.weights.pins == {"lof-1": 0.25, "lof-2": 0.25}
    assert clumps.weights.by_detector["lof"] == pytest.approx(0.5)
    clumps.weights.unpin("lof")
    assert clumps.weights.pins == {}


@pytest.mark.parametrize(
    ("id", "weight", "message"),
    [("nope", 0.1, "no component"), ("lof", 2, "0 to 1"), ("lof", np.nan, "0 to 1")],
)
def test_a_bad_pin_is_refused(clumps, id, weight, message):
    with pytest.raises(WorkbenchError, match=message):
        clumps.weights.pin(id, weight)


def test_the_history_holds_the_weights_as_they_were(clumps, answer):
    seen = [clumps.weights.values]
    for row in (0, 45, 1):
        answer(clumps, [row])
        seen.append(clumps.weights.values)
    np.testing.assert_allclose(clumps.weights.history, seen)
