"""`bench.plot` with no display at all, and served in a user's own layout."""

import gc
import weakref

import holoviews as hv
import numpy as np
import pandas as pd
import panel as pn
import pytest
from bokeh.document import Document
from holoviews.streams import BoundsXY, Lasso, RangeXY, Tap

import workbench as wb
from workbench.views.link import Link
from workbench.views.notebook import PLOTS
from workbench.views.parallel import ParallelCoordinates
from workbench.views.private_hooks import clean_up_output


def make_frame(rows, start="2024-01-01"):
    frame = pd.DataFrame(np.random.default_rng(rows).uniform(0, 10, (rows, 3)), columns=[*"abc"])
    return frame.assign(day=pd.date_range(start, periods=rows, freq="D"))


@pytest.fixture
def bench():
    return wb.Workbench(make_frame(120), components=["knn", "lof", "iforest"], progress=False)


def stream(plot, kind):
    return next(each for each in plot.streams if isinstance(each, kind))


def data(figure, name):
    return figure.select_one({"name": name}).data


def test_a_box_selects_and_the_other_plots_follow_also_the_second_time(bench):
    scatter, axes = bench.plot("scatter"), bench.plot("parallel-coordinates")
    assert isinstance(scatter, hv.DynamicMap)
    drawn = hv.render(axes)
    x, y = bench.ensemble.map()[1].T
    for _ in range(2):
        stream(scatter, BoundsXY).event(bounds=(0, 0, 99, 99))
        assert bench.selection.rows.tolist() == np.flatnonzero((x >= 0) & (y >= 0)).tolist()
        assert data(drawn, "parallel-coordinates-selected")["image"][0].any()
        bench.selection.clear()
        assert not data(drawn, "parallel-coordinates-selected")["image"][0].any()


def test_each_gesture_reaches_the_bench(bench):
    (x, y), frame, selection = bench.ensemble.map()[1].T, bench.table.frame, bench.selection
    scatter = bench.plot("scatter")
    stream(scatter, Lasso).event(geometry=np.array([(-99, -99), (99, 99), (99, -99)], float))
    assert selection.rows.tolist() == np.flatnonzero(y < x).tolist()
    stream(scatter, Tap).event(x=x[7], y=y[7])
    assert selection.rows.tolist() == [7]

    selection.clear()
    stream(bench.plot("parallel-coordinates"), BoundsXY).event(bounds=(0.9, 0, 1.1, 0.54))
    [(column, test, limit)] = selection.conditions
    assert (column, test, limit) == ("a", "<=", pytest.approx(5, abs=0.2))
    assert selection.rows.tolist() == frame.index[frame["a"] <= limit].tolist()

    selection.clear()
    days = np.datetime64("2024-01-03T12"), np.datetime64("2024-01-05T12")
    stream(bench.plot("timeline"), BoundsXY).event(bounds=(days[0], 0, days[1], 1))
    assert selection.rows.tolist() == [2, 3, 4]

    stream(bench.plot("glyph-matrix"), Tap).event(x=0, y=-2)
    assert selection.components == [bench.ensemble.fit.ids[at] for at in (0, 2)]


def test_a_zoom_aggregates_again(bench):
    scatter = bench.plot("scatter")
    drawn = hv.render(scatter)
    stream(scatter, RangeXY).event(x_range=(0, 0.5), y_range=(0, 0.25))
    image = data(drawn, "scatter-all")
    assert (image["dw"], image["dh"]) == ([0.5], [0.25])


def test_an_overlaid_restyled_and_laid_out_plot_is_still_linked(bench):
    scatter = bench.plot("scatter")
    mine = (
        (scatter * hv.VLine(0)).opts(hv.opts.Points("top", size=30)).opts(title="Mine", width=333)
    )
    layout = hv.render(mine + bench.plot("timeline"))
    figure = layout.select_one({"name": "scatter"})
    stream(scatter, Tap).event(**dict(zip("xy", bench.ensemble.map()[1][5], strict=True)))
    [top] = [x for x in figure.renderers if getattr(x, "data_source", x).name == "scatter-top"]
    assert (figure.title.text, figure.width, top.glyph.size) == ("Mine", 333, 30)
    assert list(top.data_source.data["row"]) == ["5"]
    assert list(data(layout, "timeline-selected")["left"]) == [
        pd.Timestamp("2024-01-06").value / 1e6
    ]
    assert figure.match_aspect


def test_a_plot_that_was_looked_at_before_a_change_is_drawn_as_it_is_now(bench):
    scatter = bench.plot("scatter")
    scatter[()]
    bench.selection.select([3])
    assert list(data(hv.render(scatter), "scatter-top")["row"]) == ["3"]


def test_plots_follow_a_replaced_table(bench):
    plots = {name: bench.plot(name) for name in PLOTS}
    drawn = {name: hv.render(plot) for name, plot in plots.items()}
    bench.ensemble.set_table(wb.read_table(make_frame(50, "2030-01-01").rename(columns={"a": "z"})))
    assert "z" in drawn["parallel-coordinates"].xaxis.major_label_overrides.values()
    assert data(drawn["timeline"], "timeline-all")["start"][0] == "2030-01-01"
    stream(plots["scatter"], BoundsXY).event(bounds=(-99, -99, 99, 99))
    assert len(bench.selection.rows) == 50 == sum(data(drawn["timeline"], "timeline-all")["rows"])
    assert len(data(drawn["timeline"], "timeline-selected")["left"]) == 50

    bench.ensemble.set_table(wb.read_table(make_frame(60).drop(columns="day")))
    assert [each.data_source.name for each in drawn["timeline"].renderers if each.visible] == [
        "timeline-corners"
    ]
    bench.ensemble.set_table(wb.read_table(make_frame(70)))
    assert sum(data(drawn["timeline"], "timeline-all")["rows"]) == 70
    assert all(each.visible for each in drawn["timeline"].renderers)


@pytest.mark.parametrize("name", PLOTS)
def test_a_dropped_plot_is_freed_and_one_in_an_overlay_is_not(bench, name):
    def followers():
        return len(bench.selection.param.watchers.get("version", {}).get("value", []))

    before = followers()
    plot = bench.plot(name)
    overlay, alive = plot * hv.VLine(0), weakref.ref(plot)
    output = pn.panel(overlay).get_root(Document()).ref["id"]
    clean_up_output(output)
    hv.render(hv.Curve([]))  # HoloViews holds on to the last plot that it drew
    del plot
    gc.collect()
    assert followers() > before
    del overlay
    gc.collect()
    assert (alive(), followers()) == (None, before)


def test_a_closed_page_is_freed(bench):
    view = bench.pane("Explore")
    output = view.get_root(Document()).ref["id"]
    link = weakref.ref(view._links[0])
    clean_up_output(output)
    del view
    gc.collect()
    assert link() is None


def test_an_unknown_plot_is_refused_with_the_choices(bench):
    with pytest.raises(wb.WorkbenchError, match="no plot called 'table': choose scatter"):
        bench.plot("table")


def test_times_of_day_have_no_date():
    times = [f"{minute // 60:02}:{minute % 60:02}" for minute in range(0, 1440, 12)]
    bench = wb.Workbench(make_frame(120).assign(day=times), components=["knn"], progress=False)
    timeline, axes = bench.plot("timeline"), ParallelCoordinates(Link(bench))
    drawn = hv.render(timeline)
    assert "%Y" not in drawn.xaxis.formatter.days + drawn.xaxis.formatter.years
    stream(timeline, BoundsXY).event(bounds=(0, 0, 86_400_000, 1))
    assert axes.caption() == "day >= 00:00 and day < 24:00"
    assert list(data(drawn, "timeline-brush")["right"]) == [86_400_000]

    bench.selection.clear()
    stream(axes.figure.plot, BoundsXY).event(bounds=(3.9, 0.54, 4.1, 1))
    [(_, _, noon)] = bench.selection.conditions
    assert noon.startswith("11:5") and len(bench.selection.rows) == 60
    figure = axes.figure.render()
    assert data(figure, "parallel-coordinates-brushes")["bottom"] == pytest.approx([0.54], abs=0.01)
    assert "1970" not in "".join(data(figure, "parallel-coordinates-ticks")["text"])


def test_a_brush_on_the_score_says_when_labels_have_moved_its_rows(bench):
    axes = ParallelCoordinates(Link(bench))
    figure = axes.figure.render()
    stream(axes.figure.plot, BoundsXY).event(bounds=(-0.1, 0.6, 0.1, 1))
    caption, rows = axes.caption(), bench.selection.rows
    assert caption.startswith("score >= ")
    assert len(data(figure, "parallel-coordinates-brushes")["left"]) == 1
    bench.labels.mark(rows, "normal")
    assert bench.selection.rows.equals(rows)
    assert axes.caption() == f"{caption} before the scores changed"
    assert len(data(figure, "parallel-coordinates-brushes")["left"]) == 0


def test_a_brush_sends_only_what_changed_and_makes_no_model(bench):
    document, changed = Document(), []
    document.add_root(bench.pane("Explore").get_root(document))
    bench.selection.select([1, 2, 3])
    models = set(document.models)
    document.on_change(lambda event: changed.append(event.model.name))
    bench.selection.select([4, 5, 6])
    assert set(document.models) == models
    assert {"scatter-selected", "timeline-selected", "glyph-matrix-discs"} <= set(changed)
    assert not {"scatter-all", "timeline-all", "parallel-coordinates-all"} & set(changed)


def test_served_plots_link_and_a_column_name_is_never_tex(browser):
    frame = make_frame(120).rename(columns={"a": "$$x^2$$"})
    bench = wb.Workbench(frame, components=["knn", "lof"], progress=False)

    def page():
        return pn.Column(bench.plot("scatter") * hv.VLine(0), bench.plot("parallel-coordinates"))

    screen = browser.open(browser.serve(page), "parallel-coordinates")
    screen.drag("parallel-coordinates", (1, 0.54), (1, 0.07))
    screen.until(lambda: np.any(screen.source("scatter-selected")["image"]))
    [(_, _, limit)] = bench.selection.conditions
    assert bench.selection.rows.tolist() == frame.index[frame["$$x^2$$"] <= limit].tolist()
    tex = "[...Bokeh.index.all_views()].some(view => view.model.type === 'TeX')"
    assert not screen.page.evaluate(tex)
    origin, corner = (screen.pixel("scatter", at, at) for at in (0, 1))
    assert corner[0] - origin[0] == pytest.approx(origin[1] - corner[1], rel=0.02)
    bench.selection.clear()
    screen.until(lambda: not np.any(screen.source("scatter-selected")["image"]))
