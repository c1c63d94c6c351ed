import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import workbench as wb
from workbench.errors import WorkbenchError
from workbench.feedback import Judgements
from workbench.rules import Isolation, automatic_labels, group
from workbench.rules.centres import tamed
from workbench.state.project import Project
from workbench.state.snapshot_parts import from_parts, to_parts

HOT, BYPASS, NO_PRESSURE = [0, 1, 2, 3], [20, 21, 22, 23], [40, 41, 42, 43]


def blobs(count, spread=6):
    random = np.random.default_rng(0)
    return spread * np.eye(6)[np.arange(60) % count] + random.normal(0, 0.5, (60, 6))


def unnamed(values, **options):
    blank = np.full(len(values), "", object)
    return group(values, blank, blank, **options)


def test_k_means_agrees_with_scikit_learn():
    expected = KMeans(4, n_init=5, random_state=0).fit_predict(tamed(blobs(4)))
    assert adjusted_rand_score(expected, unnamed(blobs(4), count=4)) == 1


@pytest.mark.parametrize("count", [1, 2, 4])
def test_the_suggested_number_is_the_planted_one(count):
    assert len(set(unnamed(blobs(count)))) == count


def test_copies_make_one_kind_however_many_are_asked_for():
    assert set(unnamed(np.ones((5, 3)), count=3)) == {"kind 1"}


def test_kinds_keep_names_and_colours_as_labels_are_added(planted):
    planted.labels.mark(BYPASS + NO_PRESSURE, "anomaly")
    names, colours = planted.rules.kinds, planted.rules.colours
    for row in range(12):
        planted.labels.mark([row, 24 + row], "anomaly")
        assert planted.rules.kinds[names.index].equals(names)
        assert colours.items() <= planted.rules.colours.items()
    assert len(set(planted.rules.colours.values())) == 3
    assert planted.labels.frame["kind"].isna().all()


def test_no_kind_is_lost_when_a_tighter_grouping_appears():
    values = np.array([[0.0], [0.1], [1.0], [1.1], [9.0], [9.1]])
    earlier = np.array(["kind 1", "kind 1", "kind 2", "kind 2", "", ""], object)
    names = group(values, np.full(6, "", object), earlier, count=2)
    assert names[:4].tolist() == earlier[:4].tolist()


def test_a_named_row_stays_put_and_attracts_its_like(planted):
    planted.labels.mark(HOT + BYPASS, "anomaly")
    planted.labels.mark([0, 4, 5, 20], "anomaly", "overheating")
    kinds = planted.rules.kinds
    assert set(kinds[[*HOT, 20]]) == {"overheating"}
    assert "overheating" not in set(kinds[BYPASS[1:]])


def test_count_rename_merge_and_undo(planted):
    rules = planted.rules
    planted.labels.mark(HOT + BYPASS + NO_PRESSURE, "anomaly")
    rules.set_kind_count(1)
    assert rules.kinds.nunique() == 1
    rules.set_kind_count(3)
    hot = rules.learn().kinds[0]
    colour = rules.colours[hot]
    rules.rename_kind(hot, "overheating")
    assert rules.colours["overheating"] == colour
    assert hot not in rules.colours
    assert rules.predict()[10] == "overheating"
    rules.rename_kind(rules.kinds[20], "overheating", planted.labels)
    assert rules.kinds.value_counts().tolist() == [8, 4]
    planted.labels.undo()
    assert planted.labels.frame["kind"].count() == len(HOT)
    for mistake in (("nope", "x"), ("overheating", " Normal"), ("overheating", " ")):
        with pytest.raises(WorkbenchError):
            rules.rename_kind(*mistake)


def test_stored_kinds_and_rules_come_back_the_same(planted, planted_fit):
    for row in (0, 20, 1, 40, 21, 41, 100):
        planted.labels.mark(row, "anomaly")
        planted.rules.grouping()
    planted.rules.learn()
    loaded = wb.Workbench(Project(from_parts(to_parts(planted.project.now))))
    assert list(loaded.rules) == list(planted.rules)
    assert loaded.rules.colours == planted.rules.colours
    assert loaded.rules.similarity.equals(planted.rules.similarity)


def test_a_long_table_has_the_same_isolation_for_some_rows_as_for_all():
    values = np.random.default_rng(0).normal(size=(30_000, 3))
    values[29_999] = 6
    isolation, rows = Isolation(values), np.array([29_999, 3, 17])
    np.testing.assert_array_equal(isolation.of(rows), isolation.scores[rows])
    assert isolation.scores.argmax() == 29_999


def test_adoa_weights_by_hand():
    isolation = np.array([0.8, 0.9, 0.6, 0.4, 0.3, 0.2, 0.9])
    similarity = np.array([0.8, 0.9, 0.4, 0.2, 0.1, 0.0, 1.0])
    labels = automatic_labels(isolation, similarity, Judgements.of([0, 6], [True, False]))
    assert labels.anomalous.tolist() == [True, True, False, False, False, False, False]
    expected = [1, 0.9 / 0.95, 0, 0.65 / 0.85, 0.75 / 0.85, 1, 1]
    np.testing.assert_allclose(labels.weights, expected)


def test_automatic_labels_stay_apart_from_the_users(planted):
    planted.labels.mark(HOT, "anomaly")
    automatic = planted.rules.automatic_labels
    planted.rules.learn("adoa")
    assert planted.labels.frame.index.tolist() == HOT
    assert automatic.index.intersection(HOT).empty
    guessed = automatic.index[automatic["kind"] != "normal"]
    assert len(guessed) and guessed.max() < 20


def test_similarity_does_not_vanish_in_many_dimensions():
    values = np.random.default_rng(0).normal(size=(300, 200))
    bench = wb.Workbench(values, components=["knn"], progress=False)
    bench.labels.mark([0, 1], "anomaly")
    assert bench.rules.similarity.max(axis=1).median() == pytest.approx(0.2, abs=0.01)
