"""What one person is looking at on the Describe page."""

import numpy as np
import param

from workbench.views.link import Link

HOVERED, HIGHLIGHTED = "#d7191c", "#f59e0b"


class Attention(param.Parameterized):
    """Fires the topics "hover" and "highlight". Unlike the selection, it narrows nothing."""

    hovered = param.Integer(None, doc="The position of the row that was last under the pointer.")
    highlighted = param.List(item_type=str, doc="Ids of the rules whose rows stand out.")

    def __init__(self, link: Link) -> None:
        super().__init__()
        self._rules = link.bench.rules
        link.watch(self, "hovered", "hover")
        link.watch(self, "highlighted", "highlight")

    def toggle(self, rule_id: str) -> None:
        self.highlighted = sorted({*self.highlighted} ^ {rule_id})

    def highlighted_rows(self) -> np.ndarray:
        masks = [self._rules.mask(rule) for rule in self._rules if rule.id in self.highlighted]
        return np.flatnonzero(np.logical_or.reduce(masks)) if masks else np.arange(0)
