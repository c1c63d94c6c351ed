import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.errors import WorkbenchError
from workbench.rules import Condition, checked, in_words, mask_all
from workbench.tables import Table, read_table
from workbench.tables.where import rows_where

ROWS = 120
random = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "amount": pd.Series(random.integers(0, 9, ROWS) * 50.5).mask(random.random(ROWS) < 0.2),
        "limit": random.integers(0, 9, ROWS) * 50,
        "channel": random.choice(["web", "atm", "chip"], ROWS),
        "day": pd.Timestamp("1969-12-20") + pd.to_timedelta(np.arange(ROWS) * 6, "h"),
        "opens": [f"{at % 24:02}:{at % 4 * 10:02}" for at in range(ROWS)],
        "serial": 2**53 + np.arange(ROWS),
        "share": (np.arange(ROWS) % 5 / 10).astype(np.float32),
    }
)
TABLE = read_table(FRAME, roles={"serial": "id", "share": "id"})
QUERIES = {
    "amount > 220": "amount > 220",
    "101 >= amount": "amount <= 101",
    "amount != 101": "amount != 101 and amount == amount",
    "amount is missing": "amount != amount",
    "50 < Limit <= 300": "50 < limit <= 300",
    "limit not in [0, 50]": "limit not in [0, 50]",
    "channel in ('web')": "channel == 'web'",
    "channel <> atm": "channel != 'atm'",
    "day == '1970-01-03'": "'1970-01-03' <= day <= '1970-01-03'",
    "hour of day == 6": "day.dt.hour == 6",
    "weekday of day in (Sunday, Monday)": "day.dt.day_of_week in (6, 0)",
    "opens < '08:30'": "opens < '08:30'",
    "opens >= 6:20 pm": "opens >= '18:20'",
    "opens = 00:00": "opens == '00:00'",
}
FILTER_QUERIES = QUERIES | {
    "amount > limit": "amount > limit",
    "channel < 'd'": "channel < 'd'",
    "day in ('1970-01-03', '1970-01-04')": "day.dt.day_of_year in (3, 4) and day.dt.hour == 0",
    f"serial > {2**53}": f"serial > {2**53}",
    "share == 0.1": "0.05 < share < 0.15",
}


def drawn(random, depth):
    """A random filter, and the same for pandas."""
    if not depth:
        return tuple(map(str, random.choice(list(FILTER_QUERIES.items()))))
    join = random.choice(["and", "or", "and not", "or not"])
    sides = zip(drawn(random, depth - 1), drawn(random, random.integers(depth)), strict=True)
    return tuple(f"({left}) {join} ({right})" for left, right in sides)


def test_filters_agree_with_pandas():
    random = np.random.default_rng(1)
    for text, query in [*FILTER_QUERIES.items(), *(drawn(random, 3) for _ in range(60))]:
        assert rows_where(TABLE.frame, text).tolist() == FRAME.eval(query).tolist(), text


@pytest.mark.parametrize(("text", "query"), QUERIES.items())
def test_rules_from_text_agree_with_pandas(text, query):
    conditions = checked(text, TABLE)
    assert mask_all(conditions, TABLE.frame).tolist() == FRAME.eval(query).tolist()
    assert checked(conditions, TABLE) == conditions


def test_a_rule_is_added_and_edited_as_text():
    rules = wb.Workbench(FRAME, components=["knn"]).rules
    rule = rules.add("amount > 220 and channel in ('WEB')", kind="large")
    assert rule.conditions == [("amount", ">", 220.0), ("channel", "in", ("web",))]
    assert str(rules.edit(rule, "1 < amount < 9 and amount < 5")) == (
        "large: amount > 1 and amount < 5"
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("amount > 1 and (limit > 1 or limit < 0)", "cannot hold 'or'"),
        ("not amount > 1", "opposite test"),
        ("amount > limit", "not with another column"),
        ("amont > 1", "Did you mean 'amount'"),
        ("amount > 'a'", "needs a number"),
        ("serial > 1", "which has the role"),
        ("day != '1970-01-03'", "cannot take"),
        ("day < '08:30'", "holds dates"),
        ("opens < '25:61'", "not a time of day"),
        ("opens < 8", "needs a time such as 18:00"),
        ("channel == web and channel == atm", "leaves no value"),
        ("amount > abs(-1)", "Cannot read"),
        ("", "Cannot read"),
    ],
)
def test_text_that_is_no_rule(text, message):
    with pytest.raises(WorkbenchError, match=message):
        checked(text, TABLE)


@pytest.mark.parametrize(
    "text", ["opens > 00:00", "opens >= 08:30:15 and opens < 24:00", "day < 1970-01-01 00:00:00"]
)
def test_only_times_of_day_are_worded_without_a_date(text):
    triples = [each.split(" ", 2) for each in text.split(" and ")]
    assert in_words(checked(triples, TABLE)) == text


def test_a_brush_on_times_of_day_is_worded_without_a_date():
    ends = {">=": "1970-01-01 00:00:00", "<": "1970-01-01 08:30:00"}
    brush = [Condition("opens", *end) for end in ends.items()]
    assert in_words(brush) == "opens >= 00:00 and opens < 08:30"


@pytest.mark.parametrize("text", ["opens < '08:30'", "day < '08:30'"])
def test_a_stored_table_keeps_its_rows_though_its_filter_now_means_others(text):
    """Earlier releases took a time for one of today, so these tests passed every row."""
    table = TABLE.with_options(where="limit > 100")
    stored = table.serialise()
    stored["options"]["where"] += f" and {text}"
    assert Table.deserialise(stored).frame.equals(table.frame)
