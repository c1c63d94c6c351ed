"""The Compare page: EnsembleLens, after Xu, Xia, Mu, Wang and Cao."""

from workbench.views.compare.page import ComparePage

__all__ = ["ComparePage"]
