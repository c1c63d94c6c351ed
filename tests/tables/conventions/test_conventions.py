"""Day orders and decimal marks: read rightly, or asked about. Never guessed."""

import pickle

import numpy as np
import pandas as pd
import pytest

from workbench import Workbench
from workbench.errors import AmbiguityError
from workbench.tables import Upload, read_table

FORMS = ("%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%y/%m/%d", "%d.%m.%Y", "%y-%m-%d")


def saved(sep=",", **columns):
    frame = pd.DataFrame(columns)
    return Upload(
        "t.csv",
        frame.assign(n=np.arange(len(frame)) ** 2 % 7).to_csv(index=False, sep=sep).encode(),
    )


def days(start, periods, freq="D"):
    return pd.date_range(start, periods=periods, freq=freq)


def shuffled(values, seed=0):
    return values[np.random.default_rng(seed).permutation(len(values))]


def fitted(sep=",", **columns):
    return read_table(saved(sep, **columns)).reading


@pytest.mark.parametrize(
    ("times", "form"),
    [
        (days("2023-06-18 06:00", 200, "6h"), "%y/%m/%d %H:%M:%S"),
        (days("2023-06-18", 40), "%y-%m-%d"),
        (days("1995-06-18", 40), "%y.%m.%d"),
        (shuffled(days("2024-03-01", 31)), "%d/%m/%y"),
        (shuffled(days("2024-01-01", 200, "5D")), "%d/%m/%y"),
        (shuffled(days("2023-01-01", 24, "MS")), "%m/%d/%Y"),
        (shuffled(days("2023-01-01", 24, "MS")), "%d/%m/%Y"),
        (shuffled(days("2024-04-02", 150, "h")), "%d/%m/%Y %H:%M"),
        (days("2024-01-01", 12).append(days("2024-02-01", 12))[::-1], "%d/%m/%Y"),
        (days("2024-04-02", 5), "%d.%m.%Y"),
    ],
)
def test_the_pattern_of_the_dates_settles_their_order(times, form):
    assert read_table(saved(day=times.strftime(form))).frame["day"].tolist() == times.tolist()


@pytest.mark.parametrize(
    ("times", "form"),
    [
        (days("2024-01-01", 12, "MS").repeat(3), "%m/%d/%Y"),
        (days("2024-04-01", 12), "%d/%m/%Y"),
        (days("2005-12-31", 16, "YE"), "%d/%m/%y"),
        (days("2023-06-18", 50, "min"), "%y/%m/%d %H:%M"),
        (shuffled(days("2024-01-01", 12).append(days("2024-02-01", 12))), "%d/%m/%Y"),
    ],
)
def test_what_nothing_settles_is_asked_and_one_answer_is_right(times, form):
    file = saved(day=times.strftime(form))
    with pytest.raises(AmbiguityError, match=r"In 'day'.*first\)\.$") as asked:
        read_table(file)
    answers = pickle.loads(pickle.dumps(asked.value)).answers
    right = [
        read_table(file, **x).frame["day"].tolist() == times.tolist() for x in answers.values()
    ]
    assert sorted(right) == [False, True]


def test_no_calendar_is_misread():
    """Seeded tables of many paces, lengths and spellings, fitted and as the next file."""
    random, settled = np.random.default_rng(0), 0
    for _ in range(150):
        start = pd.Timestamp("2003-01-01") + pd.Timedelta(days=int(random.integers(8000)))
        pace = random.choice(["h", "7h", "D", "B", "W", "MS", "ME", "QS"])
        count, form = random.choice([3, 9, 30, 90]), random.choice(FORMS) + " %H:%M"
        before, times = np.split(days(start, count + 40, pace).to_numpy(), [40])
        times = pd.DatetimeIndex(times if random.random() < 0.5 else random.choice(times, count))
        file = saved(day=times.strftime(form), x=np.arange(count) / 4)
        for read in (read_table, fitted(day=before, x=np.arange(40) / 4).read):
            try:
                assert read(file).frame["day"].tolist() == times.tolist(), (form, times)
                settled += 1
            except AmbiguityError:
                pass
    assert settled > 200, "asking about everything is no answer either"


def test_an_order_from_the_pattern_is_told_and_can_be_overruled():
    table = read_table(saved(day=days("2023-06-18", 40).strftime("%y/%m/%d")))
    (note,) = table.notes
    assert "'23/06/18' was read as 18 June 2023" in note
    assert table.with_options(**note.fix).frame["day"][0] == pd.Timestamp("2018-06-23")


def test_another_column_settles_the_order_only_if_it_is_written_alike():
    due = ["01/02/2024", "03/02/2024"]
    table = read_table(saved(paid=["02/13/2024", "02/14/2024"], due=due))
    assert table.frame["due"].dt.month.tolist() == [1, 3]
    with pytest.raises(AmbiguityError, match="'due'"):
        read_table(saved(paid=["13.02.2024", "14.02.2024"], due=due))


def test_a_column_never_mixes_two_orders():
    written = [*days("2024-01-01", 60).strftime("%d/%m/%Y"), "02/13/2024"]
    table = read_table(saved(day=written))
    assert table.frame["day"].isna().tolist() == [False] * 60 + [True]
    assert "'02/13/2024' in row 60" in table.notes[0]
    joined = saved(day=[*written, *days("2024-03-08", 10).strftime("%m/%d/%Y")])
    with pytest.raises(AmbiguityError, match="mixes"):
        read_table(joined)
    assert read_table(joined, dayfirst=True).frame["day"].isna().sum() == 6


def test_an_impossible_date_does_not_put_the_year_first():
    written = [*days("2024-01-01", 60).strftime("%d/%m/%y"), "31/02/24"]
    assert read_table(saved(day=written)).frame["day"].dt.year.value_counts().to_dict() == {
        2024: 60
    }


def test_an_option_settles_what_is_open_and_spoils_nothing_else():
    file = saved(a=["02/13/2024", "02/01/2024"], b=["01-02-2024", "01-03-2024"])
    table = read_table(file, dayfirst=True)
    assert table.frame["a"].dt.day.tolist() == [13, 1]
    assert table.frame["b"].dt.month.tolist() == [2, 3]
    assert "'a' was read as month first" in table.notes[0]


def test_nothing_is_asked_about_a_column_that_is_not_scored():
    file = saved(day=["01/02/2024", "01/03/2024"])
    table = read_table(file, ignore=["day"])
    assert table.frame["day"].tolist() == ["01/02/2024", "01/03/2024"]
    assert len(table.reading.read(file).frame) == 2


@pytest.mark.parametrize("form", ["%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%y/%m/%d", "%d/%m/%y"])
def test_the_fitted_range_settles_next_months_file(form):
    reading, april = fitted(day=days("2025-01-01", 90)), shuffled(days("2025-04-01", 10))
    assert reading.read(saved(day=april.strftime(form))).frame["day"].tolist() == april.tolist()


def test_the_fitted_range_does_not_pull_later_rows_into_it():
    reading = fitted(day=days("2025-01-01", 90))
    for written in (["01/09/2025", "02/09/2025", "03/09/2025"], ["07/04/2025"]):
        with pytest.raises(AmbiguityError):
            reading.read(saved(day=written))


def test_what_the_fitted_table_proved_holds_until_a_file_shows_otherwise():
    reading = fitted(day=days("2025-01-01", 90).strftime("%m/%d/%Y"))

    def months(*written):
        return reading.read(saved(day=written)).frame["day"].dt.month.tolist()

    assert months("04/07/2025") == [4]
    assert months("04/07/2025", "13/07/2025") == [7, 7]
    assert months("04.07.2025") == [7]
    with pytest.raises(AmbiguityError):
        months(*days("2025-04-01", 10).strftime("%d/%m/%Y"))


@pytest.mark.parametrize(
    ("sep", "columns", "values"),
    [
        (";", {"x": ["1.234", "567"], "y": ["0,5", "2"]}, [1234, 567]),
        (";", {"x": ["1.234", "567"], "y": ["0.5", "2"]}, [1.234, 567]),
        (",", {"x": ["1.234", "567"], "y": ["0,5", "2"]}, [1234, 567]),
        (",", {"x": ["1.234", "567"]}, [1.234, 567]),
        (",", {"x": ["$1,234", "$5,678"]}, [1234, 5678]),
        (",", {"x": ["1,230", "567", "890"]}, [1230, 567, 890]),
        ("\t", {"x": ["1.230", "567", "890"]}, [1230, 567, 890]),
        (";", {"x": ["7"] * 1500 + ["45.000"], "y": "0,5"}, [7] * 1500 + [45000]),
    ],
)
def test_the_table_settles_the_decimal_mark(sep, columns, values):
    assert read_table(saved(sep, **columns)).frame["x"].tolist() == values


@pytest.mark.parametrize(
    ("sep", "written"),
    [
        (";", ["1.234", "567"]),
        (";", ["1,234", "5,678"]),
        (",", ["1,234", "5"]),
        ("\t", ["1.234", "5.678"]),
    ],
)
def test_an_open_decimal_mark_is_asked(sep, written):
    file = saved(sep, x=written)
    with pytest.raises(AmbiguityError, match="--decimal") as asked:
        read_table(file)
    for title, options in asked.value.answers.items():
        assert read_table(file, **options).frame["x"][0] == float(title.partition(": ")[2])
    assert {title[-5:].strip() for title in asked.value.answers} == {"1234", "1.234"}


def test_a_new_file_settles_its_own_decimal_mark():
    reading = fitted(km=[200, 350, 900], amount=[1.5, 20.25, 7.5])

    def km(sep, written, amount):
        return reading.read(saved(sep, km=written, amount=amount)).frame["km"].tolist()

    assert km(";", ["45.000", "300"], ["1,5", "2"]) == [45000, 300]
    assert km(",", ["45,000"], ["2"]) == [45000]
    with pytest.raises(AmbiguityError, match="'km'"):
        km(";", ["45.000", "300"], ["1", "2"])


def test_the_fitted_range_settles_a_column_but_not_its_outliers():
    salaries = fitted(x=[20_000, 45_000, 90_000])
    new = saved(";", x=["21.500", "45.000", "88.123"])
    assert salaries.read(new).frame["x"].tolist() == [21_500, 45_000, 88_123]
    with pytest.raises(AmbiguityError):
        fitted(x=[1, 45, 99]).read(saved(";", x=["21.500", "45.000", "88.123", *"1234"]))


def test_a_streamed_file_is_settled_whole():
    reading = fitted(day=days("2020-01-01", 90).strftime("%m/%d/%Y"), x=np.arange(90) / 4)
    times = days("2025-04-01", 13).repeat(10)
    file = saved(day=times.strftime("%d/%m/%Y"), x=["1.234"] * 125 + ["0,5"] * 5)
    frame = pd.concat(chunk.frame for chunk in reading.chunks(file, 20))
    assert frame["day"].tolist() == times.tolist()
    assert frame["x"].tolist() == [1234] * 125 + [0.5] * 5


@pytest.mark.parametrize("fit_as_text", [False, True])
@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/New_York", "Asia/Kolkata", "UTC"])
def test_the_same_instants_read_the_same_from_any_zone(zone, fit_as_text):
    times = pd.date_range("2025-02-01", periods=300, freq="7h", tz=zone)
    table = read_table(saved(at=times) if fit_as_text else pd.DataFrame({"at": times, "n": 1}))
    assert table.frame["at"].tolist() == times.tz_localize(None).tolist()
    later = pd.date_range("2025-10-01", periods=200, freq="7h", tz=zone)
    abroad, in_utc = later.tz_convert("Australia/Sydney"), later.tz_convert("UTC")
    for new in (
        pd.DataFrame({"at": abroad, "n": 1}),
        saved(at=abroad),
        saved(at=in_utc.strftime("%Y-%m-%dT%H:%M:%SZ")),
        saved(at=in_utc.as_unit("s").astype("int64")),
    ):
        assert table.reading.read(new).frame["at"].tolist() == later.tz_localize(None).tolist()


def test_times_from_many_places_keep_their_own_clocks():
    written = [f"2025-02-01 09:00{offset}" for offset in ("+01:00", "-05:00", "+09:00")] * 2
    assert read_table(saved(at=written)).frame["at"].dt.hour.tolist() == [9] * 6


def test_dask_partitions_are_settled_together():
    import dask.dataframe as dd

    before = days("2020-01-01", 90).strftime("%m/%d/%Y")
    bench = Workbench(pd.DataFrame({"day": before, "x": np.arange(90) % 7}), components=["knn"])
    new = pd.DataFrame({"x": 3, "day": days("2025-04-01", 20).strftime("%d/%m/%Y")})
    lazy = bench.score(dd.from_pandas(new, npartitions=10)).compute(scheduler="sync")
    assert lazy["score"].tolist() == bench.score(new)["score"].tolist()


@pytest.mark.parametrize("zone", ["Europe/Berlin", "Europe/London", "America/New_York"])
@pytest.mark.parametrize("months", [("02", "04"), ("07", "12")])
def test_one_season_does_not_shift_the_hours_of_the_next(zone, months):
    before, later = (pd.date_range(f"2025-{x}-01", periods=60, freq="7h", tz=zone) for x in months)
    reading = fitted(at=before)
    for new in (saved(at=later), pd.DataFrame({"at": later, "n": 1})):
        assert reading.read(new).frame["at"].tolist() == later.tz_localize(None).tolist()
    abroad = saved(at=before.tz_convert("Europe/Athens"))
    assert reading.read(abroad).frame["at"].tolist() == before.tz_localize(None).tolist()


def test_a_zones_abbreviation_counts_as_its_offset():
    times = pd.date_range("2025-02-01", periods=300, freq="7h", tz="America/New_York")
    reading = read_table(pd.DataFrame({"at": times, "n": 1})).reading
    new = saved(at=times.tz_convert("Europe/Berlin").strftime("%Y-%m-%d %H:%M:%S %Z"))
    assert reading.read(new).frame["at"].tolist() == times.tz_localize(None).tolist()


@pytest.mark.parametrize(
    ("sep", "written"),
    [
        (",", [*(f"{6 + row / 1000:.3f}" for row in range(300)), "2,5"]),
        (";", [*(f"{row}.{row}00" for row in range(1, 10))] * 9 + ["394", "512", "2.5"]),
        (",", ["3.241", "394", "3.960", "512"]),
        (",", ["32.119 €", "41.250 €"]),
        (",", [*days("2025-04-01", 10).repeat(30).strftime("%m/%d/%Y"), "14/04/2025"]),
    ],
)
def test_signs_that_disagree_are_asked_about(sep, written):
    with pytest.raises(AmbiguityError):
        read_table(saved(sep, x=written))


def test_one_typing_error_does_not_settle_another_column():
    weights = [f"{6 + row / 1000:.3f}" for row in range(50)]
    assert read_table(saved(x=weights, boxes=["2"] * 49 + ["2,5"])).frame["x"].max() == 6.049


@pytest.mark.parametrize("form", ["%d-%b-%y", "%y-%b-%d"])
def test_a_months_name_leaves_only_the_years_place_open(form):
    times = days("2023-01-01", 90)
    assert read_table(saved(day=times.strftime(form))).frame["day"].tolist() == times.tolist()
    one_day = saved(day=["23-Jan-05"] * 3)
    assert read_table(one_day).frame["day"][0] == pd.Timestamp("2005-01-23")
    assert read_table(one_day, yearfirst=True).frame["day"][0] == pd.Timestamp("2023-01-05")


def test_percentages_keep_their_fitted_scale(tmp_path):
    assert fitted(x=[0.1, 0.9]).read(saved(x=["75%", "0.5"])).frame["x"].tolist() == [0.75, 0.5]
    reading = fitted(x=["5.5%", "60%"])
    for stored in ([0.125, 0.07], [12.5, 7]):
        pd.DataFrame({"x": stored, "n": 1}).to_excel(tmp_path / "new.xlsx", index=False)
        assert reading.read(tmp_path / "new.xlsx").frame["x"].tolist() == [12.5, 7]
