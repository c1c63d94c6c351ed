"""Tables of the kinds that break anomaly detectors in the field, through the public interface."""

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from tests.ensembles.tables import blob, related, with_outliers

FIRST_FIVE = {0, 1, 2, 3, 4}

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # new rows are said to have drifted


@pytest.fixture(params=[(300, 0), (1300, 11)], ids=["300 rows", "1300 rows"])
def size(request):
    return dict(zip(("rows", "seed"), request.param, strict=True))


@pytest.fixture(scope="module")
def plain():
    return wb.Workbench(blob())


def top_ten(bench):
    assert np.isfinite(bench.ensemble.scores).all(axis=None) and not bench.ensemble.failures
    return set(bench.scores.index[bench.scores.rank(ascending=False, method="max") <= 10])


def at_the_centre(rows=2):
    return pd.DataFrame(0.0, range(rows), blob().columns)


def test_a_few_duplicates_leave_every_score_finite(size):
    frame = with_outliers(**size)
    frame.iloc[-6:] = frame.iloc[-1].to_numpy()
    assert top_ten(wb.Workbench(frame)) >= FIRST_FIVE


def test_lof_does_not_explode_beside_a_pile_of_copies(size):
    frame = with_outliers(**size)
    frame.iloc[-len(frame) // 10 :] = 0.0
    bench = wb.Workbench(frame)
    assert top_ten(bench) >= FIRST_FIVE
    assert set(bench.ensemble.scores["lof-2"].nlargest(5).index) == FIRST_FIVE


@pytest.mark.parametrize("varied", [100, 15])
def test_mostly_identical_rows(size, varied):
    frame = with_outliers(**size)
    frame.iloc[varied:] = 0.0
    assert top_ten(wb.Workbench(frame)) >= FIRST_FIVE


@pytest.mark.parametrize("height", [1, 1000.0])
def test_a_column_that_is_zero_but_for_five_rows_is_seen(size, height):
    frame = blob(**size).assign(refund=height * (np.arange(size["rows"]) < 5))
    assert top_ten(wb.Workbench(frame)) >= FIRST_FIVE


def test_a_rare_value_is_seen_in_a_table_larger_than_every_sample():
    frame = blob(45_000, 2).assign(refund=0.0)
    frame.loc[:1, "refund"] = 3.0
    assert top_ten(wb.Workbench(frame, components=["rcov", "knn"])) >= {0, 1}


def test_large_and_small_units_drown_nothing(size):
    noise = blob(size["rows"], seed=7)
    frame = with_outliers(**size).assign(salary=5e4 + 2e4 * noise["x0"], drift=1e-9 * noise["x1"])
    assert top_ten(wb.Workbench(frame)) >= FIRST_FIVE


def test_gaps_lose_no_row_and_are_reported(size):
    frame = with_outliers(**size)
    gaps = np.random.default_rng(2).random(frame.shape) < 0.02
    gaps[:5] = False
    bench = wb.Workbench(frame.mask(gaps))
    assert top_ten(bench) >= FIRST_FIVE and len(bench.scores) == len(frame)
    assert any("missing" in note or "gap" in note for note in bench.table.notes)


def test_a_large_offset_keeps_its_precision(size):
    frame = with_outliers(**size, columns=20, radius=16) + 1.7e9
    assert top_ten(wb.Workbench(frame)) >= FIRST_FIVE


def test_rounding_errors_are_not_anomalies():
    frame = with_outliers().assign(rate=0.3)
    frame.loc[290:, "rate"] = 0.1 + 0.2
    assert wb.Workbench(frame).scores.loc[290:].median() < 0.5


@pytest.mark.parametrize("huge", [999_999.0, -1.7e308])
def test_one_huge_value_flattens_nothing(size, huge):
    frame = with_outliers(**size)
    frame.iloc[-1, 0] = huge
    assert top_ten(wb.Workbench(frame)) >= {*FIRST_FIVE, len(frame) - 1}


def test_one_wild_value_stands_out_among_skewed_columns(size):
    frame = np.exp(1.5 * blob(**size, columns=12)).assign(age=50 + 18 * blob(**size)["x3"])
    frame.loc[0, "age"] = 455
    assert 0 in top_ten(wb.Workbench(frame))


def test_categories_do_not_drown_numbers(size):
    shares = [0.5, 0.2, 0.1, 0.1, 0.05, 0.03, 0.015, 0.005]
    levels = np.random.default_rng(5).choice(list("abcdefgh"), (size["rows"], 20), p=shares)
    frame = with_outliers(**size).join(pd.DataFrame(levels).add_prefix("level"))
    assert top_ten(wb.Workbench(frame)) >= FIRST_FIVE


@pytest.mark.parametrize("others", [0, 6])
def test_a_broken_relation_is_found_and_explained(size, others):
    bench = wb.Workbench(related(**size).join(blob(size["rows"], others, seed=9)))
    assert 0 in top_ten(bench)
    why = bench.explain(0).iloc[:2]
    assert set(why.index) == {"x", "y"} and why["share"].min() > 0.2
    assert why.loc["y", "expected"] == pytest.approx(0.3, abs=0.15)


def test_a_broken_curved_relation_is_found(size):
    assert 0 in top_ten(wb.Workbench(related(**size, relation=np.square, odd=(0.2, 1.5))))


def test_a_second_normal_group_does_not_hide_anomalies(size):
    frame = with_outliers(**size)
    frame.iloc[-len(frame) // 4 :] += 20
    assert top_ten(wb.Workbench(frame)) >= FIRST_FIVE


@pytest.mark.parametrize(("fee", "moved"), [(0.0, 1e6), (0.0, 0.01), (2.5, 2.75)])
def test_a_constant_column_is_still_watched(fee, moved):
    scored = wb.Workbench(blob().assign(fee=fee)).score(at_the_centre().assign(fee=[fee, moved]))
    assert scored["flag"].tolist() == [False, True]
    assert scored["reason"][1].startswith("fee is")


def test_scores_go_on_growing_past_the_fitted_range(plain):
    scored = plain.score(at_the_centre(4).assign(x0=[blob()["x0"].max(), 1e9, 1e10, 1e300]))
    assert (scored["score"].diff()[1:] > 0).all() and scored["flag"][1:].all()


def test_a_row_scores_the_same_alone_as_in_a_burst_of_copies(plain):
    burst = at_the_centre(200) + 5
    assert (plain.score(burst)["score"] == plain.score(burst[:1])["score"][0]).all()


def test_columns_are_matched_by_name(size):
    frame = blob(**size) + np.array([0, 20, 400, 8000])
    bench = wb.Workbench(frame)
    np.testing.assert_array_equal(bench.score(frame[frame.columns[::-1]])["score"], bench.scores)


def test_an_unseen_level_counts_as_rare():
    bench = wb.Workbench(blob().assign(channel=np.resize(["shop", "web", "phone"], 300)))
    scores = bench.score(at_the_centre().assign(channel=["web", "crypto"]))["score"]
    assert scores[1] > scores[0]


@pytest.mark.parametrize("rows", [2, 3, 6])
def test_a_tiny_table_clamps_its_neighbour_counts(rows):
    bench = wb.Workbench(blob(rows))
    assert np.isfinite(bench.ensemble.scores).all(axis=None) and not bench.ensemble.failures
    assert any("clamped" in note for note in bench.ensemble.fit.notes)
    assert bench.explain(0)["share"].sum() == pytest.approx(1)


def test_a_constant_table_is_refused():
    with pytest.raises(ValueError, match=r"(?i)no column varies"):
        wb.Workbench(blob() * 0 + 1)


def test_clean_later_rows_keep_the_flag_rate():
    bench = wb.Workbench(blob(2000, 12))
    fitted, later = (bench.score(blob(2000, 12, seed))["flag"].mean() for seed in (0, 1))
    assert fitted / 2 < later < fitted * 2


@pytest.mark.parametrize(
    ("file", "column", "value"),
    [("hypothyroid.arff", "age", 455), ("nyc_weather.csv", "wind_speed", 1048)],
)
def test_real_errors_in_published_tables(shared, file, column, value):
    bench = wb.Workbench(shared / "data" / "as-published" / file)
    row = bench.table.frame[column].idxmax()
    assert int(bench.table.frame[column][row]) == value and row in top_ten(bench)
    assert bench.explain(row).index[0] in (column, f"{column} jump")
