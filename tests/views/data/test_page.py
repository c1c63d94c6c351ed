"""The Data page and the strip of score over time, in a browser."""

import base64
import re

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.server import app
from workbench.state import open_projects
from workbench.views import upload
from workbench.views.data.fields import join_codes, split_codes
from workbench.views.data.profile import profile
from workbench.views.link import Link
from workbench.views.timeline import Timeline

HOSTILE = "<img src=x onerror='throw 1'>"


def sensors(rows=300):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"heat": random.normal(20, 2, rows), HOSTILE: random.normal(size=rows)})
    frame.loc[10:19, "heat"] = -200
    return frame.assign(quality=random.integers(3, 10, rows))


def choose_column(screen, name):
    screen.page.get_by_role("cell", name=name, exact=True).click()
    screen.until(lambda: screen.text(".chosen-column b") == name)


def test_each_change_refits_and_keeps_the_labels(browser):
    frame = sensors()
    bench = wb.Workbench(frame, components=["knn"])
    row = frame.query("quality < 8").index[0]
    bench.labels.mark([row], "anomaly")
    screen = browser.show(bench, "Data")
    page = screen.page

    screen.click("Score -200 as a number")
    screen.until(lambda: bench.table.frame["heat"].min() == -200)
    page.get_by_text("is a code for missing in").wait_for(state="detached")
    codes = page.get_by_placeholder("such as -999; unknown").last
    screen.until(lambda: codes.input_value() == "")
    codes.fill("-200, 44.6")
    page.get_by_role("button", name="Refit").dblclick()
    page.get_by_text("No cell of 'heat' holds the missing code '44.6'").wait_for()
    page.get_by_role("cell", name="10 (3%)").wait_for()
    assert bench.table.frame["heat"].isna().sum() == 10

    choose_column(screen, HOSTILE)
    screen.choose("Role", "ignored")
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


def test_an_entry_stays_with_its_column_and_a_refused_option_is_taken_back(browser, tmp_path):
    sensors().assign(fault=np.resize(["no"] * 8 + [HOSTILE, "leak"], 300)).to_csv(
        tmp_path / "sensors.csv", index=False
    )
    bench = wb.Workbench(
        tmp_path / "sensors.csv", truth="fault", anomalies=["leak"], components=["knn"]
    )
    screen = browser.show(bench, "Data", size=(1366, 768))
    screen.enter("Encoding", "no such")
    screen.page.locator(".notice .error").wait_for()
    screen.until(lambda: screen.field("Encoding").input_value() == "")

    choose_column(screen, "quality")
    screen.page.get_by_placeholder("such as -999; unknown").last.fill("3")
    choose_column(screen, "heat")  # this click also ends the typing
    screen.click("Refit with 1 change")
    screen.until(lambda: bench.table.options.get("missing") == {"quality": ["3"]})

    screen.until(lambda: screen.text(".chosen-column b") == "heat")
    screen.page.get_by_role("button", name="Refit", exact=True).wait_for()
    screen.page.get_by_role("button", name="<img src").dblclick()
    screen.until(lambda: bench.table.truth.sum() == 60)


def test_a_wide_table_is_searched_and_paged(browser):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 600))).add_prefix("c")
    screen = browser.show(wb.Workbench(frame, components=["knn"]), "Data")
    screen.click("Next")
    choose_column(screen, "c70")
    screen.choose("Role", "ignored")
    screen.field("Find a column").fill("C599")
    choose_column(screen, "c599")
    screen.choose("Role", "ignored")
    screen.click("Refit with 2 changes")
    screen.page.get_by_text("The 598 in bold").wait_for()


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("-200, 44.6", ["-200", "44.6"]),
        ("-200,44.6", ["-200", "44.6"]),
        ("-200,-999,n/a", ["-200", "-999", "n/a"]),
        ("1,5", ["1,5"]),
        ("1,5, -2,25", ["1,5", "-2,25"]),
        ("1,5; no, thanks", ["1,5", "no, thanks"]),
        ("no, thanks;", ["no, thanks"]),
        (" ", []),
    ],
)
def test_codes_are_parted_by_semicolons_or_commas(text, codes):
    assert split_codes(text) == codes == split_codes(join_codes(codes))


def test_an_upload_that_is_misread_names_its_option_and_is_listed_after_a_restart(
    browser, tmp_path, monkeypatch
):
    monkeypatch.setenv("WORKBENCH_HOME", str(tmp_path / "home"))
    (path := tmp_path / "odd.csv").write_text(sensors(60).to_csv(index=False, header=False))
    (flat := tmp_path / "flat.csv").write_text("id\n" + "".join(f"A{n}x\n" for n in range(60)))
    url = browser.serve(lambda: app("glass", components=["knn"], page="Data"))
    screen = browser.open(url)
    screen.page.locator("input[type=file]").first.set_input_files(flat)
    screen.page.get_by_text("set “Separator”").wait_for()
    screen.click("Back to glass")
    screen.click("Reading options")
    headers = screen.page.get_by_label("Header row").locator("visible=true")
    screen.until(lambda: headers.count() == 2)
    headers.last.fill("none")
    screen.page.keyboard.press("Enter")
    screen.page.locator("input[type=file]").first.set_input_files(path)
    screen.page.get_by_text("60 rows, 3 columns").wait_for()
    browser.close_tabs()
    open_projects.close_all()
    screen = browser.open(url)
    screen.click("odd.csv")
    screen.page.get_by_text("60 rows, 3 columns").wait_for()
    open_projects.close_all()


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
