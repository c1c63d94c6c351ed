import numpy as np
import pandas as pd
import pytest

from workbench.errors import WorkbenchError
from workbench.tables import Table, Upload, read_table, transactions

ROWS = 200
random = np.random.default_rng(0)
NOISE = random.normal(size=ROWS)
RARE = np.arange(ROWS) % 20 == 0
SERIALS = random.choice(np.arange(100_000, 999_999), ROWS, replace=False)


def table_of(options=None, **columns):
    return read_table(pd.DataFrame({**columns, "noise": NOISE}), **options or {})


@pytest.mark.parametrize(
    ("name", "cells", "role"),
    [
        ("n", np.arange(ROWS), "id"),
        ("n", random.permutation(ROWS) + 1, "id"),
        ("customerID", random.integers(30, size=ROWS), "entity"),
        ("policy_number", SERIALS, "id"),
        ("x", [f"{serial:08}" for serial in SERIALS], "id"),
        ("x", SERIALS + 10**18, "id"),
        ("x", [f"M{serial}" for serial in SERIALS], "id"),
        ("x", [f"paid on the day, ref {serial}" for serial in SERIALS], "text"),
        ("year", np.arange(ROWS) + 1820, "numeric"),
        ("price", SERIALS, "numeric"),
        ("price", np.sort(SERIALS), "numeric"),
        ("paid", SERIALS, "numeric"),
        ("number_of_cars", random.integers(4, size=ROWS), "numeric"),
        ("hour", np.arange(ROWS) % 24, "numeric"),
        ("y", NOISE**2, "numeric"),
        ("target", NOISE**2, "numeric"),
        ("fraud_score", NOISE**2, "numeric"),
        ("prior_fraud", RARE * 1, "numeric"),
        ("index", NOISE**2, "numeric"),
        ("status code", random.choice([200, 404], ROWS), "categorical"),
        ("x", random.choice(["250/500", "100/300"], ROWS), "categorical"),
        ("x", [None] * ROWS, "ignored"),
        ("y", RARE * 1, "truth"),
        ("isFraud", RARE, "truth"),
        ("fraud_reported", np.where(RARE, "Y", "N"), "truth"),
        ("Class", np.where(RARE, 4, 2), "truth"),
        ("outlier", np.where(RARE, -1, 1), "truth"),
        ("label", np.where(RARE, "odd", None), "truth"),
    ],
)
def test_inferred_role(name, cells, role):
    table = table_of(**{name: cells})
    assert table.roles[name] == role
    assert (name in table.scored_columns) == (role in ("numeric", "categorical"))
    if name not in table.scored_columns:
        assert any(repr(name) in note for note in table.notes)
    if role == "truth":
        np.testing.assert_array_equal(table.truth, RARE)


def test_long_ids_and_leading_zeros_survive():
    text = "ref,zip,x\n12345678901234567891,00501,1.50\n12345678901234567892,10001,2\n"
    table = read_table(Upload("a.csv", text.encode()))
    assert table.cells.to_csv(index=False, lineterminator="\n") == text
    assert table.frame.iloc[0].tolist() == ["12345678901234567891", "00501", 1.5]


def test_every_answer_key_stays_out_and_can_be_put_back():
    table = table_of({"truth": "checked"}, checked=RARE, label=RARE * 1, attack_type=RARE * 2)
    assert table.scored_columns == ["noise"]
    note = next(note for note in table.notes if note.startswith("'label'"))
    assert table.with_options(**note.fix).scored_columns == ["label", "noise"]


def test_options_add_up_and_names_are_matched_kindly():
    table = table_of({"ignore": "A"}, a=NOISE, b=SERIALS % 3, c=RARE, d=RARE)
    table = table.with_options(roles={"b": "categorical"}, truth="c").with_options(truth="d")
    assert list(table.roles.values()) == ["ignored", "categorical", "ignored", "truth", "numeric"]
    assert table.frame["b"].cat.categories.tolist() == [0, 1, 2]
    assert read_table(table) is table
    assert read_table(table.cells, **table.options).roles == table.roles


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"truth": "noize"}, "Did you mean 'noise'"),
        ({"roles": {"kind": "number"}}, "not a role"),
        ({"roles": {"kind": "numeric"}}, "none of its cells is a number"),
        ({"truth": "kind", "anomalies": "c"}, "never holds 'c'. It holds 'a' and 'b'"),
        ({"anomalies": "a"}, "--truth"),
        ({"where": "noise > 99"}, "No row meets"),
        ({"where": "noise.sum() > 0"}, "Cannot apply"),
        ({"where": "noise > 'a'"}, "Cannot apply"),
    ],
)
def test_mistaken_options(options, message):
    with pytest.raises(WorkbenchError, match=message):
        table_of(options, kind=np.where(RARE, "a", "b"))


def test_anomalous_values_and_their_kinds():
    kinds = np.resize(["dos", "dos", "dos", "normal", "probe"], ROWS)
    table = table_of(label=kinds)
    assert table.truth_kinds.tolist() == kinds.tolist()
    np.testing.assert_array_equal(table.with_options(anomalies="Probe").truth, kinds == "probe")


def test_columns_that_give_the_truth_away():
    table = table_of(
        refund=NOISE + 9 * RARE,
        hint=NOISE + 2 * RARE,
        case=np.where(RARE, "open", "none"),
        label=RARE,
    )
    (note,) = (note for note in table.notes if "truth away" in note)
    assert table.with_options(**note.fix).scored_columns == ["hint", "noise"]


@pytest.mark.parametrize(
    ("where", "query"),
    [
        ("quality >= 8", "quality >= 8"),
        ("4 < Quality <= 6 AND colour = red", "4 < quality <= 6 and colour == 'red'"),
        ("pH (20 C) > 0 | colour in ('red', 'rose')", "ph > 0 or colour == 'red'"),
        ("`pH (20 C)` is missing", "ph != ph"),
        ("pH (20 C) != 0", "ph == ph"),
        ("not day < '2024-03-01'", "day >= '2024-03-01'"),
    ],
)
def test_filter_agrees_with_pandas(where, query):
    frame = pd.DataFrame(
        {
            "quality": SERIALS % 10,
            "colour": np.where(NOISE > 0.5, "red", "white"),
            "ph": np.where(RARE, np.nan, NOISE),
            "day": pd.date_range("2024-01-01", periods=ROWS),
        }
    )
    table = read_table(frame.rename(columns={"ph": "pH (20 C)"}), where=where, ignore="quality")
    assert table.frame.index.equals(frame.query(query).index)
    assert len(table.with_options(where="")) == ROWS


@pytest.mark.parametrize(
    ("demo", "shape", "anomalies"),
    [
        ("transactions", (5000, 14), 115),
        ("breast-cancer", (699, 11), 241),
        ("glass", (214, 11), 13),
    ],
)
def test_demos(demo, shape, anomalies):
    table = read_table(demo)
    assert (table.frame.shape, table.truth.sum()) == (shape, anomalies)
    again = Table.deserialise(table.serialise())
    assert again.frame.equals(table.frame) and again.notes == table.notes
    np.testing.assert_array_equal(again.truth, table.truth)


def test_each_kind_of_fraud_has_a_short_rule_and_look_alikes():
    frame = transactions(4000, seed=3)
    assert frame.equals(transactions(4000, seed=3)) and len(transactions(1)) == 1
    for kind, (trait, telling) in {
        "card testing": ("amount < 4", "declines_last_day >= 2"),
        "account takeover": ("amount >= 600", "days_since_password_change <= 2"),
        "cloned card": ("distance_km > 4000", "channel == 'swipe'"),
        "cash-out": ("amount >= 350 and channel == 'atm'", "transactions_last_hour >= 3"),
    }.items():
        striking = frame.query(trait)
        assert (striking["fraud"] == "normal").sum() > 5
        assert striking.query(telling)["fraud"].eq(kind).mean() > 0.9
        assert striking.query(telling)["fraud"].eq(kind).sum() == frame["fraud"].eq(kind).sum()


@pytest.mark.parametrize(
    ("name", "shape", "roles", "anomalies", "told"),
    [
        ("AirQualityUCI.csv", (9357, 15), {"datetime": 2, "numeric": 13}, None, "16,701"),
        ("ai4i2020.csv", (10_000, 14), {"id": 2, "categorical": 1}, 339, "'OSF' and 'RNF'"),
        ("ecoli.data", (336, 9), {"id": 1, "numeric": 7}, 193, "No header"),
        ("Energy Indicators.xlsx", (227, 5), {"numeric": 3}, None, "row 17"),
        ("hypothyroid.arff", (3772, 30), {"numeric": 6, "ignored": 1}, 291, "'TBG'"),
        ("insurance_claims.csv", (1000, 39), {"id": 3, "datetime": 2}, 247, "881 missing"),
        (
            "nsl_kdd_20_percent_training_set.csv",
            (25_192, 43),
            {"categorical": 3, "ignored": 1},
            11_743,
            "'42'",
        ),
        ("nyc_weather.csv", (26_115, 15), {"numeric": 13}, None, "'wind_gust' (20,778)"),
        ("secom_x_test.csv", (392, 592), {"id": 1, "numeric": 590}, 26, "Gaps"),
        ("world-data-2023.csv", (195, 35), {"numeric": 28}, None, "Gaps"),
    ],
)
def test_published_files(shared, name, shape, roles, anomalies, told):
    table = read_table(shared / "data" / "as-published" / name)
    assert table.frame.shape == shape
    assert {role: list(table.roles.values()).count(role) for role in roles} == roles
    assert (None if table.truth is None else table.truth.sum()) == anomalies
    assert any(told in note for note in table.notes)
    assert not any("cannot be read" in note for note in table.notes)
