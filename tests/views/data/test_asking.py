"""Where nothing settles a table's reading, the app asks with a button for each way."""

import io

import numpy as np
import pandas as pd

import workbench as wb
from workbench.server import app
from workbench.state import open_projects

MONTH_FIRST = "Month first: 1 February 2024"


def monthly(path, **more):
    days = np.resize([f"{month:02}/01/2024" for month in range(2, 13)], 60)
    pd.DataFrame({"day": days, "n": np.arange(60) ** 2 % 17, **more}).to_csv(
        path, index=False, sep=";"
    )
    return path


def test_a_served_table_waits_for_its_answers(browser, tmp_path):
    path = monthly(tmp_path / "rent.csv", km=np.resize(["45.000", "51.250"], 60))
    url = browser.serve(lambda: app(path, components=["knn"], page="Data"))
    screen = browser.open(url)
    screen.page.get_by_text("could be 2 January 2024 or 1 February 2024").wait_for()
    screen.page.get_by_role("button", name=MONTH_FIRST).dblclick()
    screen.click("Decimal comma: 45000")
    screen.page.get_by_text("60 rows, 3 columns").wait_for()
    browser.close_tabs()
    open_projects.close_all()
    first = wb.load(tmp_path / "rent.csv.workbench").table.frame.iloc[0]
    assert (first["day"], first["km"]) == (pd.Timestamp("2024-02-01"), 45000)
    browser.open(url).page.get_by_text("60 rows, 3 columns").wait_for()
    open_projects.close_all()
    assert len(list(tmp_path.glob("*.workbench"))) == 1


def test_the_answer_for_a_new_file_holds_for_its_download_and_review(browser, tmp_path):
    days = pd.date_range("2020-01-01", periods=60)
    fitted = pd.DataFrame({"day": days, "n": np.arange(60) % 17})
    wb.Workbench(fitted, components=["knn"]).save(project := tmp_path / "p.workbench")
    screen = browser.open(browser.serve(lambda: app(project, page="Data")), size=(1366, 768))
    screen.page.get_by_text("Frozen versions").wait_for()
    screen.page.locator("input[type=file]").last.set_input_files(monthly(tmp_path / "new.csv"))
    screen.page.get_by_text("could be 2 January 2024 or 1 February 2024").wait_for()
    screen.click(MONTH_FIRST)
    with screen.page.expect_download() as download:
        screen.click("parquet")
    scored = pd.read_parquet(io.BytesIO(download.value.path().read_bytes()))
    assert str(scored["day"][0]) == "2024-02-01"
    screen.click("Review these rows")
    screen.wait_for("scatter")
    screen.click("Data")
    screen.page.get_by_text("2024-02-01").locator("visible=true").first.wait_for()


def test_a_change_of_role_that_raises_a_question_waits_for_it(browser, tmp_path):
    bench = wb.Workbench(monthly(tmp_path / "rent.csv"), ignore=["day"], components=["knn"])
    screen = browser.show(bench, "Data", size=(1366, 768))
    screen.choose("Role", "datetime")
    screen.click("Refit with 1 change")
    screen.page.get_by_text("could be 2 January 2024 or 1 February 2024").wait_for()
    screen.click(MONTH_FIRST)
    screen.until(lambda: bench.table.roles["day"] == "datetime")
    assert bench.table.frame["day"][0] == pd.Timestamp("2024-02-01")
