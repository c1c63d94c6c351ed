import numpy as np
import pandas as pd
import pytest

from workbench.conditions.simplify import simplified
from workbench.rules import Centres, Condition, Describer, Rule, RuleSet, in_words, mask_all
from workbench.rules.rounding import round_threshold, roundest

FRAME = pd.DataFrame(
    {
        "size": [1.0, 2.0, np.nan, 3.0],
        "town": pd.Categorical(["Ayr", None, "Ely", "Rye"]),
        "when": pd.to_datetime(["2024-03-03 04:59", "2024-03-04 05:00", None, "2024-03-09 23:00"]),
    }
)


@pytest.mark.parametrize(
    ("condition", "rows", "words"),
    [
        (("size", "<=", 2.0), [0, 1], "size <= 2"),
        (("size", ">", 2.0), [3], "size > 2"),
        (("size", "not in", (1.0,)), [1, 3], "size is not 1"),
        (("size", "is missing"), [2], "size is missing"),
        (("town", "in", ("Ely", "Hull")), [2], "town is one of (Ely, Hull)"),
        (("town", "not in", ("Ely",)), [0, 3], "town is not Ely"),
        (("when", ">=", "2024-03-04 05:00"), [1, 3], "when >= 2024-03-04 05:00"),
        (("when", "hour <", 5.0), [0], "hour of when < 5"),
        (("when", "weekday not in", ("Sunday",)), [1, 3], "weekday of when is not Sunday"),
    ],
)
def test_a_gap_passes_only_the_test_for_gaps(condition, rows, words):
    condition = Condition(*condition)
    assert np.flatnonzero(condition.mask(FRAME)).tolist() == rows
    assert in_words([condition]) == words
    assert Condition.deserialise(condition.serialise()) == condition


def test_the_first_enabled_anomaly_rule_decides():
    def rule(kind, least, **state):
        return Rule(kind, kind, [Condition("size", ">=", least)], **state)

    rules = rule("normal", 0), rule("off", 0, enabled=False), rule("big", 3), rule("middling", 2)
    assert RuleSet(rules).predict(FRAME).tolist() == ["normal", "middling", "normal", "big"]


def test_a_flagged_row_without_a_rule_takes_the_nearest_kind():
    rules = RuleSet((Rule("1", "big", [Condition("size", ">", 2.0)]),))
    centres = Centres(("low", "high"), np.array([[-2], [2]], np.float32))
    values, flags = np.array([[9.0], [-9], [9], [-9]]), np.array([True, True, False, False])
    stored = Describer.deserialise(Describer(rules, centres).serialise())
    described = stored.describe(FRAME, values, flags)
    assert described["kind"].tolist() == ["high", "low", "normal", "big"]
    assert described["rule"].tolist() == ["", "", "", "size > 2"]
    assert Describer().describe(FRAME, values, flags)["kind"].tolist() == ["", "", *["normal"] * 2]


def test_simplifying_keeps_the_rows():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"a": [0, 1, 2, 3, 4, np.nan]})

    def draw():
        operator = random.choice(["<", "<=", ">", ">=", "in", "not in", "is not missing"])
        value = tuple(random.choice(5, 3)) if operator.endswith("in") else random.integers(5)
        return Condition("a", str(operator), None if "missing" in operator else value)

    for _ in range(150):
        conditions = [draw() for _ in range(random.integers(1, 7))]
        shorter = simplified(conditions)
        assert len(shorter) <= 3
        assert np.array_equal(mask_all(shorter, frame), mask_all(conditions, frame))


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(312, 688, 500), (0.123, 0.171, 0.15), (-7.3, -6.9, -7), (-1, 40, 0), (3.1e-9, 4.4e-9, 4e-9)],
)
def test_roundest(low, high, expected):
    assert roundest(low, high) == expected


def test_rounding_gives_up_an_unlabelled_row_but_never_a_labelled_one():
    values, gains = np.array([5.5, 10.21, 10.29, 14.5]), np.array([-9, -0.1, 9, 9])
    assert round_threshold(values, gains, np.zeros(4, bool), 1) == 8
    assert round_threshold(values, gains, np.array([0, 1, 0, 0], bool), 1) == 10.25
