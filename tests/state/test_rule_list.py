"""Rules stay as their authors left them, and count the rows that they decide."""

import sqlite3
from contextlib import closing

import pytest

import workbench as wb


@pytest.fixture
def learnt(planted):
    planted.labels.mark(range(8), "anomaly", kind="hot")
    planted.labels.mark(range(100, 120), "normal")
    planted.rules.learn()
    return planted


def test_overlapping_rules_count_the_rows_that_the_sql_gives_them(planted):
    rules = planted.rules
    rules.add([("noise", "<", 1)], "normal")
    rules.add([("heat", ">", 100)], "hot")
    rules.add([("heat", ">", 70)], "warm")
    with closing(sqlite3.connect(":memory:")) as db:
        planted.table.frame.to_sql("t", db)
        query = f"SELECT {rules.to_sql(typed=True)} AS kind, count(*) FROM t"
        by_sql = dict(db.execute(f"{query} GROUP BY kind"))
        by_sql["normal"] = dict(db.execute(f"{query} WHERE noise < 1 GROUP BY kind"))["normal"]
    assert rules.frame.set_index("kind")["rows"].to_dict() == by_sql
    assert rules.label(2) == by_sql["warm"] == len(rules.rows(2))
    assert (rules.taken(1), rules.taken(2)) == (0, by_sql["hot"])


def test_an_edit_keeps_a_condition_on_an_ignored_column_but_adds_none(planted):
    rule = planted.rules.add("flow > 0.4 and heat > 1", "leak")
    planted.ensemble.set_table(planted.table.with_options(ignore=["flow"]))
    edited = planted.rules.edit(rule, [rule.conditions[0], ("heat", ">", "2")])
    assert set(edited.conditions) == {("flow", ">", 0.4), ("heat", ">", 2)}
    with pytest.raises(wb.WorkbenchError, match="which has the role"):
        planted.rules.edit(rule, [("flow", ">", 0.3)])


def test_a_rule_that_is_off_outlives_generating(learnt):
    off = learnt.rules.disable(0)
    learnt.labels.remove(range(8))
    learnt.labels.mark(range(20, 28), "anomaly", kind="leak")
    assert off in list(learnt.rules.learn())


def test_an_edit_begun_before_someone_elses_is_refused(learnt):
    seen = learnt.rules[0]
    wb.Workbench(learnt.project).rules.rename_kind("hot", "burning")
    with pytest.raises(wb.WorkbenchError, match="changed since you opened it"):
        learnt.rules.edit(seen, [("heat", ">", 1)], seen.kind, as_seen=seen)
    assert learnt.rules[0].kind == "burning"


def test_outdated_rules_are_still_outdated_after_a_restart(learnt, tmp_path):
    path = learnt.save(tmp_path / "p.workbench", autosave=True)
    assert not wb.load(path).rules.stale
    learnt.labels.mark([20], "anomaly")
    learnt.project.saver.close()
    assert wb.load(path).rules.stale


def test_a_repeated_move_changes_nothing_more(planted):
    first, second, third = (planted.rules.add([("heat", ">", n)], "hot") for n in (1, 2, 3))
    for _ in range(2):
        planted.rules.move_before(third, second)
    assert list(planted.rules) == [first, third, second] and len(planted.history.steps) == 4
