"""The page's stylesheet."""

from pathlib import Path

STYLE = (Path(__file__).parent / "data.css").read_text(encoding="utf-8")
