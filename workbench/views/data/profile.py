"""One column at a glance: a small histogram, a line of words, and its gaps."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from markupsafe import Markup

from workbench.tables.notes import counted
from workbench.views import theme
from workbench.views.formats import cell_text, shorten
from workbench.views.markup import tag

BARS, BAR_WIDTH, HEIGHT = 30, 5, 20
SAMPLE = 100_000


class Profile(NamedTuple):
    chart: Markup
    summary: str
    gaps: int


def profile(cells: pd.Series, role: str) -> Profile:
    present = cells.dropna()
    gaps = len(cells) - len(present)
    if not len(present):
        return Profile(Markup(), "empty", gaps)
    if role in ("id", "text") or (role == "ignored" and cells.dtype.kind not in "iufM"):
        examples = present.iloc[:200].drop_duplicates().iloc[:4]
        shown = ", ".join(shorten(cell_text(each), 40) for each in examples)
        return Profile(Markup(), f"such as {shown}", gaps)
    if role in ("categorical", "entity", "truth"):
        return Profile(*_levels(present), gaps)
    return Profile(*_range(present), gaps)


def _levels(present: pd.Series) -> tuple[Markup, str]:
    counts = present.value_counts()
    counts = counts[counts > 0]
    shares = (
        f"{shorten(cell_text(level), 24)} ({share_text(count / len(present))})"
        for level, count in counts.iloc[:6].items()
    )
    summary = f"{counted(len(counts), 'value')}: {', '.join(shares)}"
    return _chart(counts.to_numpy()[:BARS], apart=True), summary


def _range(present: pd.Series) -> tuple[Markup, str]:
    sample = present.iloc[:: len(present) // SAMPLE + 1]
    low, middle, high = (
        cell_text(value)
        for value in (present.min(), sample.quantile(0.5, interpolation="nearest"), present.max())
    )
    if low == high:
        return Markup(), f"always {low}"
    values = present.to_numpy()
    counts = _histogram(values.view(np.int64) if values.dtype.kind == "M" else values)
    return _chart(counts), f"{low} to {high}, median {middle}"


def _histogram(values: np.ndarray) -> np.ndarray:
    """Return the bars' counts. Each has as many whole steps, or there would be false gaps."""
    places = values / 2 - values.min() / 2  # halved against overflow
    span = places.max()
    sample = np.unique(places[:: len(places) // SAMPLE + 1])
    steps = span / np.diff(sample).min(initial=span)
    if steps < 10 * BARS and np.allclose(ticks := sample / span * steps, ticks.round()):
        return np.bincount(
            (places / span * steps).round().astype(int) // (round(steps) // BARS + 1)
        )
    return np.histogram(places, BARS)[0]


def _chart(counts: np.ndarray, *, apart: bool = False) -> Markup:
    """Return the bars as SVG. One with a single row stays visible, since users look for those."""
    heights = np.where(counts > 0, np.maximum(counts / counts.max() * HEIGHT, 2), 0)
    step = min(BARS * BAR_WIDTH // len(counts), 16)
    outline = "".join(
        f"M{place * step} {HEIGHT}v-{height:.1f}h{step - apart}V{HEIGHT}z"
        for place, height in enumerate(heights)
    )
    bars = tag("path", d=outline, fill=theme.MUTED)
    return tag("svg", bars, width=BARS * BAR_WIDTH, height=HEIGHT, aria_hidden="true")


def share_text(share: float) -> str:
    return "<1%" if share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"
