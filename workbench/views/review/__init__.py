"""Explore's side panes: the review card, and the weights and flags that follow from it."""

from workbench.views.review.card import ReviewPane
from workbench.views.review.tabs import WeightsPane

__all__ = ["ReviewPane", "WeightsPane"]
