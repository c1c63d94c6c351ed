import gc
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal

import workbench as wb
from workbench.model import Report, ScoringWarning, score_file, scoring
from workbench.model.frozen import RESULTS, Percentiles
from workbench.tables import read_sample, transactions


@pytest.fixture
def taught(bench):
    truth = pd.Series(bench.table.truth, bench.table.frame.index)
    for row in bench.suggest(20):
        bench.labels.mark(row, *(("anomaly", "fraud") if truth[row] else ("normal",)))
    bench.rules.learn()
    return bench


@pytest.fixture(scope="module")
def april():
    rows = transactions(seed=1)
    return rows.assign(time=rows["time"] + pd.Timedelta(weeks=8))


def test_fitted_rows_score_the_same_again(taught):
    scored = taught.score(taught.table.cells)
    assert list(scored) == list(RESULTS)
    assert scored["score"].equals(taught.scores)
    assert scored["flag"].equals(taught.ranker.flags)
    assert_frame_equal(scored, taught.results()[list(RESULTS)])
    assert ((scored["reason"] != "") == scored["flag"]).all()
    ruled = scored["rule"] != ""
    assert ruled.any()
    assert (scored["kind"] == taught.rules.predict())[ruled].all()


@pytest.mark.filterwarnings("ignore::workbench.model.ScoringWarning")
def test_a_row_does_not_depend_on_other_cards_or_on_the_order_of_rows_and_columns(taught, april):
    new = april.head(600).set_axis([f"r{n}" for n in range(600)])
    whole = taught.score(new)
    top = whole["score"].idxmax()
    assert whole.loc[top, "flag"]
    by_card = (new.index[new["card_id"] == new.loc[row, "card_id"]] for row in (top, "r7"))
    for rows in (*by_card, new.index[::-1], []):
        assert_frame_equal(taught.score(new.loc[rows].iloc[:, ::-1]), whole.loc[rows])


def test_extra_columns_are_carried_and_keep_their_names(bench, april):
    scored = bench.score(april.head(3).assign(batch="B7", score=[7, 8, 9]))
    assert list(scored) == ["batch", "score", "workbench_score", *RESULTS[1:]]
    assert scored["score"].tolist() == [7, 8, 9]
    assert list(bench.score(april.head(3), keep="all")) == [*april, *RESULTS]
    assert list(bench.score(april.head(3).assign(batch=1), keep="none")) == list(RESULTS)


def test_a_missing_column_is_named(bench, april):
    with pytest.raises(wb.WorkbenchError, match="distance_km"):
        bench.score(april.drop(columns="distance_km"))


def test_unseen_categories_and_values_out_of_range_count(bench):
    usual = bench.table.cells.loc[[bench.scores.idxmin()] * 4].reset_index(drop=True)
    usual = usual.astype({"country": "str"})
    usual.loc[1, "country"] = "Atlantis"
    usual.loc[2:3, "amount"] = [1e6, 1e9]
    scored = bench.score(usual)
    plain, unseen, far, further = scored["score"]
    assert plain < unseen
    assert plain < far < further
    assert "amount" in scored.loc[3, "reason"]


def test_a_clean_later_month_keeps_its_flag_rate_and_raises_no_alarm(bench, april):
    with warnings.catch_warnings():
        warnings.simplefilter("error", ScoringWarning)
        assert 0.005 <= bench.score(april)["flag"].mean() <= 0.02
        for size in (1, 5, 30, 200):
            bench.score(april.sample(size, random_state=size))


@pytest.mark.parametrize(
    ("change", "told"),
    [
        (lambda rows: rows.assign(amount=rows["amount"] * 100), "'amount' is below"),
        (lambda rows: rows.assign(amount=np.nan), "'amount' is missing in 100%"),
        (lambda rows: rows.assign(channel="drone"), "'channel' has a new or rare value in 100%"),
        (lambda rows: rows.assign(declines_last_day=30), "of the rows are flagged, against 1.0%"),
    ],
)
def test_drift_is_told(bench, april, change, told):
    with pytest.warns(ScoringWarning):
        notes = bench.score(change(april.head(300))).attrs["notes"]
    assert told in " ".join(notes)
    assert "distance_km" not in " ".join(notes)


def test_a_new_file_is_read_as_the_fitted_one_was(tmp_path):
    values = np.random.default_rng(0).uniform(1, 2, 80).round(3)
    lines = [
        f"{13 + n % 9}/03/2024;{x:.3f};{-200 if n % 9 == 0 else n % 7}"
        for n, x in enumerate(values)
    ]
    lines[0] = "01/03/2024;1.250;-200"
    for name, kept in (("march", lines), ("one", lines[:1])):
        (tmp_path / f"{name}.csv").write_text("\n".join(["day;level;n", *kept]).replace(".", ","))
    bench = wb.Workbench(tmp_path / "march.csv", decimal=",", components=["knn"])
    assert bench.score(tmp_path / "one.csv")["score"].tolist() == [bench.scores[0]]


def test_a_streamed_batch_is_freed_without_a_garbage_collection(bench, april, tmp_path):
    """The command line collects seldom, so a cycle would hold every batch of a long file."""
    april.to_csv(path := tmp_path / "april.csv", index=False)
    report = Report(bench.project.version().model)
    gc.collect()
    gc.disable()
    try:
        before = pa.total_allocated_bytes()
        assert sum(map(len, score_file(path, report))) == len(april)
        kept = pa.total_allocated_bytes() - before
    finally:
        gc.enable()
    assert kept < path.stat().st_size / 4


def test_streaming_gives_what_one_batch_gives(taught, april, tmp_path, monkeypatch):
    monkeypatch.setattr(scoring, "_BATCH_CELLS", 1)
    rows = april.head(2500).astype({"amount": object})
    rows.loc[[5, 2400], "amount"] = "pending"
    rows.to_csv(path := tmp_path / "april.csv", index=False)
    batches = list(score_file(path, report := Report(taught.project.version().model)))
    with pytest.warns(ScoringWarning, match="2 cells"):
        whole = taught.score(path, keep="all")
    assert len(batches) == 3
    assert_frame_equal(pd.concat(batches), whole)
    assert report.notes == whole.attrs["notes"]
    assert (report.tally.rows, report.tally.flagged) == (2500, whole["flag"].sum())


def test_a_frozen_version_stays_where_it_was(taught, april):
    new = april.head(300)
    before = taught.score(new)
    taught.freeze("v1")
    taught.labels.mark(taught.suggest(10), "normal")
    assert not taught.score(new)["score"].equals(before["score"])
    assert_frame_equal(frozen := taught.score(new, version="v1"), before)
    assert "'v1'" in frozen.attrs["version"]
    with pytest.raises(wb.WorkbenchError, match="already frozen"):
        taught.freeze("v1")
    with pytest.raises(wb.WorkbenchError, match=r"no version called 'v2'\. There are: 'v1'"):
        taught.score(new, version="v2")


def test_a_component_that_cannot_score_new_rows_is_refused_by_name(bench, april):
    bench.ensemble.add(bench.table.frame["amount"].rename("vendor"))
    assert len(bench.results()) == len(bench.table.frame)
    for attempt in (lambda: bench.score(april.head(2)), lambda: bench.freeze("v1")):
        with pytest.raises(wb.WorkbenchError, match="vendor"):
            attempt()


def test_percentiles_are_the_share_of_fitted_rows_that_score_lower():
    by_hand = Percentiles.fit(np.array([1.0, 1.0, 2.0, 4.0]))
    assert by_hand(np.array([0, 1, 1.5, 2, 4, 5])).tolist() == [0, 0, 50, 50, 75, 100]
    scores = np.random.default_rng(0).normal(size=200_000)
    exact = 100 * scores.argsort().argsort() / len(scores)
    error = np.abs(Percentiles.fit(scores)(scores) - exact)
    assert error.max() <= 0.011
    assert error[exact > 96].max() < 1e-9


def test_a_sample_comes_from_the_whole_file_and_never_scores_its_row_counter(tmp_path):
    rows = pd.DataFrame(
        {"a": np.arange(6000) % 7 / 3, "n": np.arange(6000), "b": np.arange(6000.0) ** 0.5}
    )
    (folder := tmp_path / "parts").mkdir()
    for part in range(3):
        rows[part * 2000 :][:2000].to_parquet(folder / f"{part}.parquet", index=False)
    table = read_sample(folder, 600)
    assert_frame_equal(table.cells, rows.loc[table.cells.index], check_dtype=False)
    assert all(150 < count < 250 for count in np.bincount(table.cells.index // 2000))
    assert table.scored_columns == ["a", "b"]
    assert "600 of the 6,000 rows" in table.notes[0]
