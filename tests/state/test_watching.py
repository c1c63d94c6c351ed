"""The state classes as Param objects, and the one path by which they change."""

import gc
import threading
import weakref

import panel as pn
import param
import pytest

import workbench as wb
from workbench.state import saving


def test_watchers_are_given_the_old_and_the_new_contents(planted):
    events = []
    planted.labels.param.watch(events.append, "frame")
    planted.weights.param.watch(events.append, "pins")
    planted.rules.param.watch(events.append, "ruleset")
    planted.selection.param.watch(events.append, "rows")
    planted.ensemble.param.watch(events.append, "components")

    planted.labels.mark([3], "anomaly")
    planted.labels.mark([4], "normal")
    planted.weights.pin("knn-1", 0.5)
    planted.rules.add([("heat", ">", 100)], "hot")
    planted.selection.select([7, 8])
    planted.ensemble.remove("knn-1")

    def last(name):
        return next(event for event in reversed(events) if event.name == name)

    assert (list(last("frame").old.index), list(last("frame").new.index)) == ([3], [3, 4])
    assert [e.new for e in events if e.name == "pins"] == [{"knn-1": 0.5}, {}]
    assert [str(rule) for rule in last("ruleset").new] == ["hot: heat > 100"]
    assert list(last("rows").new) == [7, 8]
    assert set(last("components").old) - set(last("components").new) == {"knn-1"}


def test_contents_can_be_bound_and_made_reactive(planted):
    count = planted.labels.param.frame.rx().rx.len()
    total = pn.bind(lambda weights: weights["knn-1"], planted.weights.param["values"])
    assert count.rx.value == 0
    planted.labels.mark([1, 2], "anomaly")
    planted.weights.pin("knn-1", 0.25)
    assert (count.rx.value, total()) == (2, 0.25)


def test_contents_are_read_only_and_cost_nothing_unless_asked_for(planted):
    with pytest.raises(TypeError, match="read-only"):
        planted.weights.pins = {}
    planted.ranker.param.watch(lambda _: None, "version")
    planted.labels.mark([1], "anomaly")
    assert planted.ranker.version == 1 and not planted.ranker.fresh


def test_a_version_counts_only_the_changes_to_its_own_state(planted):
    planted.weights.pin("knn-1", 0.25)
    planted.weights.pin("knn-1", 0.25)
    assert (planted.weights.version, planted.labels.version, planted.ensemble.version) == (1, 0, 0)


def test_a_watcher_may_change_the_project_and_hears_of_changes_in_order(planted):
    heard = []

    def label_one_more(event):
        heard.append(len(event.new))
        if len(event.new) < 3:
            planted.labels.mark([len(event.new)], "normal")

    planted.labels.param.watch(label_one_more, "frame")
    planted.labels.mark([0], "normal")
    assert heard == [1, 2, 3]


def test_a_watcher_that_raises_silences_no_other_and_loses_no_label(planted):
    colleague = wb.Workbench(planted.project)
    planted.labels.param.watch(lambda _: 1 / 0, "version")
    with pytest.raises(ZeroDivisionError):
        planted.labels.mark([0], "anomaly")
    assert colleague.labels.version == len(colleague.labels) == 1
    assert planted.history.last == "labelling"


def test_a_project_does_not_keep_a_dropped_handle_or_an_old_snapshot_alive(planted):
    colleague = wb.Workbench(planted.project)
    colleague.review.deal()
    gone = [weakref.ref(colleague.labels), weakref.ref(colleague.review)]
    gone.append(weakref.ref(planted.project.now))
    del colleague
    planted.labels.mark([0], "anomaly")
    gc.collect()
    assert [each() for each in gone] == [None] * 3


def test_scores_are_read_while_a_save_is_stuck_on_the_disk(planted, tmp_path, monkeypatch):
    writing, go_on, write = threading.Event(), threading.Event(), saving.write_project

    def stuck(*args):
        writing.set()
        assert go_on.wait(60)
        return write(*args)

    monkeypatch.setattr(saving, "write_project", stuck)
    planted.labels.mark([0], "anomaly")
    (saver := threading.Thread(target=planted.save, args=[tmp_path / "p.workbench"])).start()
    assert writing.wait(60)
    planted.selection.select([1])
    read = len(planted.scores), len(planted.labels.frame), len(planted.rules.kinds)
    assert saver.is_alive() and read == (1500, 1, 1)
    go_on.set()
    saver.join()


def test_watchers_read_scores_while_others_label_pin_refit_and_autosave(
    planted, tmp_path, monkeypatch
):
    monkeypatch.setattr(saving, "SETTLE_SECONDS", 0.001)
    path = planted.save(tmp_path / "p.workbench", autosave=True)
    people = [wb.Workbench(planted.project, author=name) for name in "abcd"]
    read, errors = [], []
    for state in (planted.labels, planted.weights, planted.ranker, planted.ensemble):
        state.param.watch(lambda _: read.append(planted.scores.notna().all()), "version")
    work = [
        lambda step: people[0].labels.mark([step], "anomaly"),
        lambda step: people[1].labels.mark([100 + step], "normal"),
        lambda step: people[2].weights.pin("knn-1", step / 20),
        lambda step: people[3].ensemble.tune("knn", 5 + step),
    ]

    def repeat(action):
        try:
            for step in range(10):
                action(step)
        except Exception as error:
            errors.append(error)

    threads = [threading.Thread(target=repeat, args=[each], daemon=True) for each in work]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(120)
    assert not errors and not any(thread.is_alive() for thread in threads)
    planted.project.saver.close()
    stored = wb.load(path)
    assert read and all(read) and len(stored.labels) == 20
    assert stored.weights.pins == {"knn-1": 0.45} and stored.scores.equals(planted.scores)


def test_the_state_classes_are_parameterized_and_print_briefly(planted):
    for state in (planted.ensemble, planted.labels, planted.weights, planted.selection):
        assert isinstance(state, param.Parameterized) and len(str(state)) < 30
    assert str(planted.review.tally()).startswith("Tally(flagged=15, waiting=15")
    with pytest.raises(wb.WorkbenchError, match="name of one row"):
        planted.explain(planted.table.frame.head())
