"""The Data page and the strip of score over time, in a browser."""

import base64
import re

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.views import upload
from workbench.views.data.profile import profile
from workbench.views.link import Link
from workbench.views.timeline import Timeline

HOSTILE = "<img src=x onerror='throw 1'>"


def sensors(rows=300):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"heat": random.normal(20, 2, rows), HOSTILE: random.normal(size=rows)})
    frame.loc[10:19, "heat"] = -200
    return frame.assign(quality=random.integers(3, 10, rows))


def test_each_change_refits_and_keeps_the_labels(browser):
    frame = sensors()
    bench = wb.Workbench(frame, components=["knn"])
    row = frame.query("quality < 8").index[0]
    bench.labels.mark([row], "anomaly")
    screen = browser.show(bench, "Data")
    page = screen.page

    screen.click("Score -200 as a number")
    screen.until(lambda: bench.table.frame["heat"].min() == -200)
    codes = page.get_by_label("Missing codes of heat")
    screen.until(lambda: codes.input_value() == "")
    codes.fill("-200")
    screen.click("Refit")
    page.get_by_role("cell", name="10 (3%)").wait_for()
    assert bench.table.frame["heat"].isna().sum() == 10

    page.get_by_label(f"Role of {HOSTILE}").select_option("ignored")
    screen.click("Refit with 1 change")
    page.get_by_text("The 2 in bold").wait_for()
    assert bench.table.scored_columns == ["heat", "quality"]

    def keep(where):
        page.get_by_label("Keep rows").fill(where)
        page.keyboard.press("Enter")

    keep("qualty >= 8")
    page.get_by_text("Did you mean 'quality'?").wait_for()
    keep("quality >= 8")
    page.get_by_role("button", name="Keep all rows").wait_for()
    assert bench.scores.index.equals(frame.query("quality >= 8").index)
    screen.click("Keep all rows")
    screen.until(lambda: len(bench.scores) == len(frame))
    assert bench.labels.frame["label"].to_dict() == {row: "anomaly"}


@pytest.mark.parametrize(
    "values",
    [np.arange(24), np.arange(19, 65.0), pd.date_range("1970-01-01", periods=24, freq="h")],
)
def test_evenly_spread_steps_give_an_even_histogram(values):
    chart = profile(pd.Series(values).repeat(3), "numeric").chart
    assert set(re.findall(r"v-([\d.]+)", chart)) == {"20.0"}


def test_a_file_larger_than_one_message_is_uploaded_whole(browser, bench, tmp_path):
    path = tmp_path / "big file.csv"
    path.write_bytes(np.random.default_rng(0).bytes(25 * 10**6))
    received = []
    zone = lambda: upload.Upload(Link(bench), "Drop", received.append).layout  # noqa: E731
    screen = browser.open(browser.serve(zone))
    screen.page.locator("input[type=file]").set_input_files(path)
    screen.until(lambda: bool(received))
    assert received[0].name == path.name and received[0].read_bytes() == path.read_bytes()


@pytest.mark.parametrize(
    ("message", "said"),
    [({"size": 10**12}, "limited"), ({"offset": 7}, "interrupted"), ({"name": "../../a.csv"}, "")],
)
def test_an_upload_stays_in_its_folder_and_within_its_limit(bench, message, said):
    link, received = Link(bench), []
    piece = {"name": "a.csv", "size": 1, "offset": 0, "piece": base64.b64encode(b"x")}
    assert upload.Upload(link, "Drop", received.append).receive(piece | message) == 0
    assert said in link.tab.message
    assert [path.resolve().parents[1] for path in received] == (
        [] if said else [upload._folder().resolve()]
    )


def test_a_drag_on_the_strip_selects_a_period(browser, bench):
    screen = browser.open(
        browser.serve(lambda: Timeline(Link(bench)).layout), "timeline", (1200, 200)
    )
    times = bench.table.frame["time"]
    ends = pd.to_datetime(["2025-03-08 09:00", "2025-03-12 15:00"])
    screen.drag("timeline", *((end.timestamp() * 1000, 0.5) for end in ends))
    period = times.between("2025-03-08 08:00", "2025-03-12 16:00", inclusive="left")
    screen.until(lambda: bench.selection.rows.equals(times.index[period]))

    highest = bench.scores[period].groupby(times.dt.floor("2h")).max()
    screen.until(lambda: len(screen.source("timeline-selected")["score"]) == len(highest))
    np.testing.assert_allclose(screen.source("timeline-selected")["score"], highest, rtol=1e-5)
    screen.tap("timeline", ends[0].timestamp() * 1000, 0.9)
    screen.until(lambda: not bench.selection.active)


def test_a_stored_table_says_how_to_read_its_file_again(browser, tmp_path):
    sensors().to_csv(tmp_path / "sensors.csv", index=False)
    wb.Workbench(tmp_path / "sensors.csv", components=["knn"]).save(tmp_path / "kept.workbench")
    page = browser.show(wb.load(tmp_path / "kept.workbench"), "Data").page
    page.get_by_text("To change the header, separator or encoding, open sensors.csv").wait_for()
