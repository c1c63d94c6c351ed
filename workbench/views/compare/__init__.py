"""The Compare page: EnsembleLens (Xu et al., 2019)."""

from workbench.views.compare.page import ComparePage

__all__ = ["ComparePage"]
