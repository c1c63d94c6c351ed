"""The Evaluate page: the detectors, the ensemble and the review loop against a truth column."""

from workbench.views.evaluate.page import EvaluatePage

__all__ = ["EvaluatePage"]
