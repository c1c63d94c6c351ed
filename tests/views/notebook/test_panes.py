import gc
import subprocess
import sys
import weakref

import panel as pn
import pytest
from bokeh.document import Document

import workbench as wb
from workbench.views.markup import Html
from workbench.views.notebook import PANES
from workbench.views.private_hooks import clean_up_output


def test_every_pane_draws_alone_in_a_users_layout(bench):
    panes = [bench.pane(name) for name in PANES if name.islower()]
    root = pn.Column(*panes).get_root(Document())
    bench.selection.select([1, 2, 3])
    assert sorted(root.select_one({"name": "scatter-top"}).data["row"]) == ["1", "2", "3"]
    assert root.select_one({"name": "glyph-matrix"}) is not None


def test_an_unknown_pane_is_refused_with_the_choices(bench):
    with pytest.raises(wb.WorkbenchError, match="choose scatter, glyph-matrix"):
        bench.pane("map")


def test_a_cleared_output_lets_go_of_the_bench_and_can_be_shown_again(bench):
    pane = bench.pane("table")
    root = pane.get_root(Document())
    link = weakref.ref(pane._links[0])
    clean_up_output(root.ref["id"])  # what a notebook's front end asks for
    del root
    gc.collect()
    assert link() is None
    bench.selection.select([1, 2, 3])
    pane.get_root(Document())
    assert any("3 selected rows" in each.content for each in pane.select(Html))


def test_importing_restyles_nothing():
    script = """
import holoviews as hv, panel as pn
def styles():
    return pn.config.param.values(), hv.Store.current_backend, pn.extension._loaded
before = repr(styles())
import workbench.export, workbench.server, workbench.views.notebook, workbench.views.explore, sys
assert repr(styles()) == before
assert "panel_material_ui" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
