import io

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
    page.get_by_label("Model", exact=True).select_option("v1")
    assert [version.name for version in wb.load(project).versions] == ["v1"]

    chooser = page.locator("input[type=file]").last
    chooser.set_input_files(tmp_path / "wrong.csv")
    page.get_by_text("lack the fitted column 'amount'").first.wait_for()
    chooser.set_input_files(tmp_path / "april.csv")
    page.get_by_text("Drift: 'distance_km'").wait_for()
    page.get_by_text("Scored with version 'v1'").wait_for()
    assert "<b>odd</b>" in screen.text("table.found")
    with page.expect_download() as download:
        screen.click("parquet")
    scored = pd.read_parquet(io.BytesIO(download.value.path().read_bytes()))
    assert f"{scored['flag'].sum()} of 1,500 rows flagged" in screen.text(".outcome")

    screen.click("Review these rows")
    screen.wait_for("scatter")
    assert "1,500 rows" in screen.text(".selection")
    screen.click("Data")
    screen.click("Back to transactions")
    screen.until(lambda: "5,000 rows" in screen.text(".selection"))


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
