"""What the user can say about the context, and that a derived column is a column."""

import json
import shutil
import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import average_precision_score

import workbench as wb
from tests.context.tables import fitted, orders, purchases, readings
from tests.storage.fixtures.make import HERE
from workbench.cli import main
from workbench.context import FAMILIES

pytestmark = pytest.mark.filterwarnings("ignore::workbench.model.ScoringWarning")


def families(bench):
    return [name for name in bench.ensemble.components if name in FAMILIES]


def test_derived_columns_are_in_the_frame_but_not_in_keys_or_results():
    table = purchases()
    bench, plain = fitted(table), fitted(table, context=False)
    assert families(bench) == ["group", "history", "cell"]
    assert "spent for its buyer_id" in set(bench.table.scored_columns) & set(bench.table.frame)
    assert list(bench.table.roles) == [*table, *bench.context]
    assert list(bench.results()) == list(plain.results())
    assert np.array_equal(bench.table.keys, plain.table.keys)
    assert np.array_equal(bench.table.public_keys, plain.table.keys)
    assert plain.context.empty and not families(plain)
    assert fitted(table, preset="paper").context.empty


def test_naming_the_time_and_the_entities():
    table = purchases().assign(other=lambda x: x["when"].sort_values().to_numpy())
    assert fitted(table).ensemble.fit.context.time == ["other"]
    bench = fitted(table, time="when", entities=["shop_id"])
    assert bench.ensemble.fit.context.time == ["when"]
    assert (bench.table.roles["shop_id"], bench.table.roles["buyer_id"]) == ("entity", "id")
    assert not any("buyer_id" in name for name in bench.context)
    assert "history" not in families(fitted(table, time=False))
    with pytest.raises(wb.WorkbenchError, match="no column 'wen'"):
        fitted(table, time="wen")
    with pytest.raises(wb.WorkbenchError, match="lack the fitted column 'shop_id'"):
        bench.score(table.drop(columns="shop_id"))


def test_nothing_is_derived_from_an_ignored_column_or_the_truth():
    table = purchases().assign(fraud=lambda x: x["spent"] > 130)
    context = fitted(table, ignore="buyer_id", truth="fraud").ensemble.fit.context
    assert {"buyer_id", "fraud"}.isdisjoint(
        [*context.sources, *context.by_name["odd cell"].profiles]
    )


def test_a_formula_and_a_switch_keep_the_labels_and_are_saved(tmp_path):
    table = orders().rename(columns={"fee": "the fee"})
    table.loc[3, "items"] = 0
    bench = fitted(table)
    bench.labels.mark([1], "anomaly")
    bench.derive("each", "(total + `the fee`) / items")
    bench.derive("odd cell", False)
    bench = wb.load(bench.save(tmp_path / "p.workbench"))
    expected = (table["total"] + table["the fee"]) / table["items"].replace(0, np.nan)
    assert_allclose(bench.context["each"], expected)
    assert "cell" not in families(bench) and len(bench.labels) == 1
    assert "each" in bench.ensemble.components["relation"].columns
    bench.derive("odd cell", True)
    bench.derive("each", False)
    assert "cell" in families(bench) and "each" not in bench.context


@pytest.mark.parametrize(
    ("name", "formula", "cause"),
    [
        ("x", "__import__('os').getcwd()", "Cannot read the formula"),
        ("x", "price.real", "Cannot read the formula"),
        ("x", "price +", "Cannot read the formula"),
        ("x", "prize * 2", "Did you mean 'price'"),
        ("x", "town * 2", "the role of 'town' is categorical"),
        ("x", "1 + 2", "uses no column"),
        ("fee", "price * 2", "already has a column 'fee'"),
        ("x", False, "no column 'x'"),
    ],
)
def test_a_bad_formula_is_refused_and_changes_nothing(name, formula, cause):
    bench = fitted(orders(200))
    before = bench.table
    with pytest.raises(wb.WorkbenchError, match=cause):
        bench.derive(name, formula)
    assert bench.table is before


def test_a_formula_whose_column_is_ignored_later_is_named_and_left_out():
    bench = fitted(orders(200), derived={"share": "fee / total"})
    bench.ensemble.set_table(bench.table.with_options(ignore=["fee", "mismatch"]))
    assert {"share", "mismatch"}.isdisjoint(bench.context)
    assert any("'share' was left out" in note for note in bench.ensemble.fit.notes)


def test_labels_move_a_familys_weight():
    bench = fitted("payments")
    before, kinds = bench.weights.values, bench.table.truth_kinds
    bench.labels.mark(kinds.index[kinds == "rapid run"][:12], "anomaly")
    bench.labels.mark(kinds.index[kinds == "normal"][:12], "normal")
    after = bench.weights.values
    assert after["history"] > before["history"] and after["group"] < before["group"]


@pytest.mark.parametrize("demo", ["payments", "sensors"])
def test_the_raw_demos_need_their_context(demo):
    with_it, without = fitted(demo), fitted(demo, context=False)
    assert average_precision_score(with_it.table.truth, with_it.scores) > 0.7
    assert average_precision_score(with_it.table.truth, without.scores) < 0.4


def test_an_older_project_gets_its_context_when_it_is_refitted(tmp_path):
    bench = wb.load(shutil.copy(HERE / "format-2.workbench", tmp_path / "old.workbench"))
    labels = len(bench.labels)
    assert bench.context.empty
    bench.derive("km a pound", "distance_km / amount")
    assert {"relation", "cell"} <= set(families(bench)) and len(bench.labels) == labels


def test_the_commands(tmp_path, capsys):
    purchases().to_csv(path := tmp_path / "t.csv", index=False)

    def inspected(*options):
        main(["inspect", str(path), "--json", *options])
        return json.loads(capsys.readouterr().out)

    found = inspected("--entity", "shop_id", "--time", "when", "--derive", "half=spent / 2")
    assert (found["time"], found["roles"]["shop_id"]) == ("when", "entity")
    assert found["derived"]["half"] == {"family": "relation", "meaning": "spent / 2"}
    assert "odd cell" not in inspected("--derive", "odd cell=off")["derived"]
    assert inspected("--no-context")["derived"] == {}


def by_sql(bench, path):
    """Each row's kind from SQLite and from DuckDB, by the file's own numbering of the rows."""
    with closing(sqlite3.connect(":memory:")) as database:
        pd.read_csv(path, dtype=str).to_sql("t", database)
        case = pd.read_sql(f"SELECT n, {bench.rules.to_sql()} AS kind FROM t", database)
        query = pd.read_sql(bench.rules.to_query("sqlite"), database)
    duck = duckdb.sql(bench.rules.to_query("duckdb").replace("'t.csv'", f"'{path}'")).df()
    return [x.astype({"n": int}).sort_values("n")["kind"].tolist() for x in (case, query, duck)]


def shopping():
    notes = [
        f"an order of {n} 'things' for the {'Back' if n % 7 else 'front'} room" for n in range(1500)
    ]
    table = purchases(by_day=True).assign(note=notes)
    table.loc[::40, "when"], table.loc[3::50, "buyer_id"], table.loc[5::70, "spent"] = (
        None,
        None,
        None,
    )
    return table


@pytest.mark.parametrize(
    ("make", "rule", "in_pandas"),
    [
        (shopping, "mine > 4.2", True),
        (shopping, "spent for its buyer_id > 1.12", True),
        (shopping, "buyer_id in ('B001', 'B999') and shop_id not in (101, 999)", True),
        (shopping, "note contains \"'things' for the fr\"", True),
        (shopping, "days since same spent <= 3", False),
        (shopping, "days since last buyer_id is missing", False),
        (shopping, "rows of buyer_id in 1 day >= 3", False),
        (shopping, "total spent in 1 day > 150.005", False),
        (readings, "value for its tag > 1", True),
    ],
)
def test_exported_rules_give_the_same_kinds(make, rule, in_pandas, tmp_path):
    make().rename_axis("n").to_csv(path := tmp_path / "t.csv")
    formula = {"mine": "log(abs(-spent) ** 2) / 2 + sqrt(spent) / spent"}
    bench = fitted(path, derived=formula if make is shopping else None)
    bench.rules.add(rule, kind="odd")
    expected = bench.rules.predict()
    assert 0 < (expected == "odd").mean() < 0.6
    assert bench.rules.predict(path).equals(expected)
    assert by_sql(bench, path) == [expected.tolist()] * 3
    if in_pandas:
        found = eval(bench.rules.to_pandas(), {"pd": pd, "df": pd.read_csv(path)})
        assert found.tolist() == expected.tolist()
    else:
        with pytest.raises(wb.WorkbenchError, match=f"derived column '{rule[:12]}"):
            bench.rules.to_pandas()


def test_a_rule_that_cannot_be_exported_is_refused_by_name():
    bench = fitted(readings())
    bench.rules.add("value novelty > 1", kind="new")
    for export in (bench.rules.to_sql, bench.rules.to_pandas):
        with pytest.raises(wb.WorkbenchError, match="'value novelty' cannot be exported"):
            export()
