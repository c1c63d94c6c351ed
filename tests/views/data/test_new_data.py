import io

import numpy as np
import pandas as pd

import workbench as wb
from workbench.tables import transactions
from workbench.views.data.new_data import Scored, _warnings


def test_a_new_file_is_scored_downloaded_and_reviewed(browser, bench, tmp_path):
    bench.labels.mark(bench.suggest(5), "anomaly", "<b>odd</b>")
    bench.save(project := tmp_path / "cards.workbench", autosave=True)
    bench.project.saver.close()
    april = transactions(1500, seed=5).eval("distance_km = distance_km * 5")
    april.to_csv(tmp_path / "april.csv", index=False)
    april.drop(columns="amount").to_csv(tmp_path / "wrong.csv", index=False)

    def app():
        from workbench.server import app

        return app(project, page="Data")

    screen = browser.open(browser.serve(app))
    page = screen.page
    screen.click("Freeze the current model")
    screen.until(lambda: screen.field("The version's name").input_value() == "v2")
    screen.click_again()
    screen.choose("Score with", "version v1")

    chooser = page.locator("input[type=file]").last
    chooser.set_input_files(tmp_path / "wrong.csv")
    page.get_by_text("lack the fitted column 'amount'").first.wait_for()
    chooser.set_input_files(tmp_path / "april.csv")
    page.get_by_text("Drift: 'distance_km'").wait_for(state="attached")
    page.get_by_text("Scored with version 'v1'").wait_for()
    assert "<b>odd</b>" in screen.text("table.found")
    with page.expect_download() as download:
        screen.click("parquet")
    scored = pd.read_parquet(io.BytesIO(download.value.path().read_bytes()))
    assert f"{scored['flag'].sum()} of 1,500 rows flagged" in screen.text(".outcome")

    assert [version.name for version in wb.load(project).versions] == ["v1"]

    page.get_by_role("button", name="Review these rows").dblclick()
    screen.wait_for("scatter")
    assert "1,500 rows" in screen.text(".selection")
    screen.click("Data")
    page.get_by_text("scored with version 'v1' of transactions").first.wait_for()
    screen.click("Back to transactions")
    screen.until(lambda: "5,000 rows" in screen.text(".selection"))


def test_the_current_model_is_followed_and_a_new_file_has_its_own_options(browser, tmp_path):
    bench = wb.Workbench(transactions(400), components=["knn", "iforest"])
    april = tmp_path / "april.csv"
    transactions(200, seed=5).to_csv(april, index=False)
    screen = browser.show(bench, "Data", size=(1366, 768))
    page = screen.page
    page.get_by_text("Frozen versions").wait_for()
    page.locator("input[type=file]").last.set_input_files(april)
    page.get_by_text("follows the labels (0 labels)").wait_for()
    before = bench.score(april)["score"]
    bench.labels.mark(bench.suggest(3), "normal")
    page.get_by_text("follows the labels (3 labels)").wait_for()
    with page.expect_download() as download:
        screen.click("csv")
    after = pd.read_csv(download.value.path())["score"]
    assert np.allclose(after, bench.score(april)["score"], atol=1e-4)
    assert not np.allclose(after, before, atol=1e-4)

    page.get_by_role("button", name="Reading options").last.click()
    screen.enter("Header row", "3")
    page.get_by_text("lack the fitted columns").wait_for()
    page.locator("input[type=file]").last.set_input_files(april)
    page.get_by_text("of 200 rows flagged").wait_for()
    assert screen.field("Header row").input_value() == ""

    # A late click downloads the file that it was made on.
    transactions(50, seed=6).to_csv(may := tmp_path / "may.csv", index=False)
    page.get_by_role("button", name="csv", exact=True).hover()
    page.mouse.down()
    page.locator("input[type=file]").last.set_input_files(may)
    page.wait_for_function(
        "() => [...Bokeh.documents[0].all_models].some(x => x.content?.includes?.('of 50 rows'))"
    )
    with page.expect_download() as download:
        page.mouse.up()
    assert len(pd.read_csv(download.value.path())) == 200


def test_rows_that_only_match_a_rule_are_counted(bench, tmp_path):
    bench.rules.add([("amount", ">", 100)], kind="large")
    april = transactions(500, seed=5)
    april.to_csv(tmp_path / "april.csv", index=False)
    missed = ((april["amount"] > 100) & ~bench.score(april)["flag"]).sum()
    summary = Scored.of(tmp_path / "april.csv", bench.project.version()).report.summary
    assert missed > 1 and f"A rule matches {missed} more rows" in summary


def test_warnings_after_the_first_are_folded():
    shown, folded = str(_warnings(["first", "second", "third"])).split("</summary>")
    assert "first" in shown and "2 more warnings" in shown
    assert "second" in folded and "third" in folded
