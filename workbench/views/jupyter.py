"""What a view needs of a notebook's kernel. Outside one, all of it does nothing."""

import sys
from collections import defaultdict
from typing import Any

import panel as pn

from workbench.views.private_hooks import clean_up_output, panel_is_loaded

_loaded_at: dict[str | None, int] = {}  # the cell that loaded Panel, and in which run
_outputs_by_cell: defaultdict[str, set[str]] = defaultdict(set)


def notebook_shell() -> Any:
    """Return the IPython shell, if this process is a notebook's kernel."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell if hasattr(shell, "kernel") else None


def load_panel() -> None:
    """Run `pn.extension()` for the user, inline, so that a notebook works with no network."""
    if notebook_shell() is None:
        return
    cell, count = _running_cell(), notebook_shell().execution_count
    # Running a cell again clears the scripts in its output, which a reloaded page will need.
    cleared = cell is not None and _loaded_at.get(cell, count) != count
    if cleared or not panel_is_loaded():
        _loaded_at[cell] = count
        pn.extension(inline=True)


def load_holoviews() -> None:
    """Do what the user would need `hv.extension()` for: `hv.opts`, and display in a notebook."""
    from holoviews import DynamicMap, Layout, Store
    from holoviews.plotting import bokeh  # noqa: F401

    Store.set_current_backend(Store.current_backend)
    load_panel()
    if notebook_shell() is not None and not Store.output_settings.options:
        # HoloViews' own display would fetch Panel's styles from another host.
        for kind in (DynamicMap, Layout):
            Store.set_display_hook("html+js", kind, lambda plot: pn.panel(plot)._repr_mimebundle_())


def release_with_cell(output: str) -> None:
    """Clean up a new output when its cell runs again. JupyterLab never asks Panel to."""
    shell = notebook_shell()
    if shell is None or (cell := _running_cell()) is None:
        return
    _outputs_by_cell[cell].add(output)
    if _release not in shell.events.callbacks["pre_run_cell"]:
        shell.events.register("pre_run_cell", _release)


def _release(run: Any) -> None:
    for output in _outputs_by_cell.pop(run.cell_id, ()):
        clean_up_output(output)


def _running_cell() -> str | None:
    return notebook_shell().get_parent().get("metadata", {}).get("cellId")
