import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.ensembles.tables import blob, fitted, mixed, with_outliers
from workbench import detectors
from workbench.ensembles import (
    BAGGINGS,
    BUILT_IN,
    Component,
    EnsembleModel,
    Fit,
    combine,
    sensitivity,
)
from workbench.errors import WorkbenchError
from workbench.progress import Cancelled
from workbench.tables import read_table


@pytest.fixture(scope="module")
def fit():
    return fitted(mixed(1200))


def stored(plain):
    """Through JSON, with each array set aside: anything else that is not plain data fails."""
    arrays = []

    def set_aside(array):
        assert array.dtype.kind in "biuf"
        arrays.append(array.copy())
        return {"array": len(arrays) - 1}

    text = json.dumps(plain, default=set_aside)
    return json.loads(text, object_hook=lambda d: arrays[d["array"]] if "array" in d else d)


def test_the_default_is_two_components_of_six_detectors_on_three_searches(fit):
    assert fit.ids == (*(f"{name}-{number}" for name in BUILT_IN for number in (1, 2)), "cell")
    assert fit.prior.sum() == pytest.approx(1) and fit.prior.min() > 0
    assert len(fit.serialise()["model"]["members"]["references"]) == 3
    assert fit.notes == (
        "Detectors are fitted on samples of 256 to 1,024 rows, and score every row.",
    )


def test_the_paper_preset_has_random_subspaces_equal_weights_and_scores_from_0_to_1():
    fit = fitted(with_outliers(columns=8), preset="paper")
    assert all(4 <= len(each.columns) <= 7 and each.calm == 1 for each in fit.components)
    np.testing.assert_allclose(fit.prior, 1 / 12)
    assert (fit.scores.min(axis=0) == 0).all() and (fit.scores.max(axis=0) == 1).all()
    assert not fit.notes


def test_a_component_ranks_as_its_detector_does_in_scikit_learn():
    from sklearn.neighbors import LocalOutlierFactor

    fit = fitted(with_outliers(), Component(detector="lof", columns=("x3", "x1")))
    oracle = LocalOutlierFactor(20).fit(fit.space.values[:, [1, 3]].astype(float))
    np.testing.assert_allclose(fit.raw[0], -oracle.negative_outlier_factor_, rtol=1e-5)


@pytest.mark.parametrize("bagging", BAGGINGS)
def test_scores_depend_on_neither_threads_nor_batch_nor_column_order(bagging, monkeypatch):
    frame = mixed(700)
    monkeypatch.setenv("WORKBENCH_THREADS", "1")
    fit = fitted(frame, bagging=bagging)
    monkeypatch.setenv("WORKBENCH_THREADS", "3")
    np.testing.assert_array_equal(fitted(frame.iloc[:, ::-1], bagging=bagging).scores, fit.scores)
    for rows in ([0], [699], np.random.default_rng(0).permutation(700)[:333], []):
        again = fit.model.score(fit.model.space(fit.table.frame.iloc[rows]))
        np.testing.assert_array_equal(again, fit.scores[rows])


def test_respelling_a_column_changes_no_score():
    first, second = (
        fitted(blob().set_axis(names, axis=1), bagging="random").scores
        for names in (["a_z", "ab", "c", "d"], ["A Z", "ab", "c", "D"])
    )
    np.testing.assert_array_equal(first, second)


def test_the_seed_decides_the_samples(fit):
    assert not np.array_equal(fitted(mixed(1200), seed=1).scores, fit.scores)


@pytest.mark.parametrize("normaliser", ["robust", "rank"])
def test_a_stored_fit_scores_the_same_without_fitting(fit, normaliser, monkeypatch):
    fit = fit.with_component(Component(bagging="rotated")).with_normaliser(normaliser)
    plain = stored(fit.serialise())
    for kind in (detectors.Detector, detectors.NeighbourDetector):
        monkeypatch.delattr(kind, "fit")
    loaded = Fit.deserialise(plain, fit.table)
    assert loaded.components == fit.components and loaded.notes == fit.notes
    np.testing.assert_array_equal(loaded.prior, fit.prior)
    np.testing.assert_array_equal(loaded.scores, fit.scores)
    model = EnsembleModel.deserialise(plain["model"])
    np.testing.assert_array_equal(model.score(model.space(fit.table.frame)), fit.scores)


def test_changing_a_component_refits_only_that_one(fit):
    place = fit.ids.index("knn-1")
    changed = fit.with_component(replace(fit.components[place], params={"n_neighbors": 3}))
    same = [new is old for new, old in zip(changed.model.members, fit.model.members, strict=True)]
    assert same == [id != "knn-1" for id in fit.ids]
    assert np.flatnonzero((changed.scores != fit.scores).any(axis=0)).tolist() == [place]
    np.testing.assert_array_equal(changed.with_component(fit.components[place]).scores, fit.scores)


def test_adding_and_removing(fit):
    more = fit.with_component("knn").with_component(detectors.LOF(n_neighbors=35))
    assert more.ids[-2:] == ("knn-3", "lof-3")
    assert more.model.members[-1].detector.n_neighbors_ == 35
    np.testing.assert_array_equal(more.without("knn-3").without("lof-3").scores, fit.scores)


def test_a_failing_component_is_reported_and_the_rest_go_on():
    fit = fitted(blob(), "knn", Component("bad", "lof", {"n_neighbors": 0}), "rcov")
    assert fit.ids == ("knn-1", "rcov-1")
    assert fit.notes[0].startswith("bad was left out. n_neighbors must be")
    assert not fit.without("bad").failures
    assert not fit.with_component(Component("bad", "lof")).failures


@pytest.mark.parametrize(
    ("wanted", "cause"),
    [
        ("nonesuch", "Unknown detector 'nonesuch'"),
        (3, "not int"),
        (Component(columns=("nowhere",)), "'nowhere' is not one of the scored columns"),
        (Component(columns="x0"), "list of names"),
        (Component(params={"depth": 2}), "no parameter 'depth'"),
        (Component(detector="ocsvm", params={"gamma": -1}), "gamma"),
        (Component(bagging="boosted"), "Unknown bagging"),
        (Component(calm=0), "calm must be"),
        (Component(weight=-1), "weight must be"),
        (pd.Series([1.0, 2.0]), "no score for 1,198"),
    ],
)
def test_a_change_that_fails_names_its_cause(fit, wanted, cause):
    with pytest.raises(WorkbenchError, match=cause):
        fit.with_component(wanted)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"preset": "fast"}, "Unknown preset"),
        ({"normaliser": "z"}, "Unknown normaliser"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(WorkbenchError, match=cause):
        fitted(blob(), **options)


def test_the_last_component_cannot_be_removed():
    with pytest.raises(WorkbenchError, match="needs a component"):
        fitted(blob(), "knn").without("knn-1")


def test_progress_only_rises_and_can_cancel():
    shares = []
    fitted(blob(), progress=lambda share, step: shares.append(share))
    assert shares == sorted(shares) and len(set(shares)) > 10 and shares[-1] < 1

    def cancel(share, step):
        if step == "Fitting knn-1":
            raise Cancelled

    with pytest.raises(Cancelled):
        fitted(blob(), progress=cancel)


def test_pyod_components_by_name_and_instance_survive_storage():
    from pyod.models.lof import LOF

    fit = fitted(with_outliers(), "ECOD", LOF(n_neighbors=35))
    oracle = LOF(n_neighbors=35).fit(fit.space.values.astype(float))
    np.testing.assert_allclose(fit.raw[1], oracle.decision_scores_, rtol=1e-6)
    new = fit.model.space(blob(20, seed=5))
    loaded = Fit.deserialise(stored(fit.serialise()), fit.table)
    assert loaded.ids == ("ecod-1", "lof-1")
    np.testing.assert_array_equal(loaded.model.score(new), fit.model.score(new))


def test_a_wrapped_pyod_instance_is_a_component_with_both_sets_of_parameters():
    from pyod.models.knn import KNN

    fit = fitted(with_outliers(), detectors.PyODDetector(KNN(n_neighbors=7), {"method": "mean"}))
    oracle = KNN(n_neighbors=7, method="mean").fit(fit.space.values.astype(float))
    np.testing.assert_allclose(fit.raw[0], oracle.decision_scores_, rtol=1e-6)


def test_a_score_column_follows_its_rows_and_refuses_new_ones():
    frame = blob().set_axis(range(1000, 1300))
    fit = fitted(frame, "knn", (1.7e9 + frame["x2"]).rename("theirs")[::-1])
    np.testing.assert_array_equal(fit.scores[:, 1].argsort(), frame["x2"].argsort())
    with pytest.raises(WorkbenchError, match="'theirs' cannot score new rows"):
        fit.model.score(fit.space)
    loaded = Fit.deserialise(stored(fit.serialise()), fit.table)
    fewer = loaded.with_table(read_table(frame[::-2].reset_index(drop=True)))
    np.testing.assert_array_equal(fewer.scores[:, 1].argsort(), frame["x2"][::-2].argsort())
    assert "no score" in loaded.with_table(read_table(blob(seed=1))).failures["theirs"]


def test_recipes_carry_over_to_a_table_with_other_columns():
    fit = fitted(
        blob(), "knn", Component("two", columns=("x0", "x1")), Component("gone", columns=("x0",))
    )
    moved = fit.with_table(read_table(blob(columns=5), ignore=["x0"]))
    assert [each.columns for each in moved.components] == [("x1", "x2", "x3", "x4"), ("x1",)]
    assert "'x0'" in moved.failures["gone"]


def test_a_fit_applies_to_other_rows_with_the_same_model(fit):
    applied = fit.applied_to(read_table(mixed(1200)[:50]))
    assert applied.model is fit.model
    np.testing.assert_array_equal(applied.scores, fit.scores[:50])


def test_a_wide_table_keeps_its_covariance_small():
    fit = fitted(with_outliers(120, 260, radius=40), "rcov", "knn")
    assert [len(each.columns) for each in fit.components] == [200, 260]
    assert set(np.argsort(-combine(fit.scores, fit.prior))[:5]) == {0, 1, 2, 3, 4}


def test_sensitivity_is_one_minus_tau_between_neighbouring_values():
    from scipy.stats import kendalltau

    fit = fitted(blob(), Component(detector="knn"))
    values, change = sensitivity(fit, "knn")
    first, second, third = (
        fit.with_component(Component(params={"n_neighbors": k})).scores[:, 1] for k in values[:3]
    )
    steps = 1 - kendalltau(first, second)[0], 1 - kendalltau(second, third)[0]
    np.testing.assert_allclose(change[:2], [steps[0], np.mean(steps)], atol=1e-4)


@pytest.mark.parametrize("detector", BUILT_IN)
def test_each_parameter_moves_the_ranking_over_its_whole_range(detector):
    values, change = sensitivity(fitted(blob(150), detector), detector)
    info = BUILT_IN[detector]
    assert (values[0], values[-1]) == pytest.approx((info.low, info.high))
    assert change.shape == values.shape and 0 <= change.min() < change.max() <= 2
