"""The standalone app: one HTML file that needs no Python and no network."""

from workbench.export.page import Export, write_export

__all__ = ["Export", "write_export"]
