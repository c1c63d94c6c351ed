"""The peer for brushing: five panes linked by HoloViews' own `link_selections`.

panel serve benchmarks/stock_linking.py --address 127.0.0.1 --args ROWS
"""

import sys

import datashader as ds
import holoviews as hv
import numpy as np
import pandas as pd
import panel as pn
from holoviews.operation import histogram
from holoviews.operation.datashader import datashade, shade

COLUMNS = [f"c{number}" for number in range(10)]


def correlated_rows(rows):
    random = np.random.default_rng(0)
    places = random.normal(size=(rows, 2))
    values = places @ random.normal(size=(2, 10)) + random.normal(size=(rows, 10))
    values = (values - values.min(axis=0)) / np.ptp(values, axis=0)
    return pd.DataFrame(np.hstack([places, values]), columns=["x", "y", *COLUMNS], dtype="float32")


class RowLines(hv.Operation):
    """Parallel coordinates. `link_selections` can only replay an Operation on the selected rows."""

    def _process(self, element, key=None):
        canvas = ds.Canvas(720, 256, x_range=(0, 9), y_range=(0, 1))
        counts = canvas.line(element.data, x=np.arange(10.0), y=COLUMNS, axis=1, agg=ds.count())
        return hv.Image(counts.rename(x="axis", y="value"), ["axis", "value"], "count")


def page(rows):
    pn.extension("tabulator")
    hv.extension("bokeh")
    hv.renderer("bokeh").webgl = False  # slower than canvas without a GPU
    frame = pn.state.as_cached("rows", correlated_rows, rows=rows)
    data, link = hv.Dataset(frame), hv.link_selections.instance()
    scatter = datashade(hv.Points(data, ["x", "y"])).opts(frame_width=400, frame_height=400)
    lines = shade(RowLines(hv.Points(data, ["x", "y"]))).opts(frame_width=720, frame_height=256)
    figures = pn.Row(link(scatter).opts(active_tools=["box_select"]), link(lines))
    counts = [histogram(data, dimension=name, num_bins=40) for name in COLUMNS[:2]]
    table = pn.widgets.Tabulator(frame.head(20), disabled=True, width=700, height=300)
    link.param.watch(
        lambda _: table.param.update(value=link.filter(frame).head(20)), "selection_expr"
    )
    return pn.Column(
        figures, pn.Row(*(link(each.opts(width=330, height=250)) for each in counts), table)
    )


if __name__.startswith("bokeh"):
    page(int(sys.argv[1])).servable()
