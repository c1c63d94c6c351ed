import numpy as np
import pandas as pd
import pytest

from tests.ensembles.tables import blob, fitted, mixed
from workbench.ensembles import BUILT_IN, Component, combine, explain, reasons


@pytest.fixture(scope="module")
def fit():
    return fitted(mixed(600))


def why(fit, row, weights=None):
    weights = fit.prior if weights is None else weights
    return explain(fit.model, fit.table.frame.iloc[[row]], weights)


def ordinary_row(fit, **changes):
    row = fit.table.frame.iloc[[np.argmin(combine(fit.scores, fit.prior))]]
    return row.assign(**changes)


@pytest.mark.parametrize("width", [8, 120])
def test_the_planted_columns_come_first(width):
    frame, random = blob(500, width), np.random.default_rng(1)
    planted = [random.choice(frame.columns, 1 + row % 3, replace=False) for row in range(12)]
    for row, columns in enumerate(planted):
        frame.loc[row, columns] = random.choice([-9.0, 9.0], len(columns))
    fit = fitted(frame)
    for row, columns in enumerate(planted):
        assert set(why(fit, row).index[: len(columns)]) == set(columns)


@pytest.mark.parametrize("detector", BUILT_IN)
@pytest.mark.parametrize("bagging", ["all", "rotated"])
def test_every_detector_names_a_wild_value(detector, bagging):
    frame = blob(columns=3)
    frame.loc[0, "x1"] = 40
    assert why(fitted(frame, detector, bagging=bagging), 0)["share"]["x1"] > 0.8


def test_shares_follow_the_weights():
    frame = blob()
    frame.loc[0, ["x0", "x3"]] = 9.0
    fit = fitted(frame, Component(columns=("x0", "x1")), Component(columns=("x2", "x3")))
    assert why(fit, 0, [1, 0])["share"]["x3"] == 0
    assert why(fit, 0, [1, 4])["share"]["x3"] == pytest.approx(0.8, abs=0.1)


def test_expected_values_are_in_the_users_units_and_come_from_similar_rows():
    noise, big = blob(400), np.arange(400) % 2 == 0
    frame = pd.DataFrame({"size": 100 * big + noise["x0"], "price": 1.7e9 + 50 * big + noise["x1"]})
    frame["kind"] = np.where(big, "lorry", "bicycle")
    frame.loc[0, "price"] = 1.7e9 + 900
    table = why(fitted(frame), 0)
    assert table.index[0] == "price" and table["value"]["price"] == 1.7e9 + 900
    assert table["expected"]["price"] == pytest.approx(1.7e9 + 50, abs=2, rel=0)
    assert table["expected"]["kind"] == "lorry"


def test_putting_the_expected_value_back_lowers_the_score(fit):
    for row in range(5):
        table, before = why(fit, row), fit.table.frame.iloc[[row]]
        after = before.assign(**table["expected"][table["share"] > 0.1])
        scores = combine(fit.model.score(fit.model.space(pd.concat([before, after]))), fit.prior)
        assert scores[1] < scores[0] / 2


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"price": 123456.789}, r"price is 123457 \(expected \d\d(\.\d+)?\)"),
        ({"price": np.nan}, r"price is missing"),
        ({"channel": "crypto"}, r"channel is 'crypto' \(never seen before\)"),
    ],
)
def test_reasons_in_words(fit, changes, reason):
    assert pd.Series(reasons(fit.model, ordinary_row(fit, **changes), fit.prior)).str.match(reason)[
        0
    ]


def test_an_outage_is_one_reason_and_its_filled_cells_are_no_clue():
    frame = blob(600, 8).add(3 * np.random.default_rng(1).normal(size=600), axis=0)
    frame.iloc[:3, :2], frame.iloc[:3, 2:] = 5.0, np.nan
    fit = fitted(frame)
    assert "and 4 more are missing" in reasons(fit.model, fit.table.frame[:1], fit.prior)[0]
    assert why(fit, 0)["expected"]["x0"] > 3


def test_a_value_that_is_as_expected_is_no_further_reason():
    frame = blob(400, 8).round()
    fit = fitted(frame)
    lines = reasons(fit.model, fit.table.frame, fit.prior)
    assert all("expected" in clause for line in lines for clause in line.split("; ")[1:])
    for row in range(10):
        table = why(fit, row)
        assert table["share"].sum() == pytest.approx(1)
        assert not table[1:].query("value == expected")["share"].any()


def test_a_time_of_day_is_given_without_a_date():
    clock = pd.Series([f"12:{minute % 60:02}" for minute in range(299)] + ["04:00"])
    fit = fitted(blob(300, 2).assign(time=clock))
    assert reasons(fit.model, fit.table.frame[-1:], fit.prior)[0].startswith("time is 04:00")


def test_a_reason_agrees_with_the_explanation_in_any_batch(fit):
    frame = fit.table.frame[:40]
    together = reasons(fit.model, frame, fit.prior)
    for row in range(0, 40, 4):
        assert reasons(fit.model, frame.iloc[[row]], fit.prior) == [together[row]]
        assert together[row].startswith(why(fit, row).index[0] + " is ")
    assert reasons(fit.model, frame[:0], fit.prior) == []


def test_with_only_a_score_column_it_says_how_the_row_differs():
    frame = blob()
    frame.loc[0, "x2"] = 12
    assert why(fitted(frame, frame["x2"].abs()), 0).index[0] == "x2"
