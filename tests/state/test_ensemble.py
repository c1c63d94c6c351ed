import threading

import numpy as np
import pytest
from scipy.stats import kendalltau

import workbench as wb
from workbench.ensembles import Fit


@pytest.fixture
def gate(monkeypatch):
    """Holds each refit at its start until set."""
    opened, refit = threading.Event(), Fit.with_component

    def held(fit, component, progress):
        assert opened.wait(60)
        return refit(fit, component, progress)

    monkeypatch.setattr(Fit, "with_component", held)
    return opened


def test_a_change_touches_one_component_and_can_be_brought_back(bench):
    ensemble, before = bench.ensemble, bench.ensemble.scores
    ensemble.update("knn-1", n_neighbors=3, columns=["amount", "distance_km"])
    assert before.columns[(ensemble.scores != before).any()].tolist() == ["knn-1"]
    assert ensemble.components["knn-1"].columns == ("amount", "distance_km")
    (earlier,) = ensemble.retired
    ensemble.bring_back(earlier)
    assert ensemble.scores.equals(before)
    assert len(ensemble.history) == len(before.columns) + 1


def test_a_newer_change_drops_the_stale_one_and_keeps_the_others(bench, gate):
    ensemble = bench.ensemble
    ensemble.update("knn-1", n_neighbors=3, wait=False)
    ensemble.update("lof-1", n_neighbors=7, wait=False)
    last = ensemble.update("knn-1", n_neighbors=4, wait=False)
    bench.labels.mark(0, "normal")  # a refit under way blocks nobody
    gate.set()
    last.wait()
    neighbours = {id: ensemble.components[id].params["n_neighbors"] for id in ("knn-1", "lof-1")}
    assert neighbours == {"knn-1": 4, "lof-1": 7}
    assert all(trial.component.params["n_neighbors"] != 3 for trial in ensemble.retired)


def test_cancel_keeps_the_ensemble(bench, gate):
    fit = bench.ensemble.fit
    job = bench.ensemble.tune("knn", 3, wait=False)
    assert bench.ensemble.refits.running is job
    bench.ensemble.refits.cancel()
    gate.set()
    job.wait()
    assert bench.ensemble.fit is fit and bench.ensemble.refits.running is None


def test_a_change_that_fails_says_so_and_keeps_the_component(bench):
    before = bench.ensemble.scores
    with pytest.raises(wb.WorkbenchError, match="knn-1"):
        bench.ensemble.update("knn-1", n_neighbors=-1)
    assert bench.ensemble.scores.equals(before)


def test_adding_and_removing_reach_the_weights_and_the_selection(bench):
    bench.selection.select_components(["knn-1", "lof-1"])
    bench.ensemble.add(bench.table.frame["amount"])
    bench.ensemble.remove("knn-1")
    assert bench.weights.values.index.equals(bench.ensemble.scores.columns)
    assert len(bench.weights.values) == 16 and bench.weights.values.sum() == pytest.approx(1)
    assert bench.selection.components == ["lof-1"]
    assert np.isfinite(bench.scores).all()


def test_tau_on_chosen_rows(bench):
    rows = range(100, 400)
    scores = bench.ensemble.scores.loc[rows]
    expected = kendalltau(scores["knn-1"], scores["lof-2"]).statistic
    assert bench.ensemble.tau(rows).loc["knn-1", "lof-2"] == pytest.approx(expected)
