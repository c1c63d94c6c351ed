"""The file itself: markup, styles, scripts and data in one page."""

import gzip
import json
import sys
from base64 import b64encode
from dataclasses import dataclass
from datetime import UTC, datetime
from numbers import Integral
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from bokeh.embed import json_item
from bokeh.util.paths import static_path
from markupsafe import Markup

from workbench.errors import WorkbenchError
from workbench.export.contents import HEIGHT_STEPS, choose_rows, contents, public_columns
from workbench.export.figures import DetailedMatrix, figures
from workbench.state.workspace import Workspace
from workbench.tables.notes import counted
from workbench.views import axes, parallel, scatter, theme
from workbench.views.glyph_matrix import figure, geometry
from workbench.views.link import Link
from workbench.views.markup import asset, join, tag
from workbench.views.raster import GREYS, OPACITIES, SCORE_COLOURS, ColourScale, palette
from workbench.writing import check_writable, replacing

_STATIC = Path(__file__).parent / "static"
# BokehJS alone: Bokeh's own bundling would add Panel's scripts, which link to other hosts.
_BOKEH = static_path() / "js" / "bokeh.min.js"
_COLUMNS_NAMED = 20


@dataclass(frozen=True)
class Export:
    """What a standalone file holds. `str` puts it in words."""

    rows: int
    table_rows: int
    columns: tuple[str, ...]
    ignored: tuple[str, ...]
    labels: int
    rules: int
    size: int  # in bytes

    def __str__(self) -> str:
        return self.published + (f" Left out: {_listed(self.ignored)}." if self.ignored else "")

    @property
    def published(self) -> str:
        """What the file holds, with no word of the ignored columns, so it is fit for a log."""
        rows = f"all {counted(self.rows, 'row')}"
        if self.rows < self.table_rows:
            rows = f"{self.rows:,} of {self.table_rows:,} rows (top, labelled and a sample)"
        return (
            f"Anyone with this file ({self.size / 1e6:.1f} MB) can read {rows}, "
            f"{counted(self.labels, 'label')} with notes and authors, "
            f"{counted(self.rules, 'rule')}, and the columns {_listed(self.columns)}."
        )


def write_export(
    bench: Workspace, target: str | Path | BinaryIO, *, max_rows: int | None = None
) -> Export:
    """Write the app to a buffer, or to a path and say on standard error what the file holds."""
    if max_rows is not None and not (isinstance(max_rows, Integral) and max_rows >= 2):
        raise WorkbenchError(f"max_rows must be a whole number from 2 up, not {max_rows!r}.")
    if not isinstance(target, str | Path):
        page, export = _build(bench, max_rows)
        target.write(page)
        return export
    path = check_writable(target)
    if path.exists() and path.suffix.lower() not in (".html", ".htm"):
        raise WorkbenchError(f"{target} exists and is not a web page: choose a name ending .html.")
    page, export = _build(bench, max_rows)
    with replacing(path) as partial:
        partial.write_bytes(page)
    left_out = f" Left out: {counted(len(export.ignored), 'ignored column')}."
    print(export.published + left_out * bool(export.ignored), file=sys.stderr)
    return export


def _build(bench: Workspace, max_rows: int | None) -> tuple[bytes, Export]:
    link = Link(Workspace(bench.project))  # with nobody's brushes
    link.close()  # it is drawn once, and follows no change
    matrix, ranking = DetailedMatrix(link), link.ranking
    table, whole = ranking.fit.table, matrix.whole
    rows = choose_rows(ranking, whole, max_rows)
    xy = bench.ensemble.map()[1][rows]
    data = contents(bench, ranking, whole, rows, xy)
    if bench.ensemble.fit is not ranking.fit:  # the map and the rules may be another fit's
        raise WorkbenchError("The ensemble changed during the export. Export it again.")
    data["style"] = _style(len(rows))
    data["figures"] = [json_item(plot, plot.name) for plot in figures(link, matrix, xy)]
    page = _page(table.name, data).encode()
    columns = tuple(public_columns(table))
    ignored = tuple(name for name in table.roles if name not in columns)
    counts = len(data["labels"]), len(data["rules"]), len(page)
    return page, Export(len(rows), len(table.frame), columns, ignored, *counts)


def _page(title: str, data: dict[str, Any]) -> Markup:
    packed = gzip.compress(json.dumps(data, allow_nan=False).encode(), 6, mtime=0)
    modules = {
        # A module at a data: address can import others only by a bare name.
        path.name: "data:text/javascript;base64,"
        + b64encode(path.read_bytes().replace(b' "./', b' "')).decode()
        for path in sorted(_STATIC.glob("*.js"))
    }
    shared = (asset(theme.__file__, name) for name in ("controls.css", "markup.css"))
    own_css = (_STATIC / "page.css").read_text(encoding="utf-8")
    return Markup((_STATIC / "page.html").read_text(encoding="utf-8")).format(
        title=title,
        made=datetime.now(UTC).isoformat(timespec="milliseconds"),
        css=Markup("".join(shared).replace(":host {", "body {") + own_css),
        scatter_key=theme.legend(
            theme.ramp(SCORE_COLOURS, "score: low", "high"),
            theme.swatch(theme.UNSELECTED, "not selected"),
            theme.swatch(theme.INK, f"top {scatter.TOP_MARKS}", "○"),
            theme.swatch(theme.ANOMALY, "anomaly", "▲"),
            theme.swatch(theme.NORMAL, "normal", "■"),
            theme.swatch(theme.INK, "in review", "✛"),
        ),
        matrix_key=theme.legend(*figure.key()),
        parallel_key=theme.legend(
            theme.ramp(parallel.BLUES[1:], "few rows", "many"),
            theme.swatch(theme.UNSELECTED, "not selected"),
            theme.swatch(parallel.TOP_COLOUR, f"top {parallel.TOP_LINES}", "—"),
            theme.swatch(theme.INK, "in review", "━"),
            theme.swatch(parallel.BRUSH_COLOUR, "brush"),
        ),
        scripts=join(
            [
                tag("script", Markup(_BOKEH.read_text(encoding="utf-8"))),
                tag("script", b64encode(packed).decode(), id="data", type="text/plain"),
                tag("script", Markup(json.dumps({"imports": modules})), type="importmap"),
            ]
        ),
    )


def _style(rows: int) -> dict[str, Any]:
    """The served app's colours and measures, so that the script repeats none of them."""
    return {
        "ink": theme.INK,
        "anomaly": theme.ANOMALY,
        "normal": theme.NORMAL,
        "scoreShades": palette(SCORE_COLOURS),
        "greyShades": palette(GREYS),
        "opacities": len(OPACITIES),
        "scoreQuantiles": ColourScale.of(np.linspace(0, 1, rows)).edges.tolist(),
        "topMarks": scatter.TOP_MARKS,
        "labelMarks": scatter.LABEL_MARKS,
        "tapPixels": scatter.TAP_PIXELS,
        "blues": parallel.BLUES,
        "greys": parallel.GREYS,
        "brushWidth": parallel.BRUSH_WIDTH,
        "linePixels": parallel.LINE_PIXELS,
        "topLines": parallel.TOP_LINES,
        "mostColumns": parallel.MOST_COLUMNS,
        "axis": {
            "bottom": axes.BOTTOM,
            "top": axes.TOP,
            "levels": axes.LEVELS,
            "tail": axes.TAIL,
            "gap": axes.GAP_HEIGHT,
        },
        "heightSteps": HEIGHT_STEPS,
        "rising": figure.RISING,
        "falling": figure.FALLING,
        "glyph": {
            "top": geometry.TOP,
            "disc": geometry.DISC,
            "reach": geometry.REACH,
            "shortest": geometry.SHORTEST_BAR,
            "arc": float(geometry.ARC),
        },
    }


def _listed(names: tuple[str, ...]) -> str:
    more = f" and {len(names) - _COLUMNS_NAMED:,} more" if len(names) > _COLUMNS_NAMED else ""
    return ", ".join(names[:_COLUMNS_NAMED]) + more
