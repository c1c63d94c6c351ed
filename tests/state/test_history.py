"""One action is one undo step, whatever it touches."""

import numpy as np
import pytest

import workbench as wb

HOT, HIGH_FLOW = [("heat", ">", 100)], [("flow", ">", 0.4)]


def work_of(bench):
    rules = bench.rules
    kinds = rules.kinds.to_dict(), rules.colours, rules.kind_count, rules.stale
    labels = bench.labels.frame.sort_index().fillna("").to_dict("index")
    return labels, list(rules), kinds, bench.weights.pins, bench.ranker.settings


@pytest.fixture
def worked(planted):
    planted.labels.mark(range(6), "anomaly", kind="hot", note="seen")
    planted.labels.mark(range(20, 26), "anomaly")
    planted.labels.mark(range(100, 120), "normal")
    planted.rules.add(HOT, "hot")
    planted.rules.learn()
    planted.weights.pin("knn-1", 0.1)
    return planted


ACTIONS = {
    "label": lambda bench: bench.labels.mark([0, 30], "normal"),
    "remove": lambda bench: bench.labels.remove([0, 100]),
    "import": lambda bench: bench.labels.load(bench.table.frame["heat"][6:20] > 0),
    "rename": lambda bench: bench.rules.rename_kind("hot", "burning"),
    "merge": lambda bench: bench.rules.rename_kind(bench.rules.kinds[20], "hot", bench.labels),
    "regroup": lambda bench: bench.rules.set_kind_count(4),
    "generate": lambda bench: bench.rules.learn("adoa"),
    "write": lambda bench: bench.rules.add(HIGH_FLOW, "leak"),
    "edit": lambda bench: bench.rules.edit(0, HIGH_FLOW),
    "disable": lambda bench: bench.rules.disable(1),
    "move": lambda bench: bench.rules.move_before(1, 0),
    "delete": lambda bench: bench.rules.delete(0),
    "label a rule": lambda bench: bench.rules.label(0),
    "pin": lambda bench: bench.weights.pin("knn", 0.5),
    "reset": lambda bench: bench.weights.reset(),
    "budget": lambda bench: bench.ranker.set_budget(7),
}


@pytest.mark.parametrize("action", ACTIONS)
def test_one_undo_takes_back_all_of_an_action_also_in_the_file(worked, action, tmp_path):
    path = worked.save(tmp_path / "p.workbench", autosave=True)
    before, scores = work_of(worked), worked.scores
    ACTIONS[action](worked)
    assert work_of(worked) != before
    assert worked.undo()
    assert work_of(worked) == before
    np.testing.assert_allclose(worked.scores, scores, rtol=1e-6)
    worked.project.saver.close()
    assert work_of(wb.load(path)) == before


def test_a_run_of_actions_is_undone_step_by_step(worked):
    random, states = np.random.default_rng(0), []
    for name in random.permutation([name for name in ACTIONS if name not in ("merge", "import")]):
        steps, before = len(worked.history.steps), work_of(worked)
        ACTIONS[name](worked)
        states += [before] * (len(worked.history.steps) - steps)
    assert len(states) > 10
    for state in reversed(states):
        worked.undo()
        assert work_of(worked) == state


def test_an_undo_spares_what_a_colleague_did_since(planted):
    colleague = wb.Workbench(planted.project, author="colleague")
    ours = planted.rules.add(HOT, "hot")
    planted.rules.edit(ours, kind="warm")
    planted.weights.pin("knn-1", 0.2)
    colleague.rules.edit(ours, kind="burning")
    theirs = colleague.rules.add(HIGH_FLOW, "leak")
    colleague.weights.pin("iforest-1", 0.8)
    assert [planted.undo(), planted.undo()] == ["pinning a weight", "editing a rule"]
    assert planted.weights.pins == {"iforest-1": 0.8}
    assert [rule.kind for rule in planted.rules] == ["burning", theirs.kind]


def test_labels_undo_passes_over_steps_that_changed_no_label(planted):
    planted.labels.mark([1], "anomaly")
    planted.weights.pin("knn-1", 0.2)
    assert planted.labels.undo() == 1 and planted.weights.pins == {"knn-1": 0.2}
    assert planted.labels.undo() == 0 and planted.undo() and planted.undo() == ""


def test_a_new_component_does_not_inherit_a_removed_ones_pin(planted):
    planted.weights.pin("knn-1", 0.6)
    planted.ensemble.remove("knn-1")
    planted.ensemble.add("knn")
    assert "knn-1" in planted.ensemble.components and planted.weights.pins == {}


def test_labels_are_taken_back_after_a_column_was_added(planted):
    planted.labels.mark([3, 4], "anomaly")
    planted.labels.mark([4], "normal")
    planted.labels.remove([3])
    wider = planted.table.cells.assign(site="north")[::-1]
    planted.ensemble.set_table(wb.read_table(wider))
    for left in ({3: "anomaly", 4: "normal"}, {3: "anomaly", 4: "anomaly"}, {}):
        planted.undo()
        assert planted.labels.frame["label"].to_dict() == left
