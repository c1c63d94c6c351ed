import os
from contextlib import closing

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import workbench as wb
from tests.browser import until
from workbench.state import saving
from workbench.state.opening import open_project
from workbench.state.project import Project
from workbench.storage.versions import read_versions

pytestmark = pytest.mark.filterwarnings("ignore:The last change")
QUICK = {"components": ["knn", "iforest"]}


def labelled_ids(bench):
    return set(bench.table.frame.loc[bench.labels.frame.index, "transaction_id"])


def test_each_change_is_in_the_file_as_soon_as_it_is_made(served, claims):
    bench = served(claims, **QUICK)
    path = claims.with_name("claims.csv.workbench")
    bench.labels.mark([3, 4], "anomaly", "odd", note="seen")
    bench.labels.mark([4], "normal")
    bench.labels.undo()
    bench.weights.pin("knn-1", 0.3)
    bench.ranker.set_budget(7)
    bench.rules.add([("amount", ">", 100)], "large")
    bench.ensemble.update("knn-1", n_neighbors=4)
    bench.ensemble.set_table(bench.table.with_options(ignore=["country"]))
    bench.freeze("v1")
    assert bench.project.saver.saved
    other = wb.load(path)
    assert other.labels.frame.equals(bench.labels.frame)
    assert other.results().equals(bench.results())
    assert other.weights.pins == {"knn-1": 0.3}
    assert other.table.roles["country"] == "ignored"
    assert len(other.ensemble.history) == len(bench.ensemble.history) > 2
    assert [version.name for version in other.versions] == ["v1"]


def test_what_was_learnt_follows_once_the_changes_pause(served, claims, monkeypatch):
    monkeypatch.setattr(saving, "SETTLE_SECONDS", 0.01)
    bench = served(claims, **QUICK)
    bench.labels.mark([3], "anomaly")
    assert until(lambda: read_versions(bench.project.saver.path).get("", False)).labels == 1


def test_the_same_file_resumes(served, saved, claims):
    for source in (claims, saved):
        bench = served(source)
        assert (bench.project.saver.path, bench.project.notes) == (saved, [])
        assert list(bench.labels.frame.index) == [0, 1, 2]


def test_labels_follow_their_rows_into_a_changed_file(served, claims, rows):
    bench = served(claims, ignore=["country"], **QUICK)
    bench.labels.mark([10, 11, 12, 13], "anomaly")
    bench.rules.add([("amount", ">", 100)], "large")
    bench.freeze("v1")
    bench.project.saver.close()
    old, before = bench.project.saver.path, bench.project.saver.path.read_bytes()
    changed = rows.drop(index=10).iloc[::-1]
    changed.loc[11, "amount"] += 1
    changed.to_csv(claims, index=False)
    bench = served(claims)
    assert labelled_ids(bench) == set(rows.loc[[12, 13], "transaction_id"])
    assert "2 labels carried over; 2 did not" in bench.project.notes[0]
    assert (len(bench.rules), len(bench.versions), len(bench.ensemble.components)) == (1, 1, 2)
    assert bench.table.roles["country"] == "ignored"
    assert bench.project.saver.path.name == "claims.csv-2.workbench"
    assert old.read_bytes() == before
    rows.to_csv(claims, index=False)
    assert list(served(claims).labels.frame.index) == [10, 11, 12, 13]


def test_a_project_without_work_is_replaced_and_not_piled_up(served, claims, rows):
    served(claims, **QUICK)
    rows.head(200).to_csv(claims, index=False)
    assert len(served(claims).scores) == 200
    assert len(list(claims.parent.glob("*.workbench"))) == 1


def test_another_table_under_the_same_name_starts_afresh(served, saved, claims):
    pd.DataFrame({"x": [1.5, 2, 9, 4, 4]}).to_csv(claims, index=False)
    assert not len(served(claims).labels)
    assert len(wb.load(saved).labels) == 3


def test_choices_carry_over_one_by_one(served, claims, rows):
    choices = {"roles": {"declines_last_day": "categorical"}, "where": "distance_km > 1"}
    served(claims, ignore=["country", "channel"], separator=",", **choices, **QUICK)
    lacking = rows.drop(columns=["channel", "distance_km"]).rename(columns={"country": "Country"})
    lacking.to_csv(claims, index=False, sep=";")
    bench = served(claims)
    assert bench.table.options["roles"] == {
        "Country": "ignored",
        "declines_last_day": "categorical",
    }
    assert all(x in " ".join(bench.project.notes) for x in ("'channel'", "filter", "separator"))
    rows.to_csv(claims, index=False)
    roles = served(claims).table.roles
    assert (roles["channel"], roles["country"]) == ("ignored", "ignored")


def test_an_ignored_column_stays_so_on_another_sheet(rows, tmp_path):
    with pd.ExcelWriter(book := tmp_path / "book.xlsx") as sheets:
        rows.to_excel(sheets, sheet_name="March", index=False)
        rows.drop(columns="channel").to_excel(sheets, sheet_name="April", index=False)
    march = wb.read_table(book, sheet="March", ignore=["country", "channel"])
    april = march.with_options(sheet="April")
    assert april.roles["country"] == "ignored"
    assert april.with_options(sheet="March").roles == march.roles


def test_a_restart_with_fewer_options_resumes(served, claims):
    served(claims, ignore=["country"], dayfirst=True, **QUICK).labels.mark([1], "anomaly")
    assert served(claims, ignore=["country"]).project.saver.path.name == "claims.csv.workbench"


@pytest.mark.parametrize("place", ["upload", "read-only", "demo", "read-only project"])
def test_other_places_are_saved_in_the_data_folder(served, saved, claims, monkeypatch, place):
    if "read-only" in place:  # file modes would not stop root
        access = os.access
        monkeypatch.setattr(os, "access", lambda x, mode: x != claims.parent and access(x, mode))
    source = {"demo": "glass", "read-only project": saved}.get(place, claims)
    options = {"uploaded": place == "upload"} | ({} if source == saved else QUICK)
    before = {path: path.read_bytes() for path in claims.parent.iterdir()}
    served(source, **options).labels.mark([50], "normal")
    bench = served(source, **options)
    assert 50 in bench.labels.frame.index
    assert bench.project.saver.path.is_relative_to(os.environ["WORKBENCH_HOME"])
    assert {path: path.read_bytes() for path in claims.parent.iterdir()} == before


def test_an_upload_or_a_demo_need_not_wait_for_the_last_one_to_close(served, claims, rows):
    for source, options in ((claims, {"uploaded": True}), ("glass", {})):
        (first := served(source, **options, **QUICK)).labels.mark([5], "anomaly")
        rows.head(200).to_csv(claims, index=False)
        with closing((second := open_project(source, **options)).saver):
            assert second.saver.path != first.project.saver.path
            assert len(second.now.present) == 1


def test_a_deleted_project_file_is_written_again(served, saved):
    bench = served(saved)
    saved.unlink()
    bench.labels.mark([7], "normal")
    assert list(wb.load(saved).labels.frame.index) == [0, 1, 2, 7]


def test_a_new_file_is_reviewed_with_what_was_learnt(served, saved, rows, tmp_path):
    bench = served(saved)
    bench.rules.add([("amount", ">", 100)], "large")
    new = rows.drop(columns="fraud").assign(amount=rows["amount"] + 1)
    new.to_csv(april := tmp_path / "april.csv", index=False)
    review = served(april, learnt=bench.project)
    found, expected = review.results(), bench.score(april, keep="all")
    assert_frame_equal(*(x.drop(columns="percentile") for x in (found, expected)), check_exact=True)
    review.labels.mark(rows := review.suggest(3), "normal")
    review.project.saver.close()
    assert wb.load(review.project.saver.path).results().equals(review.results())
    assert len(bench.labels) == 3
    bench.labels.mark([20], "normal")
    review = served(april, learnt=bench.project)
    assert set(review.labels.frame.index) == set(rows)
    review.ensemble.add("lof")
    assert wb.load(review.project.saver.path).scores.equals(review.scores)


def test_a_review_starts_from_the_chosen_version(served, saved, rows, tmp_path):
    bench = served(saved)
    bench.rules.add([("amount", ">", 100)], "large")
    bench.freeze("v1")
    bench.labels.mark([20, 21], "anomaly")
    bench.rules.add([("amount", "<", 5)], "small")
    bench.ensemble.add("lof")
    bench.ensemble.set_table(bench.table.with_options(ignore=["country", "transaction_id"]))
    rows.assign(amount=rows["amount"] + 1).to_csv(april := tmp_path / "april.csv", index=False)
    for version in ("v1", None, "v1"):
        review = served(april, learnt=bench.project, version=version)
        review.project.saver.close()
        expected = bench.score(april, version=version)[["score", "flag", "kind", "rule"]]
        for opened in (review, wb.load(review.project.saver.path)):
            assert_frame_equal(opened.results()[list(expected)], expected)
        assert review.table.roles["transaction_id"] == "ignored"


def test_a_review_keeps_the_rules_that_it_started_with(bench):
    truth = bench.table.truth_kinds
    for kind in ("cloned card", "card testing"):
        bench.labels.mark(truth.index[truth == kind][:5], "anomaly", kind=kind)
    learnt = [rule.conditions for rule in bench.rules.learn() if rule.decides]
    review = wb.Workbench(Project(bench.project.applied_to(bench.table.frame.iloc[::2])))
    review.labels.mark(review.scores.idxmin(), "anomaly")
    assert learnt and [rule.conditions for rule in review.rules.learn()][: len(learnt)] == learnt
    assert not any(rule.pinned for rule in bench.rules)
