"""EnsembleLens's inspection view, which serves both Explore and Compare."""

from workbench.views.glyph_matrix.pane import GlyphMatrix

__all__ = ["GlyphMatrix"]
