"""History, against plain loops and pandas, and however the rows arrive."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import workbench as wb
from tests.context.tables import fitted, purchases, rank_of, readings, reason_of
from workbench.cli import main
from workbench.model import Report, score_file, scoring

pytestmark = pytest.mark.filterwarnings("ignore::workbench.model.ScoringWarning")

DAY = pd.Timedelta(days=1)


def by_loop(table, measure, *keys):
    """`measure` of each row and of the other rows with its keys, up to its time."""
    found = pd.Series(np.nan, table.index)
    for _, group in table.dropna(subset="when").groupby(list(keys)):
        for name, row in group.iterrows():
            found[name] = measure(row, group[group["when"] <= row["when"]].drop(name))
    return found


def named(bench, start):
    (name,) = (name for name in bench.context if name.startswith(start))
    return bench.ensemble.fit.context.by_name[name], bench.context[name]


@pytest.mark.parametrize("by_day", [False, True])
def test_events_match_a_loop_on_unsorted_tied_and_missing_times(by_day):
    table = purchases(700, by_day=by_day)
    table.loc[::50, "when"], table.loc[7::60, "buyer_id"] = pd.NaT, None
    table.loc[11, "buyer_id"] = "seen once"
    bench, pair = fitted(table), ("buyer_id", "shop_id")

    def days_since(row, others):
        return (row["when"] - others["when"].max()) / DAY if len(others) else np.nan

    def recent(row, others, column):
        return others[others["when"] > row["when"] - pd.Timedelta(column.window, "us")]

    def total(row, others):
        amounts = recent(row, others, totals)["spent"]
        return row["spent"] + amounts.sum() if len(amounts) else np.nan

    def first_meeting(row, others):
        earlier = others[others["when"] < row["when"]]
        return 0 if (earlier["shop_id"] == row["shop_id"]).any() else len(earlier)

    context = bench.context
    assert_allclose(context["days since last buyer_id"], by_loop(table, days_since, "buyer_id"))
    assert_allclose(context["days since same spent"], by_loop(table, days_since, *pair, "spent"))
    counts, values = named(bench, "rows of buyer_id")
    assert_allclose(values, by_loop(table, lambda *x: 1 + len(recent(*x, counts)), "buyer_id"))
    totals, values = named(bench, "total spent")
    assert_allclose(values, by_loop(table, total, *pair))
    assert values.notna().sum() > 20
    assert_allclose(named(bench, "first meeting")[1], by_loop(table, first_meeting, "buyer_id"))
    assert np.isfinite(bench.scores).all()


def test_series_match_pandas_for_each_tag_of_a_long_table():
    table = readings().sample(frac=1, random_state=0)
    bench = fitted(table)
    for _, series in table.sort_values("at").groupby("tag"):
        own, values = bench.context.loc[series.index], series["value"]
        scaled = own["value for its tag"]
        assert scaled.corr(values) == pytest.approx(1) and 0.6 < scaled.std() < 1.4
        assert_allclose(own["value of late"], scaled.rolling(20, 1).sum() / 20, atol=1e-9)
        assert_allclose(
            own["value jump"], scaled - scaled.shift().rolling(5, 1).median(), atol=1e-9
        )
        steady = scaled.rolling(3, 1).median()
        short, long = steady.rolling(12, 1), steady.rolling(72, 1)
        states = np.c_[scaled, 1.5 * short.mean(), 2 * short.std().fillna(0), 2 * long.mean()]
        nearest = np.linalg.norm(states[: 300 - 24] - states[300], axis=1).min()
        assert own["value novelty"].iloc[300] == pytest.approx(nearest)


def test_a_standstill_is_found_and_timed():
    table = readings()
    rows = table.index[table["tag"] == "heat"][200:256]
    table.loc[rows, "value"] = table.loc[rows[0], "value"]
    bench = fitted(table)
    assert bench.context.loc[rows, "minutes value is unchanged"].tolist() == list(range(56))
    assert rank_of(bench, rows[-1]) <= 3
    assert reason_of(bench, rows[-1]).startswith("value is unchanged for 55 minutes")


def test_equal_readings_either_side_of_a_pause_are_no_standstill():
    table = readings()
    rows = table.index[table["tag"] == "heat"][200:256]
    table.loc[rows[-1], "value"], table.loc[rows[1:-1], "value"] = table.loc[rows[0], "value"], None
    assert fitted(table).context.loc[rows[-1], "minutes value is unchanged"] == 0


def test_a_repeated_payment_is_found_and_told():
    table = purchases().assign(spent=lambda x: (x["spent"] * np.linspace(1, 1.3, len(x))).round(2))
    table.loc[1500] = table.loc[9]
    table.loc[1500, "when"] += pd.Timedelta(minutes=10)
    bench = fitted(table)
    assert rank_of(bench, 1500) <= 10
    assert "had the same spent 10 minutes earlier" in reason_of(bench, 1500)


@pytest.fixture(scope="module", params=["events", "days", "series"])
def case(request):
    """A bench, its table, the next file, and the name of the time."""
    if request.param == "series":
        old, new, time = readings(), readings(150, 1, "2025-01-01 06:40"), "at"
        new.loc[5, "at"] = new.loc[2, "at"]  # two readings of one tag and time
    else:
        by_day = request.param == "days"
        old, new = purchases(by_day=by_day), purchases(450, 1, "2025-02-09", by_day)
        new.loc[3, "buyer_id"], time = "never seen", "when"
    new.loc[8, time] = pd.NaT
    return fitted(old), old, new, time


def test_the_next_file_carries_the_history_on(case):
    bench, old, new, time = case
    history = [x.name for x in bench.ensemble.fit.context.columns if x.family == "history"]
    first = new.sort_values(time).index[:20]
    carried = bench.table.frame_like(new).loc[first, history]
    both = bench.table.frame_like(pd.concat([new, old], ignore_index=True)).loc[first, history]
    assert_frame_equal(carried, both)
    looks_back = next(name for name in history if "since last" in name or "jump" in name)
    assert carried[looks_back].notna().sum() >= 19


def test_neither_order_nor_later_rows_change_a_result(case):
    bench, _, new, time = case
    whole = bench.score(new)
    assert_frame_equal(bench.score(new.sample(frac=1, random_state=1)).sort_index(), whole)
    early = new[time] <= new[time].median()
    assert_frame_equal(bench.score(new[early]), whole[early])


def test_fitted_rows_keep_their_scores_alone_and_beside_a_file_from_before(case):
    bench, old, new, time = case
    assert bench.score(old.iloc[[300]])["score"].tolist() == [bench.scores[300]]
    before = new.assign(**{time: new[time] - 20 * DAY})
    scored = bench.score(pd.concat([old, before], ignore_index=True))["score"]
    same = old.merge(before.drop_duplicates(), how="left", indicator=True)["_merge"] == "both"
    assert scored[: len(old)][~same].equals(bench.scores[~same]) and np.isfinite(scored).all()


def test_chunks_dask_and_a_saved_project_give_the_results_of_the_whole(case, tmp_path, monkeypatch):
    bench, _, new, _ = case
    new = new.sample(frac=1, random_state=2).reset_index(drop=True)
    whole = bench.score(new)
    new.to_csv(path := tmp_path / "new.csv", index=False)
    monkeypatch.setattr(scoring, "batch_rows", lambda _: 70)
    chunks = list(score_file(path, Report(bench.project.version().model)))
    assert len(chunks) > 5
    assert_frame_equal(pd.concat(chunks)[list(whole)], whole)
    assert_frame_equal(bench.score(dd.from_pandas(new, 4)).compute(scheduler="sync"), whole)
    bench.save(project := tmp_path / "p.workbench")
    assert wb.load(project).scores.equals(bench.scores)
    main(["score", str(project), str(path), "-o", str(out := tmp_path / "out.csv")])
    assert_allclose(pd.read_csv(out)["score"], whole["score"], rtol=1e-6)


def test_a_further_copy_of_a_fitted_row_is_a_repeat():
    table = purchases().assign(spent=lambda x: (x["spent"] * np.linspace(1, 1.3, len(x))).round(2))
    bench = fitted(table)
    twice = bench.table.frame_like(table.loc[[4, 4]].reset_index(drop=True))
    assert np.isnan(named(bench, "hours since same")[1][4])
    assert twice["hours since same spent"].tolist() == [0, 0]


def test_very_many_entities_with_few_rows_each():
    rng, rows = np.random.default_rng(0), 60_000
    table = pd.DataFrame(
        {
            "when": pd.Timestamp("2025-01-01")
            + pd.to_timedelta(rng.integers(10**7, size=rows), "s"),
            "user_id": rng.integers(25_000, size=rows),
            "spent": rng.lognormal(3, 1, rows).round(2),
        }
    )
    expected = table.sort_values("when").groupby("user_id")["when"].diff().sort_index() / DAY
    assert_allclose(fitted(table).context["days since last user_id"], expected)


@pytest.mark.parametrize("repeats", [False, True])
def test_times_in_the_index(repeats):
    times = pd.date_range("2023-10-10", periods=720, freq="h", tz="Europe/Paris")
    times = times.tz_localize(None) if repeats else times
    assert times.is_unique != repeats
    load = np.where((times.hour >= 8) & (times.hour < 18), 90, 12)
    table = pd.DataFrame({"kw": np.random.default_rng(0).normal(load, 2)}, times)
    table.iloc[242] = 90
    bench = fitted(table)
    assert bench.scores.argmax() == 242
    assert "for this hour of day" in bench.results()["reason"].iloc[242]
    for rows in (slice(None), slice(240, 245)):
        assert bench.score(table[rows])["score"].tolist() == bench.scores[rows].tolist()


def test_a_date_and_a_clock_in_two_columns_are_one_time():
    table = readings()
    split = table.assign(day="2025-01-01", clock=table["at"].dt.strftime("%H:%M")).drop(
        columns="at"
    )
    assert_frame_equal(fitted(split).context, fitted(table).context)


def test_a_sample_and_the_estimator_have_no_history(tmp_path):
    table = purchases()
    table.to_csv(path := tmp_path / "t.csv", index=False)
    assert "history" not in fitted(path, sample=900).ensemble.components
    detector = wb.EnsembleDetector().fit(table)
    assert "group" in detector.weights_ and "history" not in detector.weights_
    assert detector.score_samples(table[5:6])[0] == detector.score_samples(table)[5]
