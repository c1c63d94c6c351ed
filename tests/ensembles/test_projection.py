import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist
from sklearn.manifold import smacof

from workbench.ensembles.projection import Projection, mds, project


def blob(rows, columns):
    return np.random.default_rng(0).normal(size=(rows, columns)).astype(np.float32)


def mapped(values):
    return project(values, np.abs(values).max(axis=1))


def stress(values, xy):
    return np.linalg.norm(pdist(xy) - pdist(values)) / np.linalg.norm(pdist(values))


@pytest.mark.parametrize("count", [2, 3, 12, 300])
def test_mds_recovers_a_plane(count):
    points = blob(count, 2) * 1e6
    assert stress(points, mds(cdist(points, points))) < 1e-4


def test_stress_is_near_smacofs_and_reported_truly():
    values = blob(2000, 6) * np.float32([3, 2, 2, 1, 1, 1])
    projection, xy = mapped(values)
    some, distances = values[:200], cdist(values[:200], values[:200])
    best = stress(some, smacof(distances, n_init=1, random_state=0)[0])
    assert stress(some, mds(distances)) < 1.02 * best
    assert stress(some, xy[:200]) < 1.1 * best
    assert projection.stress == pytest.approx(stress(values, xy), rel=0.1)


def test_a_huge_value_lies_outside_and_leaves_the_map_readable():
    values = blob(3000, 4)
    values[0, 0], values[1, 1] = 3e38, 9
    projection, xy = mapped(values)
    radii = np.linalg.norm(xy - np.median(xy, axis=0), axis=1)
    assert radii[0] > radii[1] > radii[2:].max()
    assert np.ptp(xy[2:], axis=0).min() > 0.4 * np.ptp(xy, axis=0).max()
    assert np.linalg.norm(projection.landmarks[0]) == pytest.approx(2)


def test_rows_land_on_the_same_spot_in_any_batch_and_after_loading(monkeypatch):
    values = blob(1500, 5)
    projection, xy = mapped(values)
    loaded = Projection.deserialise(projection.serialise())
    assert_array_equal(loaded.place(values[::-1]), xy[::-1])
    assert_array_equal(loaded.place(values[77:78]), xy[77:78])
    assert loaded.place(values[:0]).shape == (0, 2)
    monkeypatch.setenv("WORKBENCH_THREADS", "3")
    assert_array_equal(mapped(values)[1], xy)


@pytest.mark.parametrize(
    "values",
    [blob(1, 3), blob(2, 3), blob(40, 1), blob(9, 2) * 0, (blob(500, 2) > 1).astype(np.float32)],
)
def test_flat_tables_are_drawn_faithfully(values):
    projection, xy = mapped(values)
    assert_allclose(pdist(xy), pdist(values), atol=0.02)
    assert projection.stress < 0.01
