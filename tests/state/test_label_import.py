"""An import keeps what its file does not say, and replaces nobody's verdict unasked."""

import numpy as np
import pandas as pd
import pytest

import workbench as wb


def labels(rows, label, **more):
    return pd.DataFrame({"row": rows, "label": label, **more})


@pytest.fixture
def claims():
    random = np.random.default_rng(0)
    ids = [f"C{number:05}" for number in range(300)]
    return pd.DataFrame({"claim_id": ids, "amount": random.random(300), "km": random.random(300)})


def fitted(frame, **options):
    return wb.Workbench(frame, components=["knn"], progress=False, **options)


def test_a_repeated_verdict_keeps_its_kind_note_source_and_time(planted):
    planted.labels.mark([5], "anomaly", kind="ring")
    planted.labels.mark([6], "normal", note="fine", source="audit")
    before = planted.labels.frame
    assert planted.labels.load(labels([5, 6], ["anomaly", "normal"], note=["new", ""])) == 2
    pd.testing.assert_frame_equal(planted.labels.frame.sort_index(), before.fillna({"note": "new"}))


def test_conflicts_are_shown_and_stay_until_they_are_overwritten(planted):
    planted.labels.mark([5, 6], "anomaly", kind="ring", note="case 123")
    planted.labels.mark([7], "anomaly", source="brush")
    given = labels([5, 6, 7, 8], ["normal", "anomaly", "normal", "normal"], kind=["", "x", "", ""])
    conflicts = planted.labels.preview(given).conflicts
    assert conflicts["imported label"].to_dict() == {5: "normal", 6: "anomaly"}
    with pytest.warns(UserWarning, match="contradicts 2 labels.*row 5"):
        assert planted.labels.load(given) == 2
    assert planted.labels.frame["kind"].dropna().to_dict() == {5: "ring", 6: "ring"}
    assert planted.labels.load(given, overwrite=True) == 4
    found = planted.labels.frame.sort_index()
    assert found["label"].tolist() == given["label"].tolist()
    assert found.loc[6, ["kind", "note"]].tolist() == ["x", "case 123"]


def test_a_label_given_after_the_preview_is_not_overwritten_unseen(planted):
    planted.labels.mark([5], "anomaly")
    seen = planted.labels.preview(labels([5, 6], "normal"))
    wb.Workbench(planted.project).labels.mark([6], "anomaly")
    planted.labels.load(seen, overwrite=True)
    assert planted.labels.frame["label"].to_dict() == {5: "normal", 6: "anomaly"}


def test_an_import_corrects_an_earlier_one_unless_it_is_older_or_in_bulk(planted):
    planted.labels.load(labels([1, 2, 3], "anomaly"))
    sources, times = ["", "brush", "single"], ["", "", "2020-01-01 00:00:00+00:00"]
    with pytest.warns(UserWarning, match="2 labels"):
        planted.labels.load(labels([1, 2, 3], "normal", source=sources, time=times))
    assert planted.labels.frame["label"].to_dict() == {1: "normal", 2: "anomaly", 3: "anomaly"}


def test_a_download_brings_its_hit_rate_and_audits_and_changes_nothing_twice(claims, tmp_path):
    first, second = fitted(claims, author="first"), fitted(claims)
    first.labels.mark([1], "anomaly", kind="ring", note="=1+1")
    first.labels.mark([2], "normal", source="audit")
    first.labels.to_download().to_csv(path := tmp_path / "labels.csv", index=False)
    second.labels.load(path)
    pd.testing.assert_frame_equal(second.labels.frame, first.labels.frame)
    assert second.labels.load(path) == 2 and len(second.history.steps) == 1


def test_the_time_of_a_payment_is_not_taken_for_that_of_its_label(planted):
    planted.labels.load(labels([1], "anomaly", time="2001-01-01", source="web"))
    assert planted.labels.frame["time"].dt.year.min() > 2001


def test_headings_may_have_capitals(planted, tmp_path):
    (tmp_path / "labels.csv").write_text("Row,Label,Kind\n4,Anomaly,ring\n")
    planted.labels.load(tmp_path / "labels.csv")
    assert planted.labels.frame["kind"].to_dict() == {4: "ring"}


def test_ids_are_trusted_over_row_numbers_even_where_one_repeats(claims):
    claims.loc[1, "claim_id"] = "C00000"
    bench = fitted(claims[::-1].reset_index(drop=True))
    bench.labels.load(labels([10, 299], "anomaly", claim_id=["C00010", "C00000"]))
    assert sorted(bench.labels.frame.index) == [289, 299]
    with pytest.raises(wb.WorkbenchError, match="Several rows have 'C00000' as their claim_id"):
        bench.labels.load(labels([0], "anomaly", claim_id=["C00000"]))


def test_labels_follow_their_rows_when_a_column_comes_and_goes(claims, tmp_path):
    bench = fitted(claims)
    path = bench.save(tmp_path / "p.workbench", autosave=True)
    bench.labels.mark(range(30), "anomaly")
    wider = claims.assign(per_km=claims["amount"] / claims["km"])[::-1]
    bench.ensemble.set_table(wb.read_table(wider, where="km > 0.5"))
    bench.ensemble.set_table(wb.read_table(wider))
    assert sorted(bench.labels.frame.index) == list(range(30))
    bench.ensemble.set_table(wb.read_table(claims))
    bench.project.saver.close()
    assert sorted(wb.load(path).labels.frame.index) == list(range(30))
