import io

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.tables import transactions


def words(bench):
    return bench.labels.frame["label"].to_dict()


@pytest.fixture
def colleague(bench):
    return wb.Workbench(bench.project, author="colleague")


def test_a_label_records_who_how_and_what(bench):
    bench.labels.mark([7, 3], "anomaly", kind=" card testing ", note="twice in a minute")
    bench.labels.mark(5, "normal")
    frame = bench.labels.frame
    assert frame.index.tolist() == [7, 3, 5]
    assert frame.loc[3, "label":"author"].tolist() == [
        "anomaly", "card testing", "twice in a minute", "single", "tester",
    ]  # fmt: skip
    assert pd.isna(frame.loc[5, "kind"])
    assert pd.Timestamp.now("UTC") - frame["time"].min() < pd.Timedelta(minutes=5)


def test_undo_retraces_any_run_of_edits(bench):
    random, states = np.random.default_rng(0), [{}]
    for _ in range(40):
        rows = random.choice(12, random.integers(1, 5), replace=False).tolist()
        expected = dict(states[-1])
        if (word := random.choice(["anomaly", "normal", "remove"])) == "remove":
            bench.labels.remove(rows)
            expected = {row: label for row, label in expected.items() if row not in rows}
            if expected == states[-1]:
                continue
        else:
            bench.labels.mark(rows, word)
            expected |= dict.fromkeys(rows, word)
        assert words(bench) == expected
        states.append(expected)
    for expected in reversed(states[:-1]):
        bench.labels.undo()
        assert words(bench) == expected
    assert not bench.labels.can_undo and bench.labels.undo() == 0


def test_bulk_labels_spare_single_ones(bench):
    bench.labels.mark(1, "anomaly")
    assert bench.labels.mark([0, 1, 2], "normal", source="brush") == 2
    assert words(bench) == {0: "normal", 1: "anomaly", 2: "normal"}
    assert bench.labels.judgements.single.tolist() == [True, False, False]
    bench.labels.mark([1], "normal", source="brush", overwrite=True)
    assert words(bench)[1] == "normal"


def test_a_bulk_kind_names_the_single_anomalies_that_have_none(bench):
    bench.labels.mark(1, "anomaly")
    bench.labels.mark(2, "anomaly", kind="mine")
    bench.labels.mark(3, "normal")
    before = bench.labels.frame
    bench.labels.mark([1, 2, 3, 4], "anomaly", kind="theirs", source="brush")
    assert bench.labels.frame["kind"].dropna().to_dict() == {1: "theirs", 2: "mine", 4: "theirs"}
    assert bench.labels.frame.loc[1, "source"] == "single"
    bench.labels.undo()
    pd.testing.assert_frame_equal(bench.labels.frame, before)


def test_undo_leaves_a_colleagues_later_label(bench, colleague):
    bench.labels.mark([1, 2], "anomaly")
    colleague.labels.mark([2, 3], "normal")
    assert bench.labels.undo() == 1
    assert words(bench) == words(colleague) == {2: "normal", 3: "normal"}
    assert set(bench.labels.frame["author"]) == {"colleague"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 99_999], "anomaly"), "Row 99999 is not in this table"),
        ((1, True), "'anomaly' or 'normal', not True"),
        ((1, "anomaly", "Normal"), "cannot be called 'normal'"),
        ((1, "normal", "fraud"), "Only anomalies have kinds"),
        (([True, False], "normal"), "A mask needs 5,000 values"),
    ],
)
def test_a_bad_label_changes_nothing(bench, arguments, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        bench.labels.mark(*arguments)
    assert bench.labels.frame.empty and not bench.labels.can_undo


def test_labels_outlive_a_filter_that_hides_their_rows(bench):
    whole, amount = bench.table, bench.table.frame["amount"]
    large, small = amount.idxmax(), amount.idxmin()
    bench.labels.mark([large, small], "anomaly")
    bench.ensemble.set_table(whole.with_options(where="amount >= 100"))
    assert bench.table.frame["amount"].iloc[bench.labels.judgements.positions].tolist() == [
        amount.max()
    ]
    bench.ensemble.set_table(whole)
    assert words(bench) == {large: "anomaly", small: "anomaly"}


@pytest.fixture
def frame():
    return transactions(300, seed=1)


class TestImport:
    def test_a_download_finds_its_rows_in_a_shuffled_longer_table(self, frame, tmp_path):
        first = wb.Workbench(frame.iloc[:250])
        first.labels.mark([4, 9], "anomaly", kind="café")
        first.labels.mark([20], "normal", source="brush")
        first.labels.to_download().to_csv(tmp_path / "labels.csv", index=False)

        second = wb.Workbench(frame.sample(frac=1, random_state=0).reset_index(drop=True))
        assert second.labels.load(tmp_path / "labels.csv") == 3
        found = second.labels.frame
        ids = second.table.frame.loc[found.index, "transaction_id"]
        assert ids.tolist() == frame.loc[[4, 9, 20], "transaction_id"].tolist()
        assert found["kind"].fillna("").tolist() == ["café", "café", ""]
        assert found["source"].tolist() == ["single", "single", "brush"]

    def test_labels_of_another_table_are_refused(self, bench, frame):
        other = wb.Workbench(frame)
        other.labels.mark([0, 1], "anomaly")
        with pytest.raises(wb.WorkbenchError, match="made for another table"):
            bench.labels.load(other.labels.to_download())
        assert bench.labels.frame.empty

    def test_by_id_in_a_file_typed_by_hand(self, bench, tmp_path):
        ids = bench.table.frame["transaction_id"]
        path = tmp_path / "mine.csv"
        path.write_text(
            f"transaction_id;Label\n{ids[8]};Yes\n{ids[2]}; no\n{ids[3]};\n", "utf-8-sig"
        )
        bench.labels.load(path)
        assert words(bench) == {8: "anomaly", 2: "normal"}

    def test_from_a_series_and_from_the_truth(self, bench):
        bench.labels.load(pd.Series([1, 0, None], [10, 11, 12]))
        assert words(bench) == {10: "anomaly", 11: "normal"}
        bench.labels.load("fraud")
        assert (bench.labels.frame["label"] == "anomaly").sum() == bench.table.truth.sum()

    @pytest.mark.parametrize(
        ("text", "message"),
        [
            ("row,label\n1,maybe", "whether the label 'maybe' means"),
            ("row,label\n1,yes\n1,no", "Row 1 is labelled both"),
            ("row,verdict\n1,yes", "a column called 'label'"),
        ],
    )
    def test_unclear_labels_are_refused(self, bench, text, message):
        with pytest.raises(wb.WorkbenchError, match=message):
            bench.labels.load(pd.read_csv(io.StringIO(text)))


def test_a_column_of_answers_is_no_longer_scored_once_it_is_imported():
    rows = transactions(300).drop(columns="fraud")
    checked = rows.assign(verdict=["anomaly", "normal", "normal"] + [None] * 297)
    bench, clean = (wb.Workbench(frame, components=["knn"]) for frame in (checked, rows))
    assert bench.labels.load("verdict") == 3
    clean.labels.load(checked["verdict"])
    assert bench.table.roles["verdict"] == "ignored"
    assert bench.scores.equals(clean.scores)
