"""Labelling in the exported page saves what the reader meant, and nothing else."""

import itertools
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

import workbench as wb


@pytest.fixture
def bench():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "amount": [123456.78, *rng.normal(100_000, 9_000, 59).round(2)],
            "shop": np.resize(["north", "south", "quay"], 60),
            "opened": [f"{8 + row % 9:02}:{row:02}" for row in range(60)],
        }
    )
    return wb.Workbench(frame, components=["knn", "lof"], author="owner", progress=False)


@pytest.fixture
def reader(browser, bench, tmp_path):
    """Returns a function that exports the bench again, and opens that in one and the same tab."""
    page, numbers = browser.open("about:blank").page, itertools.count()

    def open_export():
        bench.export(path := tmp_path / f"export-{next(numbers)}.html")
        page.goto(path.as_uri())
        page.wait_for_selector("#rows td")
        return page

    return open_export


def download(page):
    with page.expect_download() as saved:
        page.click("#download")
    return saved.value.path().rename(saved.value.path().with_suffix(".csv"))


def own_labels(page):
    return pd.read_csv(download(page), index_col="row", keep_default_na=False)


def on_card(page):
    return int(page.inner_text("#card-title").removeprefix("Row "))


def open_row(page, row):
    page.locator("#rows td:first-child").get_by_text(str(row), exact=True).click()


def test_a_search_narrows_what_is_counted_and_labelled(bench, reader):
    bench.rules.add("amount > 100000", "large")
    page, frame = reader(), bench.table.frame
    page.click("#rules button")
    page.fill("#search", "quay")
    wanted = frame.index[(frame["amount"] > 100_000) & (frame["shop"] == "quay")]
    assert page.inner_text("#selection") == f"{len(wanted)} of 60 rows"
    assert page.inner_text("#table-hint").startswith(f"{len(wanted)} selected rows")
    page.click("#all-anomaly")
    assert sorted(own_labels(page).index) == list(wanted)
    page.click("#clear")
    assert (page.input_value("#search"), page.inner_text("#selection")) == ("", "60 rows")


def test_a_double_click_and_a_held_key_count_once(bench, reader):
    page, order = reader(), bench.scores.sort_values(ascending=False, kind="stable").index
    for button in ("#anomaly", "#skip", "#normal"):
        page.dblclick(button)
    for _ in range(3):
        page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    expected = {order[0]: "anomaly", order[2]: "normal", order[3]: "normal"}
    assert own_labels(page)["label"].to_dict() == expected

    page.fill("#search", "north")
    page.dblclick("#all-normal")
    page.click("#all-normal")
    page.dblclick("#undo")
    assert own_labels(page)["label"].to_dict() == expected


def test_undo_takes_back_answers_and_skips_in_order(reader):
    page, seen = reader(), []
    for key in "asn":
        seen.append(on_card(page))
        page.keyboard.press(key)
    for row in (seen[2], seen[1]):
        page.keyboard.press("u")
        assert on_card(page) == row
    assert own_labels(page)["label"].to_dict() == {seen[0]: "anomaly"}


def test_typing_is_never_keys_and_a_half_written_card_stays(reader):
    page = reader()
    first = on_card(page)
    page.keyboard.type("ak" + "unusual sans")
    second = on_card(page)
    page.get_by_role("slider").first.fill("0")
    page.evaluate("row => import('labels.js').then(each => each.mark([row], 'normal', {}))", second)
    assert (on_card(page), page.input_value("#kind")) == (second, "unusual sans")
    page.press("#kind", "Enter")
    page.keyboard.press("a")
    assert own_labels(page)["kind"].to_dict() == {first: "", second: "unusual sans"}


def test_a_labelled_row_opens_with_its_kind_and_note_and_keeps_them(bench, reader):
    one, other = bench.scores.nlargest(2).index
    bench.labels.mark([one, other], "anomaly", "typo", note="ask the shop", source="brush")
    page = reader()
    open_row(page, one)
    assert (page.input_value("#kind"), page.input_value("#note")) == ("typo", "ask the shop")
    page.keyboard.press("a")
    page.fill("#search", "o" if bench.table.frame["shop"][other] != "quay" else "quay")
    page.click("#all-normal")
    assert own_labels(page).loc[[one, other], ["label", "kind", "note"]].to_numpy().tolist() == [
        ["anomaly", "typo", "ask the shop"],
        ["normal", "", "ask the shop"],
    ]


def test_a_newer_export_overrules_old_labels_but_loses_none(bench, reader):
    changed, removed, agreed, overtaken, unsent = bench.scores.nlargest(5).index
    page = reader()
    page.keyboard.type("aaa")
    bench.labels.load(download(page))
    page.keyboard.type("aa")
    bench.labels.mark([changed, overtaken], "normal")
    bench.labels.remove(removed)

    reader()
    assert page.inner_text("#label-counts") == "2 anomalies, 2 normal"
    assert list(own_labels(page).index) == [unsent]
    page.get_by_role("button", name="Restore 3 older labels").click()
    page.reload()
    assert set(own_labels(page).index) == {changed, removed, overtaken, unsent}
    assert bench.labels.frame["label"][agreed] == "anomaly"


def test_source_and_time_survive_the_import(bench, reader):
    page, then = reader(), datetime.now(UTC).replace(microsecond=0) - timedelta(days=3)
    page.clock.set_fixed_time(then)
    first = on_card(page)
    page.keyboard.press("a")
    page.fill("#search", "south")
    page.click("#all-normal")
    bench.labels.load(download(page))
    labels = bench.labels.frame
    assert set(labels["time"]) == {then}
    assert (labels["source"][first], set(labels["source"].drop(first))) == ("single", {"brush"})


def test_labels_kept_or_saved_by_a_page_without_times_still_count(bench, reader, tmp_path):
    page = reader()
    bench.labels.mark(1, "normal")
    key = page.evaluate(
        """import('data.js').then(({data}) => {
            const label = {label: 'anomaly', kind: 'odd', note: '', source: 'single', author: 'A'};
            const own = {[data.keys[0]]: label, [data.keys[1]]: label};
            const store = `anomaly-workbench/${data.fingerprint}`;
            localStorage[store] = JSON.stringify({own, author: 'A'});
            return data.keys[2];
        })"""
    )
    bench.labels.load(download(reader()))
    (old := tmp_path / "old.csv").write_text(
        f'\ufeffrow,label,kind,note,source,author,row_key\r\n"2","anomaly","odd","","brush","A","{key}"'
    )
    bench.labels.load(old)
    assert bench.labels.frame["label"].to_dict() == {0: "anomaly", 1: "normal", 2: "anomaly"}


def test_amounts_and_times_of_day_read_as_they_were_written(bench, reader):
    bench.rules.add("opened >= 08:00 and opened < 08:30", "early")
    page = reader()
    assert "opened >= 08:00 and opened < 08:30" in page.inner_text("#rules")
    assert "1970" not in page.inner_text("body")
    page.fill("#search", "123456.78")
    assert page.locator("#rows td").all_inner_texts()[3:6] == ["123456.78", "north", "08:00"]
