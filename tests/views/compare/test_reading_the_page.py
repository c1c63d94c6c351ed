"""The inspection and ranking views, in a browser."""

import re
from functools import partial

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from tests.views.compare.reading import (
    average_taus,
    drag,
    each,
    inside,
    listed,
    open_pair,
    ranks,
    segments,
    taus,
)


def test_discs_show_kendalls_tau_and_the_extreme_pairs_are_outlined(lens, screen):
    tau = taus(lens.ensemble.scores).to_numpy()
    discs = screen.source("inspection-discs")
    cells = [(-int(y), int(x)) for x, y in zip(discs["x"], discs["y"], strict=True)]
    assert sorted(cells) == [(row, column) for row in range(12) for column in range(row)]
    np.testing.assert_allclose(discs["tau"], [tau[cell] for cell in cells], atol=1e-6)

    healthy = ~lens.ensemble.health["degenerate"].to_numpy()
    sound = sorted(tau[cell] for cell in cells if healthy[list(cell)].all())
    screen.until(lambda: len(screen.source("inspection-recommended")["x"]) == 2)
    outlined = zip(*map(screen.source("inspection-recommended").get, "xy"), strict=True)
    assert [tau[-int(y), int(x)] for x, y in outlined] == pytest.approx([sound[0], sound[-1]])


def test_a_glyphs_bars_and_chords_follow_the_two_rankings(lens, screen):
    column, row = 3, 8
    centre, rank = complex(column, -row), ranks(lens.ensemble.scores).to_numpy()
    drawn = {}
    for part in ("rising", "falling", "level", "chords"):
        lines = segments(screen, f"inspection-{part}") - centre
        drawn[part] = lines[np.abs(lines[:, 0]) < 0.5]
    bars = [
        (foot, abs(tip - foot), sign)
        for part, sign in (("rising", 1), ("falling", -1), ("level", 0))
        for foot, tip in drawn[part]
    ]
    feet = []
    for side, (own, other) in ((-1, (column, row)), (1, (row, column))):
        half = sorted((bar for bar in bars if bar[0].real * side > 0), key=lambda bar: -bar[0].imag)
        top = np.argsort(rank[:, own])[:20]
        change = rank[top, own] - rank[top, other]
        assert [sign for *_, sign in half] == np.sign(change).tolist()
        lengths = [length for _, length, _ in half]
        assert np.corrcoef(lengths, np.log1p(abs(change)))[0, 1] > 0.9999
        feet.append({at: foot for at, (foot, *_) in zip(top, half, strict=True)})
    shared = [(feet[0][at], feet[1][at]) for at in feet[0] if at in feet[1]]
    assert shared
    np.testing.assert_allclose(drawn["chords"], shared, atol=1e-5)


def test_the_global_view_is_a_right_triangle_of_the_least_similar(lens, screen):
    scores, view = lens.ensemble.scores, screen.source("inspection-overview")
    places = np.array(view["x"]) + 1j * np.array(view["y"])
    np.testing.assert_allclose(view["tau"], average_taus(scores), atol=1e-6)
    assert np.corrcoef(view["radius"], view["tau"])[0, 1] > 0.9999

    distances = pdist(np.arcsinh(scores.T))
    similarity = 1 / (1 + squareform(distances) / np.median(distances))
    right_angle, *ends = np.argsort(similarity.mean(axis=1))[:3]
    legs = places[ends] - places[right_angle]
    assert (legs[0] / legs[1]).real == pytest.approx(0, abs=1e-5)
    tau = taus(scores).to_numpy()[right_angle, ends]
    assert abs(legs[0] / legs[1]) == pytest.approx((tau[0] + 1) / (tau[1] + 1), rel=1e-4)
    linked = np.column_stack([np.arange(12) * (1 - 1j), places])
    np.testing.assert_allclose(segments(screen, "inspection-links")[:12], linked, atol=1e-5)


def test_hovering_links_glyphs_and_components_without_the_server(lens, screen):
    view = screen.source("inspection-overview")
    places = list(zip(view["x"], view["y"], strict=True))

    def lit():
        rings = screen.source("inspection-lit")
        return set(zip(rings["x"], rings["y"], strict=True))

    screen.page.evaluate(
        """() => {
            const send = WebSocket.prototype.send;
            window.sent = [];
            WebSocket.prototype.send = function (data) { sent.push(data); send.call(this, data); };
        }"""
    )
    screen.hover("inspection", 2, -7)
    screen.until(lambda: lit() == {(2, -7), (2, -2), (7, -7), places[2], places[7]})
    pair = lens.ensemble.scores.iloc[:, [2, 7]]
    screen.until(lambda: f"{taus(pair).iloc[0, 1]:.2f}" in screen.text(".bk-tooltip-content"))
    screen.hover("inspection", *places[4])
    glyphs = {(min(4, other), -max(4, other)) for other in range(12)}
    screen.until(lambda: lit() == glyphs | {places[4]})
    screen.page.locator(".rankings .row").first.hover()
    screen.until(lambda: not lit())
    assert not [message for message in screen.page.evaluate("sent") if "events" in message]


def test_a_box_selects_components_and_a_tap_on_nothing_clears_them(lens, screen):
    ids = list(lens.ensemble.components)
    screen.drag("inspection", (0.6, -4.6), (2.4, -5.4))
    screen.until(lambda: lens.selection.components == [ids[1], ids[2], ids[5]])
    screen.until(lambda: len(screen.source("inspection-chosen")["x"]) == 6)
    screen.tap("inspection", -1.5, -6)
    screen.until(lambda: not lens.selection.components)


def test_detector_mode_compares_each_detectors_mean(lens, screen):
    scores = lens.ensemble.scores
    detectors = [each.detector for each in lens.ensemble.components.values()]
    means = scores.T.groupby(detectors, sort=False).mean().T
    mode = screen.page.get_by_label("Compare components or detectors")
    mode.select_option(label="Detector")
    screen.until(lambda: screen.source("inspection-diagonal")["name"] == list(means))
    expected = taus(means).to_numpy()[np.tril_indices(6, -1)]
    np.testing.assert_allclose(screen.source("inspection-discs")["tau"], expected, atol=2e-3)

    screen.wait_for("inspection")
    screen.tap("inspection", 1, -3)
    screen.until(lambda: each(screen, ".rankings h3", "e.textContent") == ["rcov", "lof"])
    assert lens.selection.components == ["rcov-1", "rcov-2", "lof-1", "lof-2"]
    np.testing.assert_allclose(
        means["lof"][listed(screen, ".rankings .right")], means["lof"].nlargest(100), rtol=1e-5
    )
    mode.select_option(label="Ensemble")
    screen.until(lambda: len(screen.source("inspection-diagonal")["x"]) == 12)
    screen.wait_for("inspection")


def test_a_tapped_pair_is_listed_with_its_gaps_heights_links_and_changes(lens, screen):
    scores = open_pair(screen, lens, 4, 9)
    rank, middles = ranks(lens.ensemble.scores), {}
    for hand, (own, other) in (("left", scores.columns), ("right", scores.columns[::-1])):
        top, rows = rank[own].nsmallest(100).index, f".rankings .{hand} .row"
        assert listed(screen, f".rankings .{hand}") == top.tolist()
        tops, heights = np.transpose(each(screen, rows, "[e.offsetTop, e.offsetHeight]"))
        middles[hand] = dict(zip(top, tops - tops[0] + heights / 2, strict=True))
        spread = np.sqrt(rank.loc[top].std(axis=1, ddof=0) / (len(rank) / 2))
        np.testing.assert_allclose(heights, 10 + 12 * spread, atol=0.51)
        drops = -np.diff(scores[own][top])
        gaps = np.diff(tops) - heights[:-1]
        np.testing.assert_allclose(gaps, 1 + 13 * np.sqrt(drops / drops.max()), atol=0.51)

        marks = each(screen, f"{rows} .change i", "[e.style.background, parseFloat(e.style.width)]")
        change = (rank[own] - rank[other])[top]
        assert [redness(colour)[0] > 0 for colour, _ in marks] == (change > 0).tolist()
        assert np.corrcoef([width for _, width in marks], np.log1p(abs(change)))[0, 1] > 0.999

        bars = each(screen, f".rankings .{hand} .histogram rect", "e.height.baseVal.value")
        counts = np.histogram(np.arcsinh(scores[own].astype(float)), 40)[0]
        np.testing.assert_allclose(
            bars, np.log1p(counts[counts > 0]) / np.log1p(counts.max()), atol=1e-3
        )

    ends = "[+e.dataset.link, e.getPointAtLength(0).y, e.getPointAtLength(1e6).y]"
    left, right = middles.values()
    expected = [(row, left[row], right[row]) for row in left if row in right]
    np.testing.assert_allclose(each(screen, ".rankings .gutter path", ends), expected, atol=0.1)


def redness(css):
    """Red less blue, for each colour in a style."""
    return [int(red) - int(blue) for red, blue in re.findall(r"rgb\((\d+), \d+, (\d+)\)", css)]


def test_cells_are_red_over_the_mean_and_blue_under_and_give_their_values(lens, screen):
    open_pair(screen, lens, 0, 6)
    frame = lens.table.frame[lens.table.scored_columns]
    rows = listed(screen, ".rankings .left")
    deviations = ((frame - frame.mean()) / frame.std(ddof=0)).loc[rows].to_numpy()
    styles = each(screen, ".rankings .left .bars", "e.style.background")
    drawn = np.array([redness(style)[::2] for style in styles])  # a stop for each edge of a cell
    clear = abs(deviations) > 0.1
    np.testing.assert_array_equal(np.sign(drawn[clear]), np.sign(deviations[clear]))

    barcode = screen.page.locator(".rankings .left .bars").nth(2)
    screen.page.mouse.move(*inside(barcode, 3.5 / 9))
    name = frame.columns[3]
    assert screen.text(".rankings .tip .picked") == f"{name}\t{frame.loc[rows[2], name]}"
    assert set(each(screen, ".rankings .lit", "+e.dataset.link")) == {rows[2]}


def test_the_divider_gives_one_list_room(lens, screen):
    lists = screen.page.locator(".rankings .scroll")
    drag(screen, inside(lists, 0.49, 0.3), inside(lists, 0.8, 0.3))
    left, right = each(screen, ".rankings .list", "e.offsetWidth")
    assert left / (left + right) == pytest.approx(0.8, abs=0.03)
    open_pair(screen, lens, 1, 5)
    assert each(screen, ".rankings .list", "e.offsetWidth") == [left, right]


def test_a_click_labels_a_row_everywhere_and_moves_the_weights(lens, screen):
    open_pair(screen, lens, 8, 9)
    shared = [set(listed(screen, where)) for where in (".rankings .right", ".combined")]
    row = next(row for row in listed(screen, ".rankings .left") if all(row in s for s in shared))
    barcode = screen.page.locator(f".rankings .left .row[data-link='{row}'] .bars")
    for label in ("anomaly", "normal"):
        barcode.click()
        marked = f".row[data-mark={label}]"
        screen.until(lambda: each(screen, marked, "+e.dataset.link") == [row] * 3)  # noqa: B023
        assert lens.labels.frame["label"].to_dict() == {row: label}
    barcode.click()
    screen.until(lambda: not len(lens.labels))

    before = lens.weights.values
    worst = lens.ensemble.scores["lof-1"].nlargest(10).index
    lens.labels.mark(worst, "normal")
    lens.labels.mark(lens.ensemble.scores["knn-1"].drop(worst).nlargest(10).index, "anomaly")
    weights = lens.weights.values
    assert not np.allclose(weights, before)
    screen.until(lambda: np.allclose(screen.source("inspection-diagonal")["weight"], weights))
    by_detector = weights.groupby(lambda id: id.split("-")[0], sort=False).sum()
    expected = [f"{weight:.0%}" for weight in by_detector]
    screen.until(lambda: each(screen, ".detectors .weight", "e.textContent") == expected)
    combined = lens.ensemble.scores @ weights
    screen.until(lambda: np.allclose(combined[listed(screen, ".combined")], combined.nlargest(50)))


def test_the_ranking_has_settled_when_the_newest_labels_change_little(lens, screen):
    def top():
        return set(ranks(lens.ensemble.scores @ lens.weights.values).nsmallest(50).index)

    screen.until(lambda: "Too early to tell" in screen.text(".verdict p"))
    order = ranks(lens.ensemble.scores["lof-1"]).sort_values().index
    lens.labels.mark(order[:6], "anomaly")
    before = top()
    lens.labels.mark(order[-5:], "normal")
    new = len(top() - before)
    state = "Settled" if new <= 5 else "Still moving"
    expected = f"{state}: the last 5 labels changed {new} of the top 50."
    screen.until(lambda: screen.text(".verdict p") == expected)


def test_the_rank_slider_moves_down_the_combined_ranking(lens, screen):
    combined = (lens.ensemble.scores @ lens.weights.values).sort_values(ascending=False)
    screen.until(lambda: "label 10 more rows" in screen.text(".verdict p"))  # it moves the slider
    slider = screen.page.locator(".noUi-handle")
    to_the_end = partial(drag, screen, inside(slider), inside(slider, x=30))
    for move, first in ((to_the_end, 650), (partial(screen.enter, "From rank", -3), 1)):
        move()
        screen.until(lambda: screen.text(".combined .rank") == str(first))  # noqa: B023
        assert screen.field("From rank").input_value() == str(first)
        expected = combined.iloc[first - 1 : first + 49]
        np.testing.assert_allclose(combined[listed(screen, ".combined")], expected, atol=1e-5)


def test_hints_open_a_pair_and_point_at_rows_that_it_disputes(lens, screen):
    screen.click("Open the pair that agrees least")
    screen.until(lambda: len(lens.selection.components) == 2)
    healthy = lens.ensemble.scores.loc[:, ~lens.ensemble.health["degenerate"]]
    tau, pair = taus(healthy), lens.selection.components
    assert tau.loc[tuple(pair)] == tau.min(axis=None)
    screen.until(lambda: f"{pair[0]} and {pair[1]} dispute" in screen.text(".hints .line"))

    screen.click("Show the disputed rows")
    screen.until(lambda: len(lens.selection.rows) == 4)
    rank = ranks(healthy[pair]).loc[lens.selection.rows]
    assert (rank.min(axis=1) <= 10).all()
    assert (rank.max(axis=1) > 20).all()
    picked = ".rankings .row[data-mark=picked]"
    screen.until(lambda: set(each(screen, picked, "+e.dataset.link")) == set(rank.index))


def test_rank_against_rank_selects_what_only_one_finds(lens, screen):
    left, right = (side for _, side in ranks(open_pair(screen, lens, 4, 6)).items())
    screen.click("Rank against rank")
    only = right.index[(right <= 100) & (left > 100)]
    screen.click(f"{right.name} only ({len(only)})")
    screen.until(lambda: lens.selection.rows.tolist() == only.tolist())
    screen.until(lambda: f"{len(only)} selected rows" in screen.text(".row-table .hint"))

    screen.wait_for("rank-scatter")
    screen.drag("rank-scatter", (-np.log10(30.5), 0.04), (0.04, -2.88))
    boxed = left.index[left <= 30]
    screen.until(lambda: lens.selection.rows.tolist() == boxed.tolist())
    expected = taus(lens.ensemble.scores.loc[boxed]).fillna(0).to_numpy()[np.tril_indices(12, -1)]
    screen.until(lambda: np.allclose(screen.source("inspection-discs")["tau"], expected, atol=1e-6))
    screen.click("Rankings")
    screen.until(
        lambda: listed(screen, ".rankings .right") == list(right[boxed].sort_values().index)
    )
