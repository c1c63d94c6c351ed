"""What one person is looking at on the Describe page."""

import numpy as np
import param

from workbench.views.link import Link

HOVERED, HIGHLIGHTED = "#d7191c", "#f59e0b"


class Attention(param.Parameterized):
    """The row and the rules that stand out in every pane. Unlike a brush, it narrows nothing."""

    hovered = param.Integer(None, doc="The position of the row that was last under the pointer.")
    highlighted = param.List(item_type=str, doc="Ids of the rules whose rows stand out.")

    def __init__(self, link: Link) -> None:
        super().__init__()
        self._rules = link.bench.rules

    def highlight(self, rule_id: str, lit: bool) -> None:
        self.highlighted = [each for each in self.highlighted if each != rule_id] + [rule_id] * lit

    def highlighted_rows(self) -> np.ndarray:
        masks = [self._rules.mask(rule) for rule in self._rules if rule.id in self.highlighted]
        return np.flatnonzero(np.logical_or.reduce(masks)) if masks else np.arange(0)
