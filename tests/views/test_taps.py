"""Quick, double and slow clicks on the figures, in the app and in the standalone file."""

import pytest

import workbench as wb
from workbench.views import theme
from workbench.views.figures import Figure
from workbench.views.link import Link
from workbench.views.region import Window

# An event's time is when it is made. All are made at once, so a busy machine cannot part them.
QUICK_CLICKS = """async ([name, points]) => {
    const area = viewOf(name).canvas_view.events_el;
    const mouse = {pointerId: 1, pointerType: 'mouse', isPrimary: true, composed: true};
    const clicks = points.map(([clientX, clientY]) => [
        new PointerEvent('pointerdown', {...mouse, clientX, clientY, buttons: 1}),
        new PointerEvent('pointerup', {...mouse, clientX, clientY}),
    ]);
    for (const click of clicks) {
        for (const event of click) area.dispatchEvent(event);
        await new Promise(resolve => setTimeout(resolve));
    }
}"""
A, B, C = (2, 2), (5, 7), (8, 3)


def tap_quickly(screen, figure, *points):
    screen.page.evaluate(QUICK_CLICKS, [figure, [screen.pixel(figure, *at) for at in points]])


def hold(screen, figure, start, end):
    """Press for longer than Bokeh allows a tap, by the page's own clock, and let go at `end`."""
    screen.hover(figure, *start)
    screen.page.mouse.down()
    screen.page.evaluate("new Promise(resolve => setTimeout(resolve, 400))")
    screen.hover(figure, *end)
    screen.page.mouse.up()


def open_figure(browser, bench, **options):
    """A bare figure, and the list of the taps that reach Python."""
    taps = []

    def page():
        figure = Figure(
            Link(bench),
            "bare",
            list,
            extent=lambda: Window(0, 10, 0, 10),
            on_tap=lambda x, y: taps.append((round(x), round(y))),
            **options,
        )
        return theme.card(figure.render())

    return browser.open(browser.serve(page), wait_for="bare"), taps


@pytest.fixture(scope="module")
def glass():
    return wb.Workbench("glass", progress=False)


@pytest.mark.parametrize(
    ("toggle", "expected"), [(False, [A, B, C, C, A, B]), (True, [A, B, C, A, B])]
)
def test_quick_clicks_arrive_in_order_and_a_double_click_toggles_once(
    browser, glass, toggle, expected
):
    screen, taps = open_figure(browser, glass, taps_toggle=toggle)
    tap_quickly(screen, "bare", A, B, C, C, A, B)
    screen.until(lambda: taps == expected, 20)


def test_a_slow_click_is_a_tap_unless_the_pointer_moves_away(browser, glass):
    screen, taps = open_figure(browser, glass, taps_toggle=True)
    for start, end in [(A, A), (B, C), (A, A)]:
        hold(screen, "bare", start, end)
    screen.until(lambda: taps == [A, A], 20)


def test_the_second_of_two_quick_taps_chooses_the_pair(browser, bench):
    screen = browser.show(bench, "Compare", wait_for="inspection")
    tap_quickly(screen, "inspection", (0, -2), (1, -4))
    pair = list(bench.ensemble.scores.columns[[1, 4]])
    screen.until(lambda: bench.selection.components == pair, 20)


def test_the_standalone_file_takes_a_quick_second_tap(browser, glass, tmp_path):
    glass.export(tmp_path / "glass.html")
    screen = browser.open((tmp_path / "glass.html").as_uri(), wait_for="glyph-matrix")
    screen.page.wait_for_selector("#rows td")
    tap_quickly(screen, "glyph-matrix", (0, -2), (1, -4))
    screen.until(lambda: set(screen.source("glyph-matrix-chosen")["x"]) == {1, 4}, 20)


def test_a_double_click_on_describe_labels_a_row_and_leaves_it_labelled(browser, glass):
    screen = browser.show(glass, "Describe", wait_for="describe-scatter")
    places = glass.ensemble.map()[1]
    rows = [places[:, 0].argmin(), places[:, 0].argmax(), places[:, 1].argmax()]
    tap_quickly(screen, "describe-scatter", *places[[rows[0], *rows]])
    expected = set(glass.table.frame.index[rows])
    assert len(expected) == 3
    screen.until(lambda: set(glass.labels.frame.index) == expected, 20)
