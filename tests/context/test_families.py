"""The families that need no order: what each finds, and how it says so."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import workbench as wb
from tests.context.tables import fitted, orders, purchases, rank_of, readings, reason_of
from workbench.tables import Upload

pytestmark = pytest.mark.filterwarnings("ignore::workbench.model.ScoringWarning")


def as_csv(table):
    return Upload("table.csv", table.to_csv(index=False).encode())


def test_a_value_that_is_usual_in_the_table_but_not_for_its_tag():
    table = readings().drop(columns="at")
    table.loc[300, "value"] = 60.0
    bench, median = fitted(table), table.groupby("tag")["value"].median()["bar"]
    assert rank_of(bench, 300) == 1 and rank_of(fitted(table, context=False), 300) > 1
    assert bench.explain(300).loc["value", "expected"] == pytest.approx(median, rel=0.01)
    assert reason_of(bench, 300).startswith("value is 60 (usually 3.0")


def test_an_amount_is_set_beside_its_entitys_median_which_is_shrunk_for_one_row():
    table = purchases().drop(columns="when")
    table.loc[0, ["buyer_id", "spent"]] = "B001", 70.0
    table.loc[1, ["buyer_id", "spent"]] = "seen once", 1000.0
    bench = fitted(table)
    ratios = bench.context["spent for its buyer_id"]
    expected = table["spent"] / table.groupby("buyer_id")["spent"].transform("median")
    assert_allclose(ratios.drop(1), expected.drop(1), rtol=0.01)
    assert ratios[1] > 1.05
    assert "times the usual for buyer_id 'B001' (8" in reason_of(bench, 0)
    stranger = table[:1].assign(buyer_id="never seen")
    assert bench.table.frame_like(stranger)["spent for its buyer_id"].isna().all()


@pytest.mark.parametrize(
    ("column", "cell", "reason"),
    [
        ("depot", "S", "town is 'Birmingham', but depot 'S' goes with 'Plymouth'"),
        ("town", "Birmxngham", "town is 'Birmxngham', 1 letter from 'Birmingham'"),
        ("fee", ">5000", "fee is '>5000', which is no number"),
        ("fee", "inf", "fee is 'inf', which is no number"),
        ("fee", "", "fee is missing"),
        ("day", "2205-02-14", "day is 2205-02-14, far from all other dates"),
        ("part", "12/A", "part is '12/A', which has an unusual form"),
        ("total", "141", "total is 141, but items * price is 150"),
    ],
)
def test_one_wrong_cell_is_found_when_fitted_and_in_a_new_file(column, cell, reason):
    table = orders().astype(str)
    table.loc[5, ["town", "depot", "price", "items", "total"]] = (
        "Birmingham",
        "M",
        "15",
        "10",
        "150",
    )
    clean = fitted(as_csv(table))
    table.loc[5, column] = cell
    bench = fitted(as_csv(table))
    assert rank_of(bench, 5) <= 3 and reason in reason_of(bench, 5)
    scored = clean.score(as_csv(table))
    assert scored.loc[5, "flag"] and reason in scored.loc[5, "reason"]


def test_a_unit_that_few_cells_have_is_shown_as_it_was_typed():
    table = orders().astype(str)
    table.loc[5, "fee"] = "12.0 oz."
    assert "'12.0 oz.'" in reason_of(fitted(as_csv(table)), 5)


def test_a_fault_that_is_common_is_no_fault():
    table = orders()
    table.loc[::5, "fee"] = np.nan
    assert not fitted(table).context["odd cell"].any()


def test_a_sum_of_several_columns():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.lognormal(4, 0.5, (600, 4)).round(2), columns=list("wxyz"))
    table["due"] = (table["w"] + table["x"] - table["y"]).round(2)
    table.loc[9, "due"] += 3
    bench = fitted(table)
    assert_allclose(bench.context.iloc[:, 0].abs(), 3.0 * (table.index == 9), atol=1e-9)
    assert rank_of(bench, 9) == 1


def test_a_curve():
    rng = np.random.default_rng(0)
    wind = rng.uniform(0, 12, 1000)
    table = pd.DataFrame({"breeze": wind, "power": wind**3 + rng.normal(0, 5, 1000)})
    table.loc[9] = 8, 400
    bench = fitted(table)
    assert bench.context.loc[9, "power at its breeze"] == pytest.approx(400 - 8**3, abs=10)
    assert rank_of(bench, 9) == 1


def test_a_table_of_one_text_column():
    rng = np.random.default_rng(0)
    forms = ["job {} has finished in good time", "worker {} has taken up a new batch"]
    lines = [rng.choice(forms).format(rng.integers(10**5)) for _ in range(400)]
    lines[77] = "the disk controller stopped answering and went offline"
    bench = fitted(pd.DataFrame({"line": lines}))
    first_words = pd.Series(lines).str.split().str[0]
    expected = 400 / first_words.map(first_words.value_counts())
    assert_allclose(bench.context["line template rarity"], expected)
    assert rank_of(bench, 77) == 1 and "1 row in 400 has a line like this" in reason_of(bench, 77)


def test_a_logs_words_of_trouble_outweigh_a_template_as_rare():
    forms = ["job {} has finished in good time"] * 38
    forms += ["job {} was moved to another queue", "job {} has failed to start again"]
    bench = fitted(pd.DataFrame({"line": [forms[n % 40].format(n) for n in range(800)]}))
    assert bench.context["line words of trouble"].tolist() == ([0] * 39 + [1]) * 20
    assert bench.scores[39] > bench.scores[38] > bench.scores[0]


def test_prose_is_measured_by_its_characters():
    rng = np.random.default_rng(0)
    words = [*"see you at home soon we can talk later about the tea and cake".split(), "Été"]  # noqa: SIM905
    lines = [" ".join(rng.choice(words, rng.integers(5, 14))) for _ in range(400)]
    lines[3], lines[4] = "you can call 09061701461 or 87121 about the cake", None
    bench = fitted(pd.DataFrame({"note": lines}))
    for name, counts in (("length", len), ("capitals", lambda x: sum(map(str.isupper, x)))):
        expected = [np.nan if line is None else counts(line) for line in lines]
        assert_allclose(bench.context[f"note {name}"], expected)
    assert rank_of(bench, 3) <= 2 and "note has 16 digits" in reason_of(bench, 3)


def test_plain_numbers_get_no_derived_column():
    table = pd.DataFrame(np.random.default_rng(0).lognormal(size=(500, 6)))
    bench = fitted(table)
    assert bench.context.shape == (500, 0)
    assert bench.scores.equals(fitted(table, context=False).scores)


@pytest.mark.parametrize(
    ("name", "low", "high", "step", "role"),
    [
        ("x", 5_142_110_000, 5_142_310_000, 1, "entity"),
        ("SHOPZIP", 10_000, 99_999, 1, "entity"),
        ("ProviderNumber", 10_001, 10_090, 1, "entity"),
        ("customer", 1, 200, 1, "entity"),
        ("x", 10_000, 99_999, 1, "numeric"),
        ("x", 1_000, 9_999, 1000, "numeric"),
        ("number", 0, 80, 1, "numeric"),
    ],
)
def test_numbers_that_are_labels(name, low, high, step, role):
    rng = np.random.default_rng(0)
    values = rng.choice(step * rng.integers(low, high, 80), 800)
    assert wb.read_table(orders().assign(**{name: values})).roles[name] == role
