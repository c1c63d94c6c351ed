import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

import workbench as wb
from workbench.errors import UnknownNameError, WorkbenchError
from workbench.rules import Condition, mask_all
from workbench.tables import transactions

KINDS = {"hot": range(6), "bypass": range(20, 26), "no pressure": range(40, 46)}


@pytest.fixture
def labelled(planted):
    for kind, rows in KINDS.items():
        planted.labels.mark(rows, "anomaly", kind)
    planted.labels.mark(planted.scores.loc[60:].nlargest(10).index, "normal")
    return planted


@pytest.mark.parametrize("method", ["default", "narrow", "adoa"])
def test_each_kind_and_the_normal_class_get_rules(labelled, method):
    rules = labelled.rules.learn(method)
    assert {rule.kind for rule in rules} == {*KINDS, "normal"}
    expected = np.repeat([*KINDS, "normal"], [20, 20, 20, 1440])
    assert (rules.predict() != expected).sum() <= 3
    wording = rules.frame.groupby("kind")["rule"].first()
    assert wording["no pressure"] == "pressure is missing"
    assert wording["hot"] in {f"heat > {round_number}" for round_number in range(80, 140, 10)}


@pytest.mark.parametrize("named", [True, False])
def test_sixty_reviews_recover_the_demos_kinds(bench, named):
    truth = bench.table.truth_kinds
    for _ in range(12):
        for row, kind in truth[bench.suggest(5)].items():
            label = "normal" if kind == "normal" else "anomaly"
            bench.labels.mark(row, label, kind if named and label == "anomaly" else None)
    rules, new = bench.rules.learn(), transactions(20_000, seed=1)
    meaning = truth.groupby(rules.kinds).agg(lambda kinds: kinds.mode()[0]).to_dict()
    guesses = rules.predict(new).replace(meaning)
    assert f1_score(new["fraud"], guesses, average=None).min() > 0.8
    for rule in rules:
        for dropped in rule.conditions:
            others = [condition for condition in rule.conditions if condition != dropped]
            assert mask_all(others, bench.table.frame).sum() > rules.mask(rule).sum()
            assert (
                not isinstance(dropped.value, float)
                or float(f"{dropped.value:.3g}") == dropped.value
            )


def test_with_no_anomaly_it_says_what_is_needed(planted):
    planted.labels.mark([100, 101], "normal")
    with pytest.raises(WorkbenchError, match="Label at least one row as an anomaly"):
        planted.rules.learn()


@pytest.mark.parametrize(
    ("method", "rows"),
    [("adoa", [0]), ("default", [0]), ("default", [700]), ("default", range(1500))],
)
def test_awkward_labels(planted, method, rows):
    planted.labels.mark(rows, "anomaly")
    predicted = planted.rules.learn(method).predict()
    assert (predicted[list(rows)] != "normal").mean() > 0.9


def test_learning_again_keeps_what_was_pinned_or_written(labelled):
    rules = labelled.rules.learn()
    pinned, edited, disabled = rules.pin(rules[0]), rules[1], rules.disable(rules[2])
    edited = rules.edit(edited, [("heat", ">", "120"), ("heat", ">", 99)])
    written = rules.add([("valve", "==", "A"), ("noise", ">", 3)], "odd")
    assert edited.conditions == [("heat", ">", 120.0)]
    assert written.conditions == [("valve", "in", ("a",)), ("noise", ">", 3.0)]
    assert list(rules.learn())[:3] == [pinned, edited, written]
    assert not rules[disabled].enabled
    assert disabled.kind not in set(rules.predict())
    assert [rule.kind for rule in rules].count(pinned.kind) == 1
    rules.delete(written)
    with pytest.raises(UnknownNameError):
        rules[written.id]


def test_no_rule_is_hidden_behind_the_others(planted):
    planted.labels.mark(range(40, 46), "anomaly")
    planted.rules.set_kind_count(4)
    planted.labels.mark(range(46, 60), "anomaly", "no pressure", source="brush")
    rules = planted.rules.learn().in_force()
    deciding = {at for at, rule in enumerate(rules) if rule.decides}
    assert set(rules.match(planted.table.frame)) == {-1, *deciding}


def test_bulk_labels_are_no_evidence(labelled):
    rules = labelled.rules
    labelled.selection.where("axes", [Condition("heat", ">=", 100.0)])
    rule = rules.add(labelled.selection.conditions, "hot")
    labelled.labels.mark(19, "normal")
    assert rules.counts(rule) == {"rows": 20, "hits": 6, "misses": 1, "bulk": 0, "unreviewed": 13}
    labelled.labels.mark(rules.rows(rule, unreviewed=True), "anomaly", "hot", source="rule")
    assert rules.counts(rule) == {"rows": 20, "hits": 6, "misses": 1, "bulk": 13, "unreviewed": 0}


@pytest.mark.parametrize(
    ("conditions", "cause"),
    [
        ([], "at least one"),
        (["heat > 3"], "column, operator, value"),
        ([("cold", ">", 1)], "no column 'cold'"),
        ([("valve", ">", 1)], "cannot take '>'"),
        ([("heat", ">", "__import__('os')")], "needs a number"),
        ([("heat", ">", float("nan"))], "needs a number"),
        ([("valve", "in", ["a"]), ("valve", "in", ["b"])], "no value"),
    ],
)
def test_a_bad_rule_is_refused_by_its_cause(planted, conditions, cause):
    with pytest.raises(WorkbenchError, match=cause):
        planted.rules.add(conditions, "odd")
    assert not len(planted.rules)


def test_a_rule_on_a_column_that_is_then_ignored_is_kept_but_not_applied(labelled):
    rule = labelled.rules.add([("heat", ">", 100)], "hot")
    labelled.ensemble.set_table(labelled.table.with_options(ignore=["heat"]))
    assert "ignored" in labelled.rules.problem(rule)
    assert set(labelled.rules.predict()) == {"normal"}
    assert labelled.rules.learn()[0] == rule


def test_a_list_of_categories_does_not_memorise_a_few_labels():
    random = np.random.default_rng(0)
    levels = pd.DataFrame(random.integers(0, 30, (600, 4))).astype(str).add_prefix("c")
    frame = ("level " + levels).assign(x=random.normal(size=600), y=random.normal(size=600))
    bench = wb.Workbench(frame, progress=False)
    bench.labels.mark(range(8), "anomaly")
    bench.labels.mark(range(8, 40), "normal")
    values = [each.value for rule in bench.rules.learn() for each in rule.conditions]
    assert max(len(value) if isinstance(value, tuple) else 1 for value in values) <= 2


def test_a_rare_kind_is_not_swamped_by_rows_outside_the_sample():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(40_000, 3)), columns=list("abc"))
    frame.loc[:19, ["a", "b"]] = random.normal(3.6, 0.1, (20, 2))
    bench = wb.Workbench(frame.set_axis(frame.index + 7), components=["iforest"], progress=False)
    bench.labels.mark(range(7, 17), "anomaly")
    bench.labels.mark(bench.scores.loc[27:].nlargest(20).index, "normal")
    caught = bench.rules.learn().predict(bench.table.frame) != "normal"
    assert f1_score(caught.index < 27, caught) > 0.85
