"""How the app puts a Figure's `DynamicMap` on the screen. Importing it loads HoloViews' backend."""

from typing import Any

import holoviews as hv
from holoviews.plotting.bokeh import OverlayPlot

from workbench.views.private_hooks import never_frozen


class LayersPlot(OverlayPlot):
    """Updates only the layers that are new or restyled, where HoloViews would go over them all."""

    _styles: tuple[int, ...] = ()

    @classmethod
    def of(cls, layers: hv.DynamicMap) -> "LayersPlot":
        """Return a drawn plot. It has no document, since the tab decides when changes are sent."""
        layers[()]
        plot = cls(layers, renderer=hv.Store.renderers["bokeh"].instance(mode="default"))
        plot.update(0)
        plot._styles = tuple(layer.id for layer in layers.last)
        return plot

    def update_frame(self, key: Any, ranges: Any = None, element: Any = None) -> None:
        layers, subplots = list(overlay := self.hmap[key]), list(self.subplots.values())
        styles, self._styles = self._styles, tuple(layer.id for layer in layers)
        with never_frozen(self.state.document):
            if layers[0] is not subplots[0].current_frame:  # it has the options of the whole plot
                super().update_frame(key, ranges, overlay)
                return
            for subplot, layer, style in zip(subplots, layers, styles, strict=True):
                if layer is not subplot.current_frame or layer.id != style:
                    subplot.update_frame(key, {}, element=layer)
