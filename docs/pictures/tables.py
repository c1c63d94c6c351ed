"""Draws the picture of docs/tables.md: python -m docs.pictures.tables"""

import io
from pathlib import Path

from PIL import Image

import workbench as wb
from benchmarks.stopwatch import browser, settle
from workbench.tables import transactions

frame = transactions().fillna({"days_since_password_change": -999})
bench = wb.Workbench(frame, progress=False)
with browser() as opened:
    screen = opened.show(bench, "Data", size=(1440, 800))
    screen.page.get_by_text("in bold are scored").wait_for()
    settle(screen, quiet=2)
    picture = Image.open(io.BytesIO(screen.page.screenshot())).convert("RGB")
    picture.save(Path(__file__).parents[1] / "images" / "data-page.webp", quality=90)
